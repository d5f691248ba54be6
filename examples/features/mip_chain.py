"""A mip chain: each dispatch reads one level of a texture through a view, and writes the next."""

import uwgpu

WGSL = """
@group(0) @binding(0) var larger: texture_2d<f32>;
@group(0) @binding(1) var smaller: texture_storage_2d<r32float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let at = 2 * id.xy;
    let top = max(textureLoad(larger, at, 0), textureLoad(larger, at + vec2u(1, 0), 0));
    let bottom = max(textureLoad(larger, at + vec2u(0, 1), 0), textureLoad(larger, at + 1, 0));
    textureStore(smaller, id.xy, max(top, bottom));
}
"""
SIDE, MIPS = 512, 7


@uwgpu.benchmark(unit="texel/s")
def mip_chain(device):
    """The maximum of each 2x2 block, level after level."""
    # Mip 0 has data, so it is an input. The others are outputs.
    image = uwgpu.Texture("r32float", SIDE, SIDE, uwgpu.Random("f32", SIDE**2), mips=MIPS)
    steps, checks = [], []
    for mip in range(1, MIPS):
        side = SIDE >> mip

        def maxima(initial, i, side=side):
            blocks = initial(image).reshape(side, SIDE // side, side, SIDE // side)
            return blocks.max(axis=(1, 3)).ravel()[i]

        views = [image.view(mip=mip - 1), image.view(mip=mip)]
        steps.append(uwgpu.Dispatch(WGSL, views, (side // 8, side // 8)))
        checks.append(uwgpu.Expect(image.view(mip=mip), maxima))
    return uwgpu.Workload(steps, amount=SIDE**2, check=checks)
