"""Matrix products on matrix units: of f16, of i8, and with 4-bit weights."""

import functools
from collections.abc import Callable

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Input, Workload, round_up
from uwgpu.capabilities import SUBGROUP_MATRIX

from ..common import rows_of
from .units import GROUP, SIZES, Factors, choose_shape, wgsl

BLOCK = 32
"""4-bit weights that share a scale."""
ROW_BYTES = 64
"""What a row of A or B brings to workgroup memory in one step."""
BAND = 16
"""Rows of tiles that run together."""


class Product:
    """C = A × Bᵀ, with each matrix stored in whole tiles. Rows end in zeros, which add nothing."""

    def __init__(self, device: Capabilities, component: str, sizes: tuple[int, int, int]) -> None:
        self._device, self._component, self._sizes = device, component, sizes
        self._shape, self._subgroup_size = choose_shape(device, component)

    def candidates(self, quantised: bool) -> list[Workload]:
        """A workload for each of the two largest tiles that the product fills."""
        rows, columns, _ = self._sizes
        smallest = 2 * max(self._shape.m, self._shape.n)
        # A software driver takes minutes to compile more than a few matrices.
        larger = () if self._device.software else (128, 64)
        sides = [side for side in larger if smallest <= side <= min(rows, columns)]
        return [self.workload(side, quantised) for side in sides or [smallest]]

    def workload(self, side: int, quantised: bool) -> Workload:
        """The workload of square tiles of this side."""
        rows, columns, terms = self._sizes
        shape, size = self._shape, SIZES[self._component]
        stored_rows, stored_columns = round_up(rows, side), round_up(columns, side)
        stored_terms = round_up(terms, ROW_BYTES // size)
        a = Input(Factors(self._component, (stored_rows, stored_terms), terms))
        if quantised:
            stored, b_rows = _quantised_weights(stored_columns, stored_terms)
        else:
            stored = [Input(Factors(self._component, (stored_columns, stored_terms), terms))]
            b_rows = functools.partial(_plain_rows, stored[0])
        c = uwgpu.Output(shape.result, (stored_rows, stored_columns))
        cell_bytes = min(16, shape.k * size)
        shader = wgsl(
            "product.wgsl",
            shape=shape,
            subgroup_size=self._subgroup_size,
            side=side,
            size=size,
            row_bytes=ROW_BYTES,
            cell_bytes=cell_bytes,
            band=BAND,
            quantised=quantised,
        )
        row_cells = [stored_terms * size // cell_bytes, 4 * stored_columns // cell_bytes]
        bindings = [a, stored[0], c, row_cells, *stored[1:]]
        grid = stored_columns // side, stored_rows // side
        return Workload(
            Dispatch(shader, bindings, grid, zero_workgroup_memory=False),
            amount=2 * rows * columns * terms,
            check=_expect_product(c, a, b_rows),
            resolved={"shape": f"{shape.m}x{shape.n}x{shape.k}", "tile": side},
        )


RowsOfB = Callable[[Initial, Array], Array]


def _plain_rows(matrix: Input, initial: Initial, rows: Array) -> Array:
    return rows_of(initial, matrix, rows).astype(np.float64)


def _quantised_weights(rows: int, terms: int) -> tuple[list[Input], RowsOfB]:
    """The buffers of 4-bit weights and of their scales, and a function that decodes rows."""
    words = Input(uwgpu.Random("u32", (rows, terms // 8)))
    # Small whole scales keep every weight, and so every sum, exact.
    scales = Input(uwgpu.Random("f16", (rows, terms // BLOCK), 1, 5, whole=True))
    # A word holds the even weights in its low half, and the odd ones in its high half.
    shifts = np.array([0, 16, 4, 20, 8, 24, 12, 28], np.uint32)

    def decode(initial: Initial, wanted: Array) -> Array:
        nibbles = rows_of(initial, words, wanted)[..., None] >> shifts & 15
        blocks = nibbles.reshape(len(wanted), -1, BLOCK) - 8.0
        weights: Array = blocks * rows_of(initial, scales, wanted)[..., None]
        return weights.reshape(len(wanted), -1)

    return [words, scales], decode


def _expect_product(c: uwgpu.Output, a: Input, b_rows: RowsOfB) -> Expect:
    width = c.shape[1]

    # `--check all` asks for band after band of rows, and each needs all of B. By the inputs' key.
    whole_b: dict[int, Array] = {}

    def reference(initial: Initial, index: Array) -> Array:
        rows, row = np.unique(index // width, return_inverse=True)
        columns, column = np.unique(index % width, return_inverse=True)
        left = _plain_rows(a, initial, rows)
        if len(columns) > width // 4:
            key = initial.key(a)
            if key not in whole_b:
                whole_b[key] = b_rows(initial, np.arange(width))
            product: Array = (left @ whole_b[key].T)[row, index % width]
        else:
            product = np.einsum("rk,ck->rc", left, b_rows(initial, columns))[row, column]
        return product

    def sample(seed: int) -> Array:
        """All of a small product; otherwise where spread rows cross spread columns."""
        rows, columns = (
            np.arange(side) if c.count <= 128**2 else uwgpu.spread(side, 16, 3, seed)
            for side in c.shape
        )
        index: Array = rows[:, None] * width + columns
        return index

    return Expect(c, reference, rtol=0, sample=sample)


@uwgpu.benchmark(
    unit="FLOP/s",
    group=GROUP,
    axes={
        "n": uwgpu.Count(uwgpu.Auto(64, 4096), maximum=16384, help="side of the matrices"),
        "dtype": uwgpu.Choice("f16", "i8", sweep=["f16", "i8"]),
    },
    features=[SUBGROUP_MATRIX],
    counts="A multiply-add for each term: 2n³, of integers for i8.",
    plots=[uwgpu.Plot(title="By size", x="n", series="dtype", log_x=True)],
    in_default_suite=False,
)
def matmul_matrix(device: Capabilities, n: int, dtype: str) -> list[Workload]:
    """C = A × Bᵀ on matrix units: f16 summed in f32, or i8 summed in i32.

    B is stored by rows of terms, as a linear layer's weights are. Each matrix is padded to whole
    tiles; the padding is computed and checked, and not counted.
    """
    return Product(device, dtype, (n, n, n)).candidates(quantised=False)


@uwgpu.benchmark(
    unit="FLOP/s",
    group=GROUP,
    axes={
        "n": uwgpu.Count(uwgpu.Auto(64, 4096), maximum=16384, help="side of the weights"),
        "tokens": uwgpu.Count(2048, sweep=uwgpu.powers_of_two(128, 4096), quick=[64], grows=True),
    },
    features=[SUBGROUP_MATRIX],
    counts="A multiply-add for each weight and token: 2 × tokens × n².",
    plots=[uwgpu.Plot(title="By tokens", x="tokens", log_x=True)],
    in_default_suite=False,
)
def prefill_q4(device: Capabilities, n: int, tokens: int) -> list[Workload]:
    """A prompt's f16 activations times 4-bit weights with an f16 scale for each 32 of them.

    The weights become f16 on their way to workgroup memory. The rest is `matmul-matrix`.
    """
    return Product(device, "f16", (tokens, n, n)).candidates(quantised=True)
