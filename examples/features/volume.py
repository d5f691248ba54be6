"""A 3-D texture in a narrow format, and one that is updated in place."""

import uwgpu

WGSL = """
@group(0) @binding(0) var density: texture_3d<f32>;
@group(0) @binding(1) var total: texture_storage_3d<r32float, read_write>;

@compute @workgroup_size(4, 4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    textureStore(total, id, textureLoad(total, id) + textureLoad(density, id, 0));
}
"""
SIDE = 64


@uwgpu.benchmark(unit="voxel/s")
def volume(device):
    """Adds one volume to another."""
    count = SIDE**3
    # Data is given as it lies in memory: for r8unorm, the byte 255 is 1.0 to the shader.
    density = uwgpu.Texture("r8unorm", SIDE, SIDE, uwgpu.Random("u8", count), depth=SIDE)
    # As state, it is restored before each sample.
    start = uwgpu.Random("f32", count)
    total = uwgpu.Texture("r32float", SIDE, SIDE, start, depth=SIDE, role="state")
    return uwgpu.Workload(
        uwgpu.Dispatch(WGSL, [density, total], [SIDE // 4] * 3),
        amount=count,
        check=uwgpu.Expect(
            total, lambda initial, i: initial(total, i) + initial(density, i) / 255, atol=1e-4
        ),
    )
