"""A matrix of narrow weights times a vector: what each token of a language model costs."""

from collections.abc import Callable
from functools import partial

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Input, Random, Workload, ceil_div

from ..common import BY_WORKGROUP, ROW_WORKGROUP, limit_trips, rows_of, threads_for

wgsl = uwgpu.Shaders(__file__)

ROWS = 8
"""Rows that a workgroup makes, so that each part of x that it loads serves several."""


def _axes(most_rows: int) -> dict[str, uwgpu.Axis]:
    return {
        "rows": uwgpu.Count(uwgpu.Auto(64, most_rows)),
        "columns": uwgpu.Count(4096, maximum=2**20, grows=True),
        "workgroup": ROW_WORKGROUP,
    }


def _matvec(
    device: Capabilities,
    stored: list[Input],
    decode: Callable[[Initial, Array], Array],
    shape: tuple[int, int],
    workgroup: int | None,
    block: int,
) -> Workload:
    """`stored` holds rows of whole 16-byte blocks of `block` weights; `decode` gives some rows."""
    rows, columns = shape
    blocks = ceil_div(columns, block)
    # A block of 4-bit weights is more work, so fewer threads leave less to reduce at the end.
    workgroup = workgroup or threads_for(blocks, 2 if block == 8 else 4)
    limit_trips(device, ceil_div(blocks, workgroup))
    x, y = Input(Random("f32", columns), pad=block), uwgpu.Output("f32", rows, pad=ROWS)
    shader = wgsl(
        "matvec.wgsl",
        workgroup=workgroup,
        block=block,
        together=ROWS,
        subgroups="subgroups" in device.features,
    )
    sizes = {"rows": rows, "columns": columns, "blocks": blocks, "ones": 0x3C003C00}
    nbytes = sum(buffer.nbytes for buffer in stored)
    arranged = uwgpu.Scratch("f32", blocks * block)
    arrange = wgsl("matvec_arrange.wgsl", block=block)
    return Workload(
        [
            Dispatch(arrange, [x, arranged, sizes], ceil_div(arranged.count, 256), label="arrange"),
            Dispatch(
                shader,
                [arranged, y, sizes, *stored],
                uwgpu.fold(ceil_div(rows, ROWS)),
                zero_workgroup_memory=False,
            ),
        ],
        amount=nbytes,
        check=Expect(
            y,
            lambda initial, i: (decode(initial, i)[:, :columns] * initial(x)).sum(axis=1),
            rtol=1e-4,
            atol=2e-4 * columns**0.5,
            sample=partial(uwgpu.spread, rows, 16, 4),
        ),
        resolved={"workgroup": workgroup},
        flop=2 * rows * columns,
        bytes=nbytes,
    )


@uwgpu.benchmark(
    unit="B/s",
    group="ml",
    axes=_axes(2**17),
    counts="The bytes of the weights: 2 each, in rows of whole blocks of 8.",
    plots=[BY_WORKGROUP],
)
def matvec_f16(device: Capabilities, rows: int, columns: int, workgroup: int | None) -> Workload:
    """y = W x with f16 weights, unpacked and summed in f32, so that it needs no feature."""
    weights = Input(Random("f16", (rows, uwgpu.round_up(columns, 8))))

    def decode(initial: Initial, wanted: Array) -> Array:
        return rows_of(initial, weights, wanted)

    return _matvec(device, [weights], decode, (rows, columns), workgroup, 8)


@uwgpu.benchmark(
    unit="B/s",
    group="ml",
    axes=_axes(2**19),
    counts="The bytes of the weights and their scales: 18 for each block of 32.",
    plots=[BY_WORKGROUP],
)
def matvec_q4(device: Capabilities, rows: int, columns: int, workgroup: int | None) -> Workload:
    """y = W x with 4-bit weights from -8 to 7, and an f16 scale for each 32 of them."""
    blocks = ceil_div(columns, 32)
    words = Input(Random("u32", (rows, 4 * blocks)))
    scales = Input(Random("f16", (rows, blocks), 0.25, 1))

    def decode(initial: Initial, wanted: Array) -> Array:
        nibbles = rows_of(initial, words, wanted)[..., None] >> np.arange(0, 32, 4) & 15
        weights = (nibbles.reshape(-1, blocks, 32) - 8) * rows_of(initial, scales, wanted)[
            ..., None
        ]
        return np.asarray(weights).reshape(len(wanted), -1)

    return _matvec(device, [words, scales], decode, (rows, columns), workgroup, 32)
