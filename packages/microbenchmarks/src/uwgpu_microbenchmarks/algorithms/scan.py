"""Inclusive prefix sums."""

import uwgpu
from uwgpu import Capabilities, Dispatch, Expect, Workload, ceil_div, fold
from uwgpu.workload.resources import Buffer

from ..common import BY_WORKGROUP
from .increments import Increments
from .reduction import tile_sums

wgsl = uwgpu.Shaders(__file__)

LOADS = 11
"""vec4 that a thread holds in registers."""
POLLS = 64
"""Looks at an earlier tile's sum before a workgroup gives up and adds that tile up itself."""
LEADS = (48, 0)
"""How many tiles ahead `fast` sums. A lead is a gain only where the cache holds that many."""


def _tile_scan(device: Capabilities, scalar: str, workgroup: int, start: str, lead: int = 0) -> str:
    return wgsl(
        "scan.wgsl",
        workgroup=workgroup,
        loads=LOADS,
        polls=POLLS,
        scalar=scalar,
        start=start,
        lead=lead,
        subgroups="subgroups" in device.features,
    )


def _single_pass(
    device: Capabilities, source: Buffer, target: Buffer, scalar: str, workgroup: int, lead: int
) -> list[Dispatch]:
    tiles = ceil_div(source.count, 4 * LOADS * workgroup)
    board, tickets = uwgpu.Scratch("u32", 2 * tiles), uwgpu.Scratch("u32", 1)
    shader = _tile_scan(device, scalar, workgroup, "look-back", lead)
    return [
        Dispatch(
            shader,
            [source, target, board, tickets],
            fold(tiles + lead),
            zero_workgroup_memory=False,
        )
    ]


def _reduce_then_scan(
    device: Capabilities, source: Buffer, target: Buffer, scalar: str, workgroup: int
) -> list[Dispatch]:
    tiles = ceil_div(source.count, 4 * LOADS * workgroup)
    if tiles == 1:
        shader = _tile_scan(device, scalar, workgroup, "zero")
        return [
            Dispatch(
                shader, [source, target], 1, label="scan of the sums", zero_workgroup_memory=False
            )
        ]
    sums, totals = (uwgpu.Scratch(scalar, tiles, pad=4) for _ in range(2))
    shader = _tile_scan(device, scalar, workgroup, "totals")
    return [
        tile_sums(device, source, sums, scalar, workgroup, LOADS),
        *_reduce_then_scan(device, sums, totals, scalar, workgroup),
        Dispatch(
            shader,
            [source, target, totals],
            fold(tiles),
            label="scan of the tiles",
            zero_workgroup_memory=False,
        ),
    ]


def _sklansky(source: Buffer, target: Buffer, scalar: str, workgroup: int) -> list[Dispatch]:
    n, shader = source.count, wgsl("sklansky.wgsl", workgroup=workgroup, scalar=scalar)
    grid = fold(ceil_div(ceil_div(n, 2), workgroup))
    return [
        Dispatch(shader, [source, target, {"n": n, "span": 1 << level}], grid)
        for level in range(max((n - 1).bit_length(), 1))
    ]


@uwgpu.benchmark(
    unit="element/s",
    group="algorithms",
    axes={
        "n": uwgpu.Count(uwgpu.Auto(2**16, 2**28), help="elements"),
        "dtype": uwgpu.Choice("u32", "f32"),
        "variant": uwgpu.Choice("fast", "reduce-then-scan", "sklansky"),
        "workgroup": uwgpu.Workgroup(256, sweep=uwgpu.powers_of_two(32, 256)),
    },
    counts="The elements: n.",
    plots=[BY_WORKGROUP],
)
def scan(device: Capabilities, n: int, dtype: str, variant: str, workgroup: int) -> list[Workload]:
    """An inclusive prefix sum, out of place.

    `fast` makes one pass: a tile learns its starting total by looking back at the sums of
    earlier tiles, and adds up a late one itself rather than wait without bound.
    `reduce-then-scan` makes two passes over the input, and `sklansky` log n.
    """
    data = Increments(dtype, n)
    source, target = uwgpu.Input(data, pad=4), uwgpu.Output(dtype, n, pad=4)
    check = Expect(target, lambda initial, i: data.totals(i, initial.key(source)), rtol=0)
    given = source, target, dtype, workgroup
    if variant == "fast":
        return [
            Workload(
                _single_pass(device, *given, lead), n, check, {"lead": lead}, flop=n, bytes=8 * n
            )
            for lead in LEADS
        ]
    steps = _sklansky(*given) if variant == "sklansky" else _reduce_then_scan(device, *given)
    return [Workload(steps, n, check, flop=n, bytes=8 * n)]
