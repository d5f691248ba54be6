"""Workgroup memory: its bandwidth, its banks, and the barrier that orders it."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Plot, Workload

from . import common
from .common import GROUP, launch, loop_axes, wgsl

TILE_WORDS = 4096
"""The 16 KiB that every device has."""
LOADS = 32
"""Loads in one trip."""
EXCHANGES = 16
"""Barriers in one trip. Even, as two buffers alternate."""

LOOP = loop_axes(trips=64, threads=2**21)
BYTES_READ = "The bytes read from workgroup memory. Filling it is timed, and not counted."


def _tile_reads(width: int, stride: int, iterations: int, threads: int, workgroup: int) -> Workload:
    threads, grid = launch(threads, workgroup)
    cells = TILE_WORDS // width
    # A trip's first load falls in the tile's first half, and the others follow at this distance.
    half, gap = cells // 2, cells // 2 // LOADS
    source = uwgpu.Input(uwgpu.Random("u32", (cells, width)))
    sums = uwgpu.Output("u32", threads)

    def expected(initial: Initial, index: Array) -> Array:
        tile = initial(source).sum(axis=1)
        trip_sums = tile[np.arange(half)[:, None] + gap * np.arange(LOADS)].sum(axis=1)
        firsts = stride * np.arange(workgroup)[:, None] + gap * np.arange(iterations)
        per_thread = trip_sums[firsts % half].sum(axis=1).astype(np.uint32)
        total: Array = per_thread[index % workgroup] + index.astype(np.uint32)
        return total

    shader = wgsl("tile.wgsl", workgroup=workgroup, width=width, cells=cells, loads=LOADS, gap=gap)
    walk = {"trips": iterations, "stride": stride, "advance": gap}
    return Workload(
        Dispatch(shader, [source, sums, walk], grid, zero_workgroup_memory=False),
        amount=threads * iterations * LOADS * width * 4,
        check=Expect(sums, expected),
    )


@uwgpu.benchmark(
    unit="B/s",
    group=GROUP,
    axes={"width": uwgpu.Choice(1, 2, 4, sweep=(1, 2, 4), help="32-bit words in a load"), **LOOP},
    counts=BYTES_READ,
    plots=[Plot(title="Workgroup memory bandwidth by words in a load", x="width", mark="bar")],
    curve=True,
)
def shared_bandwidth(device: Capabilities, width: int, **loop: int) -> Workload:
    """Loads from workgroup memory, with neighbouring threads at neighbouring addresses."""
    return _tile_reads(width, 1, **loop)


@uwgpu.benchmark(
    unit="B/s",
    group=GROUP,
    axes={
        "stride": uwgpu.Count(
            32,
            sweep=(1, 2, 4, 8, 16, 32, 33, 64),
            quick=(1, 32),
            minimum=0,
            maximum=65,
            help="words between the addresses of neighbouring threads",
        ),
        **LOOP,
    },
    counts=BYTES_READ,
    plots=[Plot(title="Workgroup memory bandwidth by stride", x="stride", mark="bar")],
    curve=True,
)
def bank_conflicts(device: Capabilities, stride: int, **loop: int) -> Workload:
    """One-word loads from workgroup memory, with neighbouring threads a stride apart.

    With 32 banks, a stride of 32 sends every thread to the same bank, and a stride of 33 spreads
    them out again.
    """
    return _tile_reads(1, stride, **loop)


@uwgpu.benchmark(
    unit="s",
    group=GROUP,
    axes={
        "workgroup": uwgpu.Workgroup(256, sweep=uwgpu.powers_of_two(32, 256), quick=(32, 256)),
        "iterations": common.iterations(2, 2048),
    },
    counts="The time of one exchange: a store to workgroup memory, a barrier and a load.",
    plots=[Plot(title="Time of an exchange by workgroup size", x="workgroup", log_x=True)],
    curve=True,
)
def barrier(device: Capabilities, workgroup: int, iterations: int) -> Workload:
    """The threads of one workgroup pass values round, with a barrier between the rounds."""
    rounds, shift = iterations * EXCHANGES, workgroup // 2 + 1
    source = uwgpu.Input(uwgpu.Random("u32", workgroup))
    values = uwgpu.Output("u32", workgroup)
    shader = wgsl("barrier.wgsl", workgroup=workgroup, exchanges=EXCHANGES, shift=shift)
    return Workload(
        Dispatch(shader, [source, values, iterations], 1, zero_workgroup_memory=False),
        amount=rounds,
        check=Expect(
            values, lambda initial, i: initial(source, (i + rounds * shift) % workgroup) + rounds
        ),
    )
