"""The sum, minimum or maximum of many values."""

import math
from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div, fold
from uwgpu.workload.resources import Buffer

from ..common import BY_WORKGROUP, WORKGROUP
from .sequences import OPERATIONS, Increments, Records

wgsl = uwgpu.Shaders(__file__)

LOADS = 16
"""vec4 loads that a thread has in flight."""


def tile_sums(
    device: Capabilities,
    source: Buffer,
    sums: Buffer,
    scalar: str,
    workgroup: int,
    loads: int,
    operation: str = "sum",
) -> Dispatch:
    """Reduces each tile of `4 * loads * workgroup` elements."""
    shader = wgsl(
        "tile_sums.wgsl",
        workgroup=workgroup,
        loads=loads,
        scalar=scalar,
        operation=operation,
        subgroups="subgroups" in device.features,
    )
    return Dispatch(
        shader,
        [source, sums, source.count],
        fold(sums.count),
        label="tile sums",
        zero_workgroup_memory=False,
    )


def _tree_sums(source: Buffer, sums: Buffer, workgroup: int, operation: str) -> Dispatch:
    shader = wgsl("tree_sums.wgsl", workgroup=workgroup, scalar="f32", operation=operation)
    bindings = [source, sums, source.count]
    return Dispatch(shader, bindings, fold(sums.count), zero_workgroup_memory=False)


def _check_of_level(source: Buffer, level: Buffer, span: int, operation: str) -> Expect:
    """Each element of a level stands for `span` elements of the source."""
    data, n = source.data, source.count
    span = min(span, n)

    def expected(initial: Initial, i: Array) -> Array:
        first, end, key = i * span, np.minimum((i + 1) * span, n), initial.key(source)
        if isinstance(data, Increments):
            return data.rise(first, end, key)
        assert isinstance(data, Records)
        if level.count == 1:
            return data.running(end - 1, key)
        tiles = initial(source, np.minimum(first[:, None] + np.arange(span), n - 1))
        extremes: Array = tiles.min(axis=1) if operation == "min" else tiles.max(axis=1)
        return extremes

    if operation != "sum":
        return Expect(level, expected, rtol=0, sample=partial(uwgpu.spread, level.count, 8, 1))
    # An addition rounds by about 1, and the errors of many grow as a random walk. At 2^28 this
    # allows a thirtieth of one typical element.
    return Expect(level, expected, rtol=0, atol=8 * math.sqrt(span) + 128)


@uwgpu.benchmark(
    unit="B/s",
    group="algorithms",
    version=2,
    axes={
        "n": uwgpu.Count(uwgpu.Auto(2**16, 2**28), help="f32 elements"),
        "variant": uwgpu.Choice("fast", "tree"),
        "operation": uwgpu.Choice(*OPERATIONS),
        "workgroup": WORKGROUP,
    },
    counts="The bytes of the input: 4n.",
    plots=[BY_WORKGROUP],
)
def reduction(
    device: Capabilities, n: int, variant: str, operation: str, workgroup: int
) -> Workload:
    """The sum, minimum or maximum of n f32 that do not compress, down to one value.

    `fast` combines 64 values in each thread first, and uses subgroups where there are any. `tree`
    is the textbook's: two values a thread, then halving in workgroup memory.
    """
    data = Increments("f32", n, dense=True) if operation == "sum" else Records("f32", n, operation)
    tile = workgroup * (4 * LOADS if variant == "fast" else 2)
    source = uwgpu.Input(data, pad=4)
    levels: list[Buffer] = [source]
    steps = []
    while len(levels) == 1 or levels[-1].count > 1:
        count = ceil_div(levels[-1].count, tile)
        # One value cannot show that every tile was read, so the first level is checked too.
        is_checked = count == 1 or len(levels) == 1
        sums = (uwgpu.Output if is_checked else uwgpu.Scratch)("f32", count, pad=4)
        if variant == "fast":
            steps.append(tile_sums(device, levels[-1], sums, "f32", workgroup, LOADS, operation))
        else:
            steps.append(_tree_sums(levels[-1], sums, workgroup, operation))
        levels.append(sums)
    spans = {levels[-1]: n, levels[1]: tile}
    checks = [_check_of_level(source, level, span, operation) for level, span in spans.items()]
    return Workload(steps, amount=4 * n, check=checks, flop=n, bytes=4 * n)
