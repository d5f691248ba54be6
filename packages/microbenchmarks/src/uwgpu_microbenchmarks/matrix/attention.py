"""Fused attention with an online softmax: the scores never reach device memory."""

from dataclasses import dataclass

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Expect, Initial, Input, Random, Workload, ceil_div

from ..common import limit_trips
from .units import choose_shape, wgsl

MOST_WEIGHT = 4096
"""On matrix units, a row is rescaled only when a weight would pass this."""
QUERY_RANGE = 4
"""Queries lie within this of zero and keys within 1, so that scores have a deviation of 1.3."""


@dataclass(frozen=True)
class PlainTiling:
    """A workgroup has `queries`, a thread `each` of them, and `across` threads share a query."""

    queries: int
    each: int
    across: int
    unroll: int = 4
    """Blocks of a row in one trip of the loop that makes the scores."""

    def __str__(self) -> str:
        return f"{self.queries}/{self.each}/{self.across}"


@dataclass(frozen=True)
class MatrixTiling:
    """A workgroup takes `queries` through `keys` at a time, and a subgroup `each` of them."""

    queries: int
    each: int
    keys: int

    def __str__(self) -> str:
        return f"{self.queries}/{self.each}x{self.keys}"


PLAIN_TILINGS = {
    "f16": [PlainTiling(64, 4, 8), PlainTiling(32, 1, 4), PlainTiling(16, 1, 4)],
    "f32": [PlainTiling(32, 2, 8), PlainTiling(16, 1, 8), PlainTiling(8, 1, 4)],
}
"""For 48, 32 and 16 KiB of workgroup memory. The harness drops those that do not fit."""


