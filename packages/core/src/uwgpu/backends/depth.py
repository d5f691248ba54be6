"""The render pass that gives a depth texture its contents, as no copy or compute shader can."""

from .protocol import Descriptor, Handle

WGSL = """
@group(0) @binding(0) var depths: texture_2d<f32>;

// One triangle that covers the whole target.
@vertex fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4 - 1, f32(corner >> 1u) * 4 - 1, 0, 1);
}

@fragment fn copy(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
    return textureLoad(depths, vec2u(at.xy), 0).x;
}
"""

CORNERS = 3


def pipeline_descriptor(module: Handle, format: str) -> Descriptor:
    return {
        "layout": "auto",
        "vertex": {"module": module, "entryPoint": "cover"},
        "fragment": {"module": module, "entryPoint": "copy", "targets": []},
        "depthStencil": {"format": format, "depthWriteEnabled": True, "depthCompare": "always"},
    }


def pass_descriptor(target: Handle, format: str) -> Descriptor:
    attachment = {"view": target, "depthLoadOp": "clear", "depthStoreOp": "store"}
    if format.endswith("-stencil8"):
        attachment |= {"stencilLoadOp": "clear", "stencilStoreOp": "store"}
    return {"colorAttachments": [], "depthStencilAttachment": attachment | {"depthClearValue": 0}}
