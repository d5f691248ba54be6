"""Bandwidth and latency against the size of the working set. Each cache is a step in both."""

from functools import partial

import numpy as np

import uwgpu
from uwgpu import (
    Array,
    Auto,
    Capabilities,
    Dispatch,
    GiB,
    Initial,
    KiB,
    MiB,
    Plot,
    Workload,
    ceil_div,
    powers_of_two,
)

from .common import GROUP, MAX_TRIPS, wgsl
from .ring import INCREMENT, MULTIPLIER, NODE_WORDS, Ring, leaps

WORKING_SET = uwgpu.Size(
    MiB,
    sweep=sorted(powers_of_two(4 * KiB, 512 * MiB) + powers_of_two(192 * KiB, 192 * MiB)),
    quick=powers_of_two(16 * KiB, 4 * MiB, 16),
    maximum=4 * GiB,
    help="bytes in the working set",
)

LOADS = 16
"""vec4 loads of a reading thread."""
HOPS = 32
"""Hops in one trip of the chase's loop."""
CHASERS = 2
"""Threads that walk the ring side by side."""
WARMERS, WARMING_LOADS = 256, 8


@uwgpu.benchmark(
    unit="B/s",
    group=GROUP,
    axes={
        "size": WORKING_SET,
        "traffic": uwgpu.Size(
            Auto(256 * KiB, 8 * GiB),
            maximum=32 * GiB,
            help="bytes that a dispatch reads, rounded up to whole laps of the working set",
        ),
        "workgroup": uwgpu.Workgroup(256),
    },
    counts="The bytes read, over all laps.",
    plots=[Plot(title="Read bandwidth by working set", x="size", log_x=True, log_y=True)],
    curve=True,
)
def cache_bandwidth(device: Capabilities, size: int, traffic: int, workgroup: int) -> Workload:
    """Coalesced vec4 loads by the whole device, lap after lap over one working set.

    The set is rounded up to whole rows of one vec4 for each thread of a workgroup.
    """
    rows = ceil_div(size, 16 * workgroup)
    groups = ceil_div(rows * ceil_div(traffic, 16 * workgroup * rows), LOADS)
    # No thread's sum of such words can reach the value that the shader watches for.
    source = uwgpu.Input(uwgpu.Random("u32", (rows, workgroup, 4), 0, 2**32 // (4 * LOADS)))
    sums = uwgpu.Output("u32", groups)

    def reported(initial: Initial, group: Array) -> Array:
        row = (group[:, None] * LOADS + np.arange(LOADS)) % rows
        vector = row * workgroup + group[:, None] % workgroup
        total: Array = initial(source, 4 * vector[..., None] + np.arange(4)).sum(axis=(1, 2))
        return total

    shader = wgsl("laps.wgsl", workgroup=workgroup, loads=LOADS)
    return Workload(
        Dispatch(shader, [source, sums, rows], uwgpu.fold(groups)),
        amount=groups * LOADS * workgroup * 16,
        check=uwgpu.Expect(sums, reported, sample=partial(uwgpu.spread, groups, 32, 64)),
    )


@uwgpu.benchmark(
    unit="s",
    group=GROUP,
    axes={
        "size": WORKING_SET,
        "hops": uwgpu.Count(
            Auto(1024, 2**16),
            maximum=HOPS * MAX_TRIPS,
            help=f"hops in a dispatch, rounded up to a multiple of {HOPS}",
        ),
    },
    counts="The time of one hop: a load whose address is the value of the load before it.",
    plots=[Plot(title="Latency by working set", x="size", log_x=True, log_y=True)],
    curve=True,
)
def memory_latency(device: Capabilities, size: int, hops: int) -> Workload:
    """A pointer chase through every 64-byte line of a working set, on an otherwise idle device.

    Each dispatch goes on from where the last one stopped. Before a sample, untimed, one lap of
    the whole ring leaves the caches as an endless chase would have them.
    """
    ring, trips = Ring(size), ceil_div(hops, HOPS)
    links, cursors = uwgpu.Input(ring), uwgpu.Scratch("u32", CHASERS)
    logs = uwgpu.Output("u32", (CHASERS, 2))

    def check(_: Initial, logged: Array, ends: Array) -> None:
        weights = np.cumprod(np.full(trips * HOPS, 3, np.uint32), dtype=np.uint32)[::-1]
        for (start, total), end in zip(logged.tolist(), ends.tolist(), strict=True):
            path = ring.walk(start, trips * HOPS)
            checksum = int(weights[0]) + int(weights[1:] @ path[:-1]) + int(path[-1])
            expected = int(path[-1]), checksum % 2**32
            if (end, total) != expected:
                raise AssertionError(
                    f"a chase from word {start} must give the end and checksum {expected}, "
                    f"not {end, total}"
                )

    multipliers, increments = leaps(WARMERS)
    warming = wgsl(
        "warm.wgsl",
        workgroup=WARMERS,
        loads=WARMING_LOADS,
        node_words=NODE_WORDS,
        step=(MULTIPLIER, INCREMENT),
        leap=(multipliers[-1], increments[-1]),
    )
    shape = {"nodes": ring.nodes, "period": ring.period}
    chase = wgsl("chase.wgsl", workgroup=CHASERS, hops=HOPS)
    return Workload(
        Dispatch(chase, [links, cursors, logs, trips], 1),
        amount=trips * HOPS,
        check=uwgpu.Check(check, logs, cursors),
        before=[Dispatch(warming, [links, cursors, uwgpu.Scratch("u32", WARMERS), shape], 1)],
    )