class Attention:
    """softmax(Q Kᵀ / √d) V for each head: the buffers and their check, for any kernel."""

    def __init__(
        self,
        dtype: str,
        shape: tuple[int, int, int],
        causal: bool,
        query_range: float = QUERY_RANGE,
    ) -> None:
        self._dtype, self._causal = dtype, causal
        self._heads, self._n, self._head_size = shape
        # The padding lets a matrix of queries reach past the last head.
        rows = self._heads * self._n + 128
        self._queries = Input(Random(dtype, (rows, self._head_size), -query_range, query_range))
        self._keys, self._values = (Input(Random(dtype, shape)) for _ in range(2))
        self._output = uwgpu.Output(dtype, shape)

    def plain(self, tiling: PlainTiling) -> Workload:
        # An f16 score is off by up to 1%. That averages out over many keys, but a causal mask
        # leaves the first queries few.
        keys = 1 if self._causal else self._n
        atol = min(0.012, 0.13 / keys**0.5) if self._dtype == "f16" else 2e-5
        return self._workload("attention_plain.wgsl", tiling, atol, scalar=self._dtype)

    def on_matrix_units(self, device: Capabilities, tiling: MatrixTiling) -> Workload:
        shape, size = choose_shape(device, "f16")
        # The weights and the output are rounded to f16, and all sums are in f32.
        atol = 1.5e-3
        return self._workload(
            "attention_matrix.wgsl",
            tiling,
            atol,
            shape=shape,
            subgroup_size=size,
            most_weight=MOST_WEIGHT,
        )

    def _workload(
        self, file: str, tiling: PlainTiling | MatrixTiling, atol: float, **more: object
    ) -> Workload:
        n, heads, head_size = self._n, self._heads, self._head_size
        shader = wgsl(file, tiling=tiling, head_size=head_size, causal=self._causal, **more)
        bindings = [self._queries, self._keys, self._values, self._output, n]
        grid = ceil_div(n, tiling.queries), heads
        flop = 4 * heads * head_size * (n * (n + 1) // 2 if self._causal else n * n)
        return Workload(
            Dispatch(shader, bindings, grid, zero_workgroup_memory=False),
            amount=flop,
            check=Expect(self._output, self._reference, rtol=0, atol=atol, sample=self._sample),
            resolved={"tiling": str(tiling)},
            flop=flop,
            bytes=4 * self._output.nbytes,
        )

    def _reference(self, initial: Initial, index: Array) -> Array:
        n, size = self._n, self._head_size
        rows, row = np.unique(index // size, return_inverse=True)
        outputs = np.empty((len(rows), size))
        for head in np.unique(rows // n):
            mine = rows // n == head
            whole_head = (head * n * size + np.arange(n * size)).reshape(n, size)
            queries = initial(self._queries, rows[mine, None] * size + np.arange(size))
            scores = queries @ initial(self._keys, whole_head).T / np.sqrt(size)
            if self._causal:
                scores[np.arange(n) > rows[mine, None] % n] = -np.inf
            weights = np.exp(scores - scores.max(axis=1, keepdims=True))
            weights /= weights.sum(axis=1, keepdims=True)
            outputs[mine] = weights @ initial(self._values, whole_head)
        expected: Array = outputs[row, index % size]
        return expected

    def _sample(self, seed: int) -> Array:
        """Whole rows from all along a few heads, as each head costs all of its keys and values."""
        heads, positions = uwgpu.spread(self._heads, 3, 1, seed), uwgpu.spread(self._n, 16, 1, seed)
        rows = (heads[:, None] * self._n + positions).ravel()
        index: Array = rows[:, None] * self._head_size + np.arange(self._head_size)
        return index


def _matrix_tilings(device: Capabilities, head_size: int) -> list[MatrixTiling]:
    """Four subgroups a workgroup, or one where there is less workgroup memory."""
    shape, subgroup_size = choose_shape(device, "f16")
    if subgroup_size < shape.m:
        raise uwgpu.Skip("needs a thread for each row of a matrix", "feature")
    # The threads that share a row each turn at least eight scores into weights.
    fewest_keys = max(shape.k, shape.n, 8 * subgroup_size // shape.m)
    if device.software:
        if head_size > 32:
            raise uwgpu.Skip("a software driver takes minutes to compile this; use head_size=32")
        return [MatrixTiling(2 * shape.m, shape.m, fewest_keys)]
    return [MatrixTiling(tasks * shape.m, shape.m, max(32, fewest_keys)) for tasks in (4, 1)]


@uwgpu.benchmark(
    unit="FLOP/s",
    group="ml",
    axes={
        "n": uwgpu.Count(uwgpu.Auto(32, 4096), maximum=2**17, help="the sequence's length"),
        "heads": uwgpu.Count(32, maximum=1024, grows=True),
        "head_size": uwgpu.Choice(32, 64, 128, default=128),
        "causal": uwgpu.Choice(False, True, sweep=[False, True]),
        "variant": uwgpu.Choice("plain", "matrix", help="on ordinary arithmetic, or matrix units"),
        "dtype": uwgpu.Choice("f16", "f32"),
    },
    constraint=lambda variant, dtype: variant == "plain" or dtype == "f16",
    counts="A multiply-add for each term of Q Kᵀ and of the weighted sum: 4 × head_size for each "
    "query and each key that it sees. The softmax is not counted.",
    plots=[uwgpu.Plot(title="By length", x="n", series="variant", facet="causal", log_x=True)],
    in_default_suite=False,
)
def attention(
    device: Capabilities, n: int, heads: int, head_size: int, causal: bool, variant: str, dtype: str
) -> list[Workload]:
    """softmax(Q Kᵀ / √d) V for each head, in one kernel with an online softmax."""
    limit_trips(device, n * head_size // 8)
    problem = Attention(dtype, (heads, n, head_size), causal)
    if variant == "matrix":
        tilings = _matrix_tilings(device, head_size)
        return [problem.on_matrix_units(device, tiling) for tiling in tilings]
    plain = PLAIN_TILINGS[dtype][-1:] if device.software else PLAIN_TILINGS[dtype]
    # Each thread that shares a query makes at least one 16-byte block of its output.
    blocks = head_size // (8 if dtype == "f16" else 4)
    return [problem.plain(tiling) for tiling in plain if tiling.across <= blocks]
