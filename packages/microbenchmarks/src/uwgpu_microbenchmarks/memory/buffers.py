"""The three ceilings of device memory: reading, writing and copying."""

from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div, fold

from ..common import BY_WORKGROUP, SIZE, WORKGROUP

wgsl = uwgpu.Shaders(__file__)

AXES = {"size": SIZE, "workgroup": WORKGROUP}

LOADS = 16
"""vec4 loads that a reading thread has in flight."""


@uwgpu.benchmark(
    unit="B/s", group="memory", axes=AXES, counts="The bytes read.", plots=[BY_WORKGROUP]
)
def read_bandwidth(device: Capabilities, size: int, workgroup: int) -> Workload:
    """Coalesced vec4 loads, folded by addition into one word for each workgroup."""
    words, tile = size // 4, 4 * LOADS * workgroup
    source = uwgpu.Input(uwgpu.Random("u32", words), pad=4)
    sums = uwgpu.Output("u32", ceil_div(words, tile))

    def tile_sums(initial: Initial, tiles: Array) -> Array:
        index = tiles[:, None] * tile + np.arange(tile)
        total: Array = (initial(source, index) * (index < words)).sum(axis=1, dtype=np.uint32)
        return total

    shader = wgsl("read.wgsl", workgroup=workgroup, loads=LOADS)
    return Workload(
        Dispatch(shader, [source, sums, words], fold(sums.count), zero_workgroup_memory=False),
        amount=size,
        check=Expect(sums, tile_sums, sample=partial(uwgpu.spread, sums.count, 16, 2)),
    )


@uwgpu.benchmark(
    unit="B/s", group="memory", axes=AXES, counts="The bytes written.", plots=[BY_WORKGROUP]
)
def write_bandwidth(device: Capabilities, size: int, workgroup: int) -> Workload:
    """Coalesced vec4 stores of computed values that no memory system can compress."""
    key = 0x2545F491
    target = uwgpu.Output("u32", size // 4, pad=4)
    shader = wgsl("write.wgsl", workgroup=workgroup, scramble=uwgpu.SCRAMBLE)
    return Workload(
        Dispatch(shader, [target, key], fold(ceil_div(size, 16 * workgroup))),
        amount=size,
        check=Expect(target, lambda _, i: uwgpu.scramble(i, key)),
    )


@uwgpu.benchmark(
    unit="B/s",
    group="memory",
    axes=AXES,
    counts="The bytes read plus the bytes written: twice the size.",
    plots=[BY_WORKGROUP],
)
def buffer_to_buffer(device: Capabilities, size: int, workgroup: int) -> Workload:
    """A copy in a shader, one vec4 a thread."""
    source = uwgpu.Input(uwgpu.Random("u32", size // 4), pad=4)
    target = uwgpu.Output("u32", size // 4, pad=4)
    shader = wgsl("copy.wgsl", workgroup=workgroup)
    return Workload(
        Dispatch(shader, [source, target], fold(ceil_div(size, 16 * workgroup))),
        amount=2 * size,
        check=Expect(target, lambda initial, i: initial(source, i)),
    )
