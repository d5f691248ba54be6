"""Many small dispatches, and the round trip of one."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Count, Dispatch, Expect, Initial, Random, Step, Workload

from ..common import BY_WORKGROUP

wgsl = uwgpu.Shaders(__file__)

MAX_DISPATCHES = 20_000_000
ONE_WORKGROUP = uwgpu.Workgroup(64)


@uwgpu.benchmark(
    unit="dispatch/s",
    group="dispatch",
    axes={
        "sequences": Count(10, maximum=1000, help="command buffers in flight"),
        "ops": Count(10, maximum=10_000, grows=True, help="dispatches in a command buffer"),
        "n": Count(102_400, grows=True, help="elements"),
        "iterations": Count(uwgpu.Auto(1, 1024), help="times that all are submitted and awaited"),
        "workgroup": uwgpu.Workgroup(64, sweep=uwgpu.powers_of_two(1, 256, 4)),
    },
    counts="Dispatches: sequences × ops × iterations, by the wall clock, recording included.",
    plots=[BY_WORKGROUP],
)
def dispatch_sequences(
    device: Capabilities, sequences: int, ops: int, n: int, iterations: int, workgroup: int
) -> Workload:
    """Command buffers of out[i] += a[i] + b[i], all submitted and then all awaited.

    WebGPU's command buffers are single-use, so recording is part of the time. The exact final
    value proves that each dispatch ran. Kompute's own point has `workgroup=1` and
    `iterations=10000`.
    """
    total = sequences * ops * iterations
    if total > MAX_DISPATCHES:
        raise uwgpu.Skip(f"{total:,} dispatches are over the limit of {MAX_DISPATCHES:,}")
    a = uwgpu.Input(Random("f32", n, 1, 50, whole=True), pad=4)
    b = uwgpu.Input(Random("i32", n, 0, 50), pad=4)
    out = uwgpu.State(Random("i32", n, 0, 1000), pad=4)
    grid = uwgpu.fold(uwgpu.ceil_div(n, 4 * workgroup))
    add: list[Step] = [Dispatch(wgsl("accumulate.wgsl", workgroup=workgroup), [a, b, out], grid)]

    def reference(initial: Initial, i: Array) -> Array:
        return initial(out, i) + total * (initial(a, i).astype(np.int64) + initial(b, i))

    steps = [*[*add * ops, uwgpu.Submit()] * sequences, uwgpu.Wait()] * iterations
    return Workload(steps, amount=total, check=Expect(out, reference))


def _increment(workgroup: int, times: int) -> tuple[Dispatch, uwgpu.State, Expect]:
    counters = uwgpu.State(Random("u32", workgroup, 0, 2**31))
    dispatch = Dispatch(wgsl("increment.wgsl", workgroup=workgroup), [counters], 1)
    return dispatch, counters, Expect(counters, lambda initial, i: initial(counters, i) + times)


@uwgpu.benchmark(
    unit="s",
    group="dispatch",
    axes={
        "ops": Count(100, maximum=10_000, help="dispatches in a row"),
        "workgroup": ONE_WORKGROUP,
    },
    counts="The GPU's time for one dispatch, with the barrier that orders it after the last.",
)
def dispatch_overhead(device: Capabilities, ops: int, workgroup: int) -> Workload:
    """Back-to-back dispatches of one workgroup, each depending on the one before."""
    dispatch, _, check = _increment(workgroup, ops)
    return Workload([dispatch] * ops, amount=ops, check=check, cold=False)


@uwgpu.benchmark(unit="s", group="dispatch", counts="One round trip, by the wall clock.")
def submit_latency(device: Capabilities) -> Workload:
    """Record and submit one tiny dispatch, wait, and read one word back."""
    dispatch, counter, check = _increment(1, 1)
    return Workload([dispatch, uwgpu.Download(counter)], amount=1, check=check)
