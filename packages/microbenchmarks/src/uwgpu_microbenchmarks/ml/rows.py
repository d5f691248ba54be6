"""Kernels that reduce each row of a matrix of logits, a workgroup a row."""

from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div, fold

from ..common import BY_WORKGROUP, ROW_WORKGROUP, limit_trips, rows_of, threads_for

wgsl = uwgpu.Shaders(__file__)

HELD = 16
"""The most loads of a row that a thread keeps in registers."""
LOADS = 8
"""Loads in flight in each trip of a loop over a row."""


def _axes(columns: int) -> dict[str, uwgpu.Axis]:
    return {
        "rows": uwgpu.Count(uwgpu.Auto(4, 2**28 // columns)),
        "columns": uwgpu.Count(columns, maximum=2**24, grows=True, help="f32 elements in a row"),
        "workgroup": ROW_WORKGROUP,
    }


def _cells(columns: int) -> int:
    """The loads in a row: of vec4 where rows are aligned."""
    return columns if columns % 4 else columns // 4


def _shader(device: Capabilities, name: str, columns: int, workgroup: int) -> str:
    cells = _cells(columns)
    turns = ceil_div(cells, workgroup)
    limit_trips(device, turns)
    return wgsl(
        name,
        workgroup=workgroup,
        lanes=columns // cells,
        cells=cells,
        held=turns if turns <= HELD else 0,
        loads=min(turns, LOADS),
        subgroups="subgroups" in device.features,
    )


@uwgpu.benchmark(
    unit="B/s",
    group="ml",
    axes=_axes(4096),
    counts="The bytes read once plus the bytes written: 8 an element.",
    plots=[BY_WORKGROUP],
)
def softmax(device: Capabilities, rows: int, columns: int, workgroup: int | None) -> Workload:
    """The softmax of each row, with the row's maximum subtracted first.

    A row that fits the workgroup's registers is read once, and a longer one twice.
    """
    logits = uwgpu.Input(uwgpu.Random("f32", (rows, columns), -8, 8))
    shares = uwgpu.Output("f32", (rows, columns))

    def reference(initial: Initial, i: Array) -> Array:
        needed, row = np.unique(i // columns, return_inverse=True)
        powers = np.exp(rows_of(initial, logits, needed))
        share: Array = powers[row, i % columns] / powers.sum(axis=1)[row]
        return share

    # A long row gets as many threads as it takes to hold it, if the device has them.
    limits = "maxComputeInvocationsPerWorkgroup", "maxComputeWorkgroupSizeX"
    cells, widest = _cells(columns), min(1024, *(device.limits[limit] for limit in limits))
    workgroup = workgroup or max(threads_for(cells, 4), threads_for(cells, HELD, widest))
    shader = _shader(device, "softmax.wgsl", columns, workgroup)
    sample = partial(uwgpu.spread, shares.count, min(max(2**19 // columns, 4), 32), 256)
    return Workload(
        Dispatch(shader, [logits, shares], fold(rows), zero_workgroup_memory=False),
        amount=8 * rows * columns,
        check=Expect(shares, reference, rtol=2e-4, atol=0, sample=sample),
        resolved={"workgroup": workgroup},
        flop=5 * rows * columns,
        bytes=8 * rows * columns,
    )


@uwgpu.benchmark(
    unit="B/s",
    group="ml",
    axes=_axes(32768),
    counts="The bytes read: 4 an element.",
    plots=[BY_WORKGROUP],
)
def argmax(device: Capabilities, rows: int, columns: int, workgroup: int | None) -> Workload:
    """The index of each row's first maximum, as greedy decoding takes it."""
    logits = uwgpu.Input(uwgpu.Random("f32", (rows, columns), -8, 8))
    winners = uwgpu.Output("u32", rows)
    workgroup = workgroup or threads_for(_cells(columns), 4)
    shader = _shader(device, "argmax.wgsl", columns, workgroup)
    return Workload(
        Dispatch(shader, [logits, winners], fold(rows), zero_workgroup_memory=False),
        amount=4 * rows * columns,
        check=Expect(
            winners,
            lambda initial, i: [rows_of(initial, logits, row).argmax() for row in i[:, None]],
            sample=partial(uwgpu.spread, rows, 16, 2),
        ),
        resolved={"workgroup": workgroup},
    )
