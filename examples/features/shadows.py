"""A cube of depths, read through a comparison sampler. The WGSL's type makes the layers a cube."""

import uwgpu

WGSL = """
@group(0) @binding(0) var depths: texture_depth_cube;
@group(0) @binding(1) var nearer: sampler_comparison;
@group(0) @binding(2) var<storage, read_write> lit: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let side = textureDimensions(depths).x;
    let on_face = (vec2f(id.xy) + 0.5) / f32(side) * 2 - 1;
    let direction = vec3f(on_face.x, -on_face.y, 1); // Through a texel of the +z face.
    lit[id.y * side + id.x] = textureSampleCompareLevel(depths, nearer, direction, 0.5);
}
"""
SIDE = 256


@uwgpu.benchmark(unit="lookup/s")
def shadows(device):
    """Whether a point at depth 0.5 is nearer to the light than each texel of one face."""
    data = uwgpu.Random("f32", 6 * SIDE**2, 0, 1)
    depths = uwgpu.Texture("depth32float", SIDE, SIDE, data, layers=6)
    plus_z = depths.view(layer=4)  # The faces are +x, -x, +y, -y, +z and -z.
    nearer, lit = uwgpu.Sampler("nearest", compare="less"), uwgpu.Output("f32", SIDE**2)
    return uwgpu.Workload(
        uwgpu.Dispatch(WGSL, [depths, nearer, lit], (SIDE // 8, SIDE // 8)),
        amount=SIDE**2,
        check=uwgpu.Expect(lit, lambda initial, i: initial(plus_z, i) > 0.5),
    )
