"""Atomic additions, by where the counters live and how many threads share one."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Initial, Workload

from .common import GROUP, launch, loop_axes, ramp_sum, wgsl

ADDS = {"workgroup": 32, "sharded": 8, "global": 2}
"""Additions in one trip. The scopes share their sizes, and can differ a thousandfold in speed."""
LINE_WORDS = 32
"""A set of counters fills whole cache lines, so that no two sets contend."""
KEY = 0x3C6EF372


@uwgpu.benchmark(
    unit="OP/s",
    group=GROUP,
    axes={
        "scope": uwgpu.Choice(*ADDS, sweep=ADDS, help="where the counters are"),
        "contention": uwgpu.Count(
            1,
            sweep=(1, 4, 16, 32, 256),
            quick=(1, 256),
            maximum=2**16,
            help="neighbouring threads of a workgroup that add to the same counter",
        ),
        **loop_axes(trips=16, threads=2**20),
    },
    counts="Each `atomicAdd` of each thread.",
    plots=[
        uwgpu.Plot(
            title="Atomic additions by threads of a workgroup on one counter",
            x="contention",
            series="scope",
            log_x=True,
            log_y=True,
        )
    ],
    curve=True,
)
def atomics(
    device: Capabilities, scope: str, contention: int, iterations: int, threads: int, workgroup: int
) -> Workload:
    """`atomicAdd` on u32 counters, with the returned value unused.

    The counters are in workgroup memory (`workgroup`), in a buffer with a set for each workgroup
    (`sharded`), or in a buffer with one set for the whole device (`global`). Some drivers merge
    the additions of a subgroup whose threads all share a counter, so the curve may rise again.
    """
    threads, grid = launch(threads, workgroup)
    groups, adds = threads // workgroup, iterations * ADDS[scope]
    pitch = uwgpu.round_up(uwgpu.ceil_div(workgroup, contention), LINE_WORDS)
    counters = uwgpu.State(uwgpu.Random("u32", (1 if scope == "global" else groups, pitch)))

    def added_by(group: Array) -> Array:
        """For each of these workgroups, what it adds to each counter of a set."""
        first = uwgpu.scramble(group[:, None] * workgroup + np.arange(workgroup), KEY)
        by_thread = ramp_sum(first, np.ones(1, np.uint32), adds)
        by_counter = np.add.reduceat(by_thread, np.arange(0, workgroup, contention), axis=1)
        return np.pad(by_counter, ((0, 0), (0, pitch - by_counter.shape[1])))

    def totals(initial: Initial, index: Array) -> Array:
        if scope == "global":
            added = added_by(np.arange(groups)).sum(axis=0)[index]
        else:
            group, row = np.unique(index // pitch, return_inverse=True)
            added = added_by(group)[row, index % pitch]
        total: Array = initial(counters, index) + added.astype(np.uint32)
        return total

    shader = wgsl(
        "atomics.wgsl",
        workgroup=workgroup,
        scope=scope,
        adds=ADDS[scope],
        key=KEY,
        scramble=uwgpu.SCRAMBLE,
    )
    plan = {"trips": iterations, "groups": groups, "contention": contention, "pitch": pitch}
    return Workload(
        Dispatch(shader, [counters, plan], grid, zero_workgroup_memory=False),
        amount=threads * adds,
        check=uwgpu.Expect(counters, totals),
    )
