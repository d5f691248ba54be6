"""Where the chains start, and where one trip must leave them."""

import functools
import itertools

import numpy as np

from uwgpu import Array, scramble
from uwgpu.workload.generated import as_dtype

from .row import Row

CLASSES = 61
"""Thread t starts from set t % 61 of the seeds: a prime, so no subgroup holds uniform values."""


@functools.lru_cache(maxsize=64)
def seeds(row: Row, chains: int) -> Array:
    """By class, chain and lane. A chain's seeds do not depend on how many chains there are."""
    index = np.arange(chains * CLASSES * row.lanes).reshape(chains, CLASSES, row.lanes)
    picks = scramble(index.swapaxes(0, 1), 0x51ED270B).astype(np.int64) % row.seeds.choices
    return (row.seeds.first + row.seeds.spacing * picks).astype(as_dtype(row.scalar))


def after_a_trip(row: Row, chains: int, bias: int = 0) -> Array:
    """Each chain's `x`. With a bias of 1 or -1, every step errs as far that way as WGSL allows.

    The inexact steps are all increasing functions, so these two runs enclose every correct one.
    """
    start = seeds(row, chains)
    state = dict.fromkeys("xy", start.astype(np.float64) if row.is_float else start)
    for step in itertools.islice(itertools.cycle(row.steps), row.unroll):
        value = step.numpy(state["x"], state["y"])
        if bias:
            rounding = float(np.finfo(start.dtype).eps) * abs(value)
            value = value + bias * (rounding + row.accuracy * abs(value - state[step.target]))
        state[step.target] = value
    return state["x"]


@functools.lru_cache(maxsize=64)
def expected(row: Row, chains: int) -> tuple[Array, float]:
    """The values after a trip, and their relative tolerance."""
    values = after_a_trip(row, chains)
    if not row.accuracy:
        return values, 0
    errors = [abs(after_a_trip(row, chains, bias) / values - 1).max() for bias in (-1, 1)]
    return values, float(max(errors))
