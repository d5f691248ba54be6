"""A sum of many values."""

import uwgpu
from uwgpu import Capabilities, Dispatch, Expect, Workload, ceil_div, fold
from uwgpu.workload.resources import Buffer

from ..common import BY_WORKGROUP, WORKGROUP
from .increments import Increments

wgsl = uwgpu.Shaders(__file__)

LOADS = 16
"""vec4 loads that a thread has in flight."""


def tile_sums(
    device: Capabilities, source: Buffer, sums: Buffer, scalar: str, workgroup: int, loads: int
) -> Dispatch:
    """Sums each tile of `4 * loads * workgroup` elements."""
    shader = wgsl(
        "tile_sums.wgsl",
        workgroup=workgroup,
        loads=loads,
        scalar=scalar,
        subgroups="subgroups" in device.features,
    )
    return Dispatch(
        shader,
        [source, sums, source.count],
        fold(sums.count),
        label="tile sums",
        zero_workgroup_memory=False,
    )


@uwgpu.benchmark(
    unit="B/s",
    group="algorithms",
    axes={
        "n": uwgpu.Count(uwgpu.Auto(2**16, 2**28), help="f32 elements"),
        "variant": uwgpu.Choice("fast", "tree"),
        "workgroup": WORKGROUP,
    },
    counts="The bytes of the input: 4n.",
    plots=[BY_WORKGROUP],
)
def reduction(device: Capabilities, n: int, variant: str, workgroup: int) -> Workload:
    """The sum of n f32, down to one value.

    `fast` adds 64 values in each thread first, and uses subgroups where there are any. `tree` is
    the textbook's: two values a thread, then halving in workgroup memory.
    """
    data = Increments("f32", n)
    source = uwgpu.Input(data, pad=4)
    level: Buffer = source
    steps = []
    while level.role != "output":
        count = ceil_div(level.count, workgroup * (4 * LOADS if variant == "fast" else 2))
        sums = uwgpu.Scratch("f32", count, pad=4) if count > 1 else uwgpu.Output("f32", 1)
        if variant == "fast":
            steps.append(tile_sums(device, level, sums, "f32", workgroup, LOADS))
        else:
            shader = wgsl("tree_sums.wgsl", workgroup=workgroup)
            steps.append(
                Dispatch(
                    shader, [level, sums, level.count], fold(count), zero_workgroup_memory=False
                )
            )
        level = sums
    return Workload(
        steps,
        amount=4 * n,
        check=Expect(level, lambda initial, i: data.totals(i + n - 1, initial.key(source)), rtol=0),
        flop=n,
        bytes=4 * n,
    )
