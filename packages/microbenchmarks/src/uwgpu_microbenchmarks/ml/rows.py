"""Kernels that reduce each row of a matrix of logits."""

from functools import partial
from typing import NamedTuple

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Workload, ceil_div, fold

from ..common import BY_WORKGROUP, ROW_WORKGROUP, limit_trips, rows_of, threads_for

wgsl = uwgpu.Shaders(__file__)

HELD = 16
"""The most loads of a row that a thread keeps in registers."""
LOADS = 8
"""Loads in flight in each trip of a loop over a row."""
SHORT_ROW = 256
"""Rows of up to this many loads share a workgroup, of `SHARED_WORKGROUP` threads."""
SHARED_WORKGROUP = 128


def _axes(columns: int) -> dict[str, uwgpu.Axis]:
    return {
        "rows": uwgpu.Count(uwgpu.Auto(4, 2**28 // columns)),
        "columns": uwgpu.Count(columns, maximum=2**24, grows=True, help="f32 elements in a row"),
        "workgroup": ROW_WORKGROUP,
    }


def _cells(columns: int) -> int:
    """The loads in a row: of vec4 where rows are aligned."""
    return columns if columns % 4 else columns // 4


class Threads(NamedTuple):
    """A workgroup, and how many of its threads share a row."""

    workgroup: int
    team: int

    @property
    def resolved(self) -> dict[str, int]:
        return self._asdict() if self.team < self.workgroup else {"workgroup": self.workgroup}


def _threads(columns: int, workgroup: int | None) -> Threads:
    """Short rows share a workgroup: a device holds too few tiny ones to keep its memory busy."""
    cells = _cells(columns)
    if workgroup is None and cells <= SHORT_ROW:
        team = threads_for(cells, 4 if cells <= 64 else 8, least=1)
        return Threads(SHARED_WORKGROUP, team)
    workgroup = workgroup or threads_for(cells, 4)
    return Threads(workgroup, workgroup)


def _dispatch(
    device: Capabilities, name: str, logits: uwgpu.Input, output: uwgpu.Output, threads: Threads
) -> Dispatch:
    rows, columns = logits.shape
    cells = _cells(columns)
    turns = ceil_div(cells, threads.team)
    limit_trips(device, turns)
    shader = wgsl(
        name,
        **threads._asdict(),
        lanes=columns // cells,
        cells=cells,
        held=turns if turns <= HELD else 0,
        loads=min(turns, LOADS),
        subgroups="subgroups" in device.features,
    )
    grid = fold(ceil_div(rows, threads.workgroup // threads.team))
    return Dispatch(shader, [logits, output], grid, zero_workgroup_memory=False)


@uwgpu.benchmark(
    unit="B/s",
    group="ml",
    axes=_axes(4096),
    counts="The bytes read once plus the bytes written: 8 an element.",
    plots=[BY_WORKGROUP],
)
def softmax(device: Capabilities, rows: int, columns: int, workgroup: int | None) -> list[Workload]:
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

    candidates = [_threads(columns, workgroup)]
    # A long row may gain from as many threads as it takes to hold it. That comes second, as Metal
    # may grant a pipeline fewer threads than the device's limit says.
    wide = threads_for(_cells(columns), HELD, most=1024)
    if workgroup is None and wide > 256:
        limits = "maxComputeInvocationsPerWorkgroup", "maxComputeWorkgroupSizeX"
        wide = min(wide, *(device.limits[limit] for limit in limits))
        candidates.append(Threads(wide, wide))
    sample = partial(uwgpu.spread, shares.count, min(max(2**19 // columns, 4), 32), 256)
    return [
        Workload(
            _dispatch(device, "softmax.wgsl", logits, shares, threads),
            amount=8 * rows * columns,
            check=Expect(shares, reference, rtol=2e-4, atol=0, sample=sample),
            resolved=threads.resolved,
            flop=5 * rows * columns,
            bytes=8 * rows * columns,
        )
        for threads in dict.fromkeys(candidates)
    ]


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
    threads = _threads(columns, workgroup)
    return Workload(
        _dispatch(device, "argmax.wgsl", logits, winners, threads),
        amount=4 * rows * columns,
        check=Expect(
            winners,
            lambda initial, i: [rows_of(initial, logits, row).argmax() for row in i[:, None]],
            sample=partial(uwgpu.spread, rows, 16, 2),
        ),
        resolved=threads.resolved,
    )
