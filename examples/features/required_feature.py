"""A feature that no directive names, required by its name. `uwgpu devices` lists the names."""

import numpy as np

import uwgpu

WGSL = """
@group(0) @binding(0) var<storage, read_write> total: atomic<f32>;

@compute @workgroup_size(256)
fn main() {
    atomicAdd(&total, 0.5);
}
"""


# A device without the feature gives a skipped result that names it.
@uwgpu.benchmark(unit="OP/s", features=["shader-float32-atomic"])
def float_atomics(device):
    """Every thread adds to one float, which wgpu allows on some adapters."""
    total = uwgpu.State(np.float32([0]))
    return uwgpu.Workload(
        uwgpu.Dispatch(WGSL, [total], 64), amount=64 * 256, check=uwgpu.Expect(total, 32 * 256)
    )
