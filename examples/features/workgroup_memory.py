"""A histogram that counts on workgroup memory starting at zero, as WGSL promises."""

import numpy as np

import uwgpu

WGSL = """
@group(0) @binding(0) var<storage> words: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>, 256>;
var<workgroup> counts: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    atomicAdd(&counts[words[id.x] % 256], 1u);
    workgroupBarrier();
    atomicAdd(&totals[thread], atomicLoad(&counts[thread]));
}
"""
N = 2**20


@uwgpu.benchmark(unit="element/s")
def low_bytes(device):
    """How often each value of the low byte occurs."""
    words, totals = uwgpu.Input(uwgpu.Random("u32", N)), uwgpu.Output("u32", 256)
    # A shader that writes before it reads could say zero_workgroup_memory=False, and be spared
    # the zeroing on wgpu. This one would then be wrong.
    count = uwgpu.Dispatch(WGSL, [words, totals], N // 256)
    return uwgpu.Workload(
        [uwgpu.Clear(totals), count],
        amount=N,
        check=uwgpu.Expect(totals, lambda initial, i: np.bincount(initial(words) % 256)[i]),
    )
