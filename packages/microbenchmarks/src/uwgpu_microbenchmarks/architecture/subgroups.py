"""Subgroup operations, checked against the subgroups that the device really formed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Initial, Workload

from .common import GROUP, launch, loop_axes, ramp_sum, wgsl

CALLS = 32
"""Operations in one trip."""
KEYS = 0x510E527F, 0x1F83D9AB


class Operation(NamedTuple):
    wgsl: str
    reads: Callable[[Array, Array], Array]
    """Whether a lane's result includes the value of another lane, given both lane numbers."""


OPERATIONS = {
    "add": Operation("subgroupAdd(value)", lambda lane, other: other >= 0),
    "scan": Operation("subgroupInclusiveAdd(value)", lambda lane, other: other <= lane),
    "shuffle": Operation("subgroupShuffleXor(value, 1u)", lambda lane, other: other == lane ^ 1),
    "broadcast": Operation("subgroupBroadcastFirst(value)", lambda _, other: other == other.min()),
}


def _check_workgroup(operation: Operation, calls: int, first_id: int, reports: Array) -> int:
    """Checks the reports of one workgroup, and returns the threads in its largest subgroup."""
    sums, seats = reports.T
    leaders, lanes = np.divmod(seats.astype(np.int64), 256)
    ids = first_id + np.arange(len(reports))
    totals = ramp_sum(uwgpu.scramble(ids, KEYS[0]), uwgpu.scramble(ids, KEYS[1]), calls)
    names, sizes = np.unique(leaders, return_counts=True)
    for leader in names:
        (members,) = np.nonzero(leaders == leader)
        lane = lanes[members]
        reads = np.broadcast_to(operation.reads(lane[:, None], lane), (lane.size, lane.size))
        expected = (reads * totals[members]).sum(axis=1, dtype=np.uint32)
        # A shuffle from a lane that holds no thread has no defined result.
        wrong = (sums[members] != expected) & reads.any(axis=1)
        if leader != members[0] or np.unique(lane).size != lane.size or wrong.any():
            raise AssertionError(f"the subgroup of thread {ids[members[0]]} has wrong results")
    return int(sizes.max())


@uwgpu.benchmark(
    unit="OP/s",
    group=GROUP,
    axes={
        "operation": uwgpu.Choice(*OPERATIONS, sweep=OPERATIONS, help="the subgroup built-in"),
        **loop_axes(trips=64, threads=2**20),
    },
    counts="One for each thread in each call. The two additions beside a call are not counted.",
    features=["subgroups"],
    plots=[uwgpu.Plot(title="Subgroup operations", x="operation", mark="bar")],
    curve=True,
)
def subgroup_ops(
    device: Capabilities, operation: str, iterations: int, threads: int, workgroup: int
) -> Workload:
    """Sums, prefix sums, shuffles and broadcasts of u32 across a subgroup.

    The result records `subgroup_size`: the threads that took part in one operation, counted from
    the output. Drivers may report one size and run another.
    """
    threads, grid = launch(threads, workgroup)
    calls, chosen = iterations * CALLS, OPERATIONS[operation]
    reports = uwgpu.Output("u32", (threads // workgroup, workgroup, 2))

    def check(_: Initial, groups: Array) -> dict[str, int]:
        if (groups[..., 1] >= 256 * workgroup).any():
            raise AssertionError("some threads never reported their subgroup")
        size = max(
            _check_workgroup(chosen, calls, group * workgroup, groups[group])
            for group in uwgpu.spread(len(groups), 8, 1).tolist()
        )
        # A subgroup that holds the whole workgroup may have room for more.
        return {"subgroup_size": size} if size < workgroup else {}

    shader = wgsl(
        "subgroups.wgsl",
        workgroup=workgroup,
        call=chosen.wgsl,
        calls=CALLS,
        keys=KEYS,
        scramble=uwgpu.SCRAMBLE,
    )
    return Workload(
        Dispatch(shader, [reports, iterations], grid),
        amount=threads * calls,
        check=uwgpu.Check(check, reports),
    )
