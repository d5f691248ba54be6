"""Kernels that show what only Dawn can do, and one that never returns."""

import numpy as np

import uwgpu

PRODUCT = """
enable f16;
enable subgroups;
enable chromium_experimental_subgroup_matrix;

@group(0) @binding(0) var<storage, read> a: array<f16>;
@group(0) @binding(1) var<storage, read> b: array<f16>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;

@compute @workgroup_size(8)
fn main() {
    let left = subgroupMatrixLoad<subgroup_matrix_left<f16, 8, 8>, row_major>(&a, 0u, 8u);
    let right = subgroupMatrixLoad<subgroup_matrix_right<f16, 8, 8>, row_major>(&b, 0u, 8u);
    let zero = subgroup_matrix_result<f32, 8, 8>();
    subgroupMatrixStore<row_major>(&c, 0u, subgroupMatrixMultiplyAccumulate(left, right, zero), 8u);
}
"""

# With bounds checks, an index past the end of `inner` is clamped. Without, it reads `after`.
OVERRUN = """
struct Pair { inner: array<u32, 4>, after: u32 }

@group(0) @binding(0) var<storage, read> pair: Pair;
@group(0) @binding(1) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
    out[0] = u32(pair.inner[id.x + 4u] == pair.after);
}
"""


@uwgpu.benchmark(unit="s", axes={"case": ["product", "transposed", "overrun", "stuck"]})
def on_dawn(device, case):
    if case == "stuck":
        print("stuck")
        while True:
            pass
    if case == "overrun":
        out = uwgpu.Output("u32", 1)
        step = uwgpu.Dispatch(OVERRUN, [np.arange(1, 6, dtype=np.uint32), out], 1)
        return uwgpu.Workload(step, 1, uwgpu.Expect(out, [0]))
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 8, 8)).astype(np.float16)
    c = uwgpu.Output("f32", (8, 8))
    shader = PRODUCT if case == "product" else PRODUCT.replace("Store<row", "Store<col")
    expected = a.astype(np.float32) @ b.astype(np.float32)
    return uwgpu.Workload(uwgpu.Dispatch(shader, [a, b, c], 1), 1, uwgpu.Expect(c, expected))
