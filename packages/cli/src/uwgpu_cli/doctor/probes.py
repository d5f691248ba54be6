"""The doctor's own kernels. Every host loads this file as it would a user's."""

import numpy as np

import uwgpu
from uwgpu import Capabilities, Dispatch, Expect, Output, Workload

CHAIN = """
@group(0) @binding(0) var<storage, read_write> ends: array<u32>;
@group(0) @binding(1) var<uniform> trips: u32;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var x = id.x;
    for (var trip = 0u; trip < trips; trip++) {
        #for _ in range(16)
        x = x * x + trips;
        #end
    }
    ends[id.x] = x;
}"""

MARK = """
@group(0) @binding(0) var<storage, read_write> marks: array<u32>;
var<workgroup> words: array<u32, ${words}>;

// Each thread finds its part of workgroup memory zeroed, fills it, and reads its neighbour's.
@compute @workgroup_size(${threads})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    var found = 0u;
    for (var i = thread; i < ${words}u; i += ${threads}u) {
        found |= words[i];
        words[i] = i + 1u;
    }
    workgroupBarrier();
    let at = group.x * ${threads}u + thread;
    marks[at] = found + words[${words - 1}u - thread] + at;
}"""


@uwgpu.benchmark(
    unit="OP/s", axes={"groups": uwgpu.Auto(1, 2**15), "trips": uwgpu.Count(200, grows=True)}
)
def doctor_chain(device: Capabilities, groups: int, trips: int) -> Workload:
    """Dependent arithmetic, whose time is a count of clock cycles."""
    ends = Output("u32", 64 * groups)

    def reference(_: uwgpu.Initial, index: uwgpu.Array) -> uwgpu.Array:
        x = index.astype(np.uint32)
        for _step in range(16 * trips):
            x = x * x + np.uint32(trips)
        return x

    check = Expect(ends, reference, sample=lambda seed: uwgpu.spread(ends.count, 16, 2, seed))
    step = Dispatch(uwgpu.render(CHAIN), [ends, trips], groups)
    return Workload(step, ends.count * trips, check, cold=False)


@uwgpu.benchmark(unit="B/s", axes={"size": uwgpu.Size(uwgpu.Auto(uwgpu.MiB, 64 * uwgpu.MiB))})
def doctor_copy(device: Capabilities, size: int) -> Workload:
    """A copy command, which has no pass of its own to carry timestamps."""
    source, target = uwgpu.Input(uwgpu.Random("u32", size // 4)), Output("u32", size // 4)
    check = Expect(target, lambda initial, i: initial(source, i))
    return Workload(uwgpu.Copy(source, target), 2 * size, check, cold=False)


LIMITS = [
    "maxComputeInvocationsPerWorkgroup",
    "maxComputeWorkgroupStorageSize",
    "maxComputeWorkgroupsPerDimension",
    "maxStorageBufferBindingSize",
]


@uwgpu.benchmark(unit="s", axes={"limit": uwgpu.Choice(*LIMITS, sweep=LIMITS)})
def doctor_limit(device: Capabilities, limit: str) -> Workload:
    """Uses as much as the device says that it allows, within the memory budget."""
    allowed, threads, words, groups = device.limits[limit], 4, 1024, 3
    if limit == "maxStorageBufferBindingSize":
        # The harness fills the buffer by a shader, and the copy's digests read all of it.
        size = min(allowed, device.limits["maxBufferSize"], device.memory // 4) // 4 * 4
        return doctor_copy.build(device, {"size": size})[0]
    if limit == "maxComputeInvocationsPerWorkgroup":
        threads = words = min(allowed, device.limits["maxComputeWorkgroupSizeX"])
    elif limit == "maxComputeWorkgroupStorageSize":
        threads, words = 64, allowed // 4
    else:
        words, groups = threads, min(allowed, 65535)
    marks = Output("u32", groups * threads)
    step = Dispatch(uwgpu.render(MARK, threads=threads, words=words), [marks], groups)
    return Workload(step, 1, Expect(marks, lambda _, i: words - i % threads + i), cold=False)
