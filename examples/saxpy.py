"""Run with: uwgpu run examples/saxpy.py"""

import uwgpu

WGSL = """
@group(0) @binding(0) var<uniform> a: f32;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

override WORKGROUP: u32;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
    let i = id.y * grid.x * WORKGROUP + id.x;
    if i < arrayLength(&y) {
        y[i] = a * x[i] + y[i];
    }
}
"""


@uwgpu.benchmark(
    unit="B/s",
    axes={"n": uwgpu.Auto(2**16, 2**28), "workgroup": [256, 128, 64, 32]},
    counts="12 bytes an element: x and y are read, and y is written.",
)
def saxpy(device, n, workgroup):
    """y = a * x + y, in place."""
    a = 2.5
    x = uwgpu.Input(uwgpu.Random("f32", n))
    y = uwgpu.State(uwgpu.Random("f32", n))
    grid = uwgpu.fold(uwgpu.ceil_div(n, workgroup))
    return uwgpu.Workload(
        uwgpu.Dispatch(WGSL, {"a": a, "x": x, "y": y}, grid, constants={"WORKGROUP": workgroup}),
        amount=12 * n,
        check=uwgpu.Expect(y, lambda initial, i: a * initial(x, i) + initial(y, i)),
    )
