"""Two tensors in ranges of one buffer, as an engine's allocator has them, and an immediate."""

import uwgpu

WGSL = """
var<immediate> scale: f32;
// WebGPU forbids a read-only binding of a buffer that the same dispatch writes.
@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = scale * x[id.x];
}
"""
N = 2**20


@uwgpu.benchmark(unit="B/s")
def ranges(device):
    """y = 3x. On a device without immediates, the result is skipped."""
    arena = uwgpu.State(uwgpu.Random("f32", 2 * N))
    # Offsets and sizes are in bytes. An offset that is a multiple of 256 suits every device.
    x, y = arena.range(0, 4 * N), arena.range(4 * N, 4 * N)
    return uwgpu.Workload(
        uwgpu.Dispatch(WGSL, {"scale": 3, "x": x, "y": y}, N // 256),
        amount=8 * N,
        check=uwgpu.Expect(y, lambda initial, i: 3 * initial(x, i)),  # Indices start at the range.
    )
