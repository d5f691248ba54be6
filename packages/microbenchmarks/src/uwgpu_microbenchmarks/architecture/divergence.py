"""What it costs when the threads of a subgroup want different branches."""

from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Initial, Workload

from .common import GROUP, launch, loop_axes, wgsl

ROUNDS = 16
"""Pairs of multiply-adds in one trip."""
KEY = 0x9B05688C


@uwgpu.benchmark(
    unit="OP/s",
    group=GROUP,
    axes={
        "paths": uwgpu.Count(
            32,
            sweep=uwgpu.powers_of_two(1, 128),
            quick=(1, 2, 32),
            maximum=1024,
            help="different branches that neighbouring threads take",
        ),
        **loop_axes(trips=64, threads=2**21),
    },
    counts="2 for each u32 multiply-add on a thread's own path. Waiting for others counts nothing.",
    plots=[uwgpu.Plot(title="Useful work by number of paths", x="paths", log_x=True, log_y=True)],
    curve=True,
)
def branch_divergence(
    device: Capabilities, paths: int, iterations: int, threads: int, workgroup: int
) -> Workload:
    """Every thread does the same amount of arithmetic, in one of several branches.

    One path is uniform control flow. The rate halves as the paths double, until each thread of a
    subgroup has a path of its own.
    """
    threads, grid = launch(threads, workgroup)
    values = uwgpu.Output("u32", threads)

    def expected(_: Initial, index: Array) -> Array:
        x: Array = index.astype(np.uint32)
        y: Array = (KEY + index % workgroup % paths).astype(np.uint32)
        for _round in range(iterations * ROUNDS):
            x += y * y
            y += x * x
        return y

    shader = wgsl("divergence.wgsl", workgroup=workgroup, rounds=ROUNDS)
    return Workload(
        Dispatch(shader, [values, {"paths": paths, "trips": iterations, "key": KEY}], grid),
        amount=threads * iterations * ROUNDS * 4,
        check=uwgpu.Expect(values, expected, sample=partial(uwgpu.spread, threads, 16, 64)),
    )
