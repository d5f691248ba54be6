"""Sums of many segments of uneven length, as in a sparse matrix or a batch of sequences."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div, fold

from ..algorithms.sequences import Increments

wgsl = uwgpu.Shaders(__file__)

TECHNIQUES = ("thread", "workgroup", "atomic")


class Starts(uwgpu.Generated):
    """0, then a random place in each further whole stretch of `length` values, and then n."""

    wgsl = """let within = select(0u, scramble(i, key) % p.y, i > 0u);
    return select(p.x, i * p.y + within, i < p.z);"""

    def __init__(self, n: int, length: int) -> None:
        self.segments = max(n // length, 1)
        super().__init__("u32", self.segments + 1)
        self.parameters = (n, length, self.segments, 0)

    def words(self, index: Array, key: int) -> Array:
        n, length = self.parameters[:2]
        start = index * length + uwgpu.scramble(index, key) % length * (index > 0)
        return np.where(index < self.segments, start, n).astype(np.uint32)


@uwgpu.benchmark(
    unit="element/s",
    group="techniques",
    axes={
        "technique": uwgpu.Choice(*TECHNIQUES, sweep=TECHNIQUES),
        "length": uwgpu.Count(
            64,
            sweep=uwgpu.powers_of_two(4, 4096, 4),
            quick=(16, 256),
            maximum=2**14,  # A segment is under 2 lengths, and lavapipe ends a loop at 65,535.
            help="the mean length of a segment",
        ),
        "n": uwgpu.Count(uwgpu.Auto(2**14, 2**27), maximum=2**31, help="u32 values"),
        "workgroup": uwgpu.Workgroup(64),
    },
    counts="The values: n.",
    plots=[
        uwgpu.Plot(
            title="By mean length of a segment",
            x="length",
            series="technique",
            log_x=True,
            log_y=True,
        )
    ],
    curve=True,
)
def segmented_reduction(
    device: Capabilities, technique: str, length: int, n: int, workgroup: int
) -> Workload:
    """The sum of each segment of an array. Their lengths vary from 1 to about twice the mean.

    `thread` gives each segment a thread, and `workgroup` a workgroup. `atomic` gives each value a
    thread, which adds it to its segment's sum; clearing the sums is part of its time.
    """
    data, bounds = Increments("u32", n), Starts(n, length)
    values, starts = uwgpu.Input(data), uwgpu.Input(bounds)
    sums = uwgpu.Output("u32", bounds.segments)

    def reference(initial: Initial, i: Array) -> Array:
        first, end = (initial(starts, at).astype(np.int64) for at in (i, i + 1))
        return data.rise(first, end, initial.key(values))

    shader = wgsl(
        "segments.wgsl",
        technique=technique,
        workgroup=workgroup,
        subgroups="subgroups" in device.features,
    )
    threads = {"thread": sums.count, "workgroup": sums.count * workgroup, "atomic": n}[technique]
    bindings = [values, starts, sums, {"n": n, "length": length}]
    grid = fold(ceil_div(threads, workgroup))
    steps: list[uwgpu.Step] = [Dispatch(shader, bindings, grid, zero_workgroup_memory=False)]
    if technique == "atomic":
        steps.insert(0, uwgpu.Clear(sums))
    return Workload(steps, amount=n, check=Expect(sums, reference), bytes=4 * n)
