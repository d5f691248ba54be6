"""Checks of what one iteration produced."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from uwgpu_api_types import Result, Value, first_problem

from ..errors import Mismatch, WorkloadError
from .generated import Array, Generated, scramble
from .resources import Resource

Target: TypeAlias = Resource | Array | Generated
"""A resource, or the array or generated data that was bound in its place."""

WHOLE = 1 << 16
"""Outputs of up to this many elements are compared whole."""

_RTOL = {2: 4e-3, 4: 1e-5, 8: 1e-12}


def as_values(given: Mapping[str, Any]) -> dict[str, Value]:
    """What a workload or a check reports for `resolved`, as a result can hold it."""
    plain = {key: v.item() if isinstance(v, np.generic) else v for key, v in given.items()}
    try:
        return Result(benchmark="b", status="skipped", unit="s", resolved=plain).resolved
    except ValidationError as error:
        field = first_problem(error)[0].split(".")[:2]
        raise WorkloadError(f"{'.'.join(field)} must be a number or short text") from None


class Initial(Protocol):
    """What the buffers held before the iteration that is being checked."""

    def __call__(self, target: Target, index: Array | None = None) -> Array:
        """The elements at flat indices, or all of them in their shape. Floats come as f64."""

    def key(self, target: Target) -> int:
        """The key that a generated buffer's contents were made with."""


def spread(count: int, slices: int = 64, width: int = 256) -> Array:
    """Sorted indices: runs of `width` spread over `range(count)`, with both ends.

    The runs start at irregular places, so that no periodic gap in an output can miss them.
    """
    if count <= slices * width:
        return np.arange(count, dtype=np.int64)
    edges = np.arange(slices + 1, dtype=np.int64) * count // slices
    starts = edges[:-1] + scramble(edges[:-1], count % 2**32) % (np.diff(edges) - width + 1)
    starts[0], starts[-1] = 0, count - width
    index: Array = (starts[:, None] + np.arange(width)).ravel()
    return index


@dataclass(frozen=True, eq=False)
class Expect:
    """After one iteration, `target` holds `expected`.

    `expected` is an array, which is compared whole, or a function of the initial contents and
    the flat indices to compare: `lambda initial, i: 2 * initial(x, i)`. The indices are all of
    them for a small target, otherwise slices over its whole range, or those of `at`.

    An element passes when `|actual - expected| <= atol + rtol * |expected|`. Integers must be
    equal. For floats `rtol` defaults to 1e-5 (f16: 4e-3, f64: 1e-12) and `atol` to `rtol` times
    the median expected magnitude; `rtol=0` asks for equality. NaN never passes.
    """

    target: Target
    expected: ArrayLike | Callable[[Initial, Array], ArrayLike]
    _: KW_ONLY
    rtol: float | None = None
    atol: float | None = None
    at: Array | None = None

    def indices(self, count: int) -> Array | None:
        """The sorted flat indices to compare; None for all."""
        if self.at is not None:
            index = np.unique(np.asarray(self.at, np.int64))
            if not index.size or index[0] < 0 or index[-1] >= count:
                raise WorkloadError(f"`at` must hold indices from 0 to {count - 1}")
            return index
        return spread(count) if callable(self.expected) and count > WHOLE else None

    def reference(self, initial: Initial, index: Array | None, count: int) -> Array:
        """The expected elements at `index`."""
        if callable(self.expected):
            asked = np.arange(count, dtype=np.int64) if index is None else index
            values, size, index = np.asarray(self.expected(initial, asked)), asked.size, None
        else:
            values, size = np.asarray(self.expected), count
        if values.ndim and values.size != size:
            raise WorkloadError(f"the check gave {values.size} expected values for {size} elements")
        values = np.broadcast_to(values.ravel(), size)
        return values if index is None else values[index]

    def judge(self, actual: Array, expected: Array, index: Array | None, where: Resource) -> None:
        """Raises `Mismatch` at the first element that is off."""
        rtol = self.rtol
        if rtol is None:
            rtol = _RTOL[actual.dtype.itemsize] if actual.dtype.kind == "f" else 0
        with np.errstate(invalid="ignore"):
            good = actual == expected
            if (rtol or self.atol) and not good.all():
                size = np.abs(expected, dtype=np.float64)
                size[~np.isfinite(size)] = 0
                atol = rtol * float(np.median(size)) if self.atol is None else self.atol
                error = np.abs(np.subtract(actual, expected, dtype=np.float64))
                good |= error <= atol + rtol * size
        if good.all():
            return
        first = int(np.argmin(good))
        flat = place = first if index is None else int(index[first])
        coordinates: list[int] = []
        for side in reversed(where.shape):
            place, within = divmod(place, side)
            coordinates.insert(0, within)
        position = f" {coordinates}" if len(coordinates) > 1 else ""
        unwritten = where.role == "output" and set(actual[first].tobytes()) == {0xFF}
        raise Mismatch(
            f"index {flat}{position}: expected {expected[first]!s}, got {actual[first]!s}"
            f"{' (never written)' if unwritten else ''}; "
            f"{good.size - np.count_nonzero(good)} of {good.size} checked values differ"
        )


class Check:
    """Any test of whole buffers: `function(initial, *arrays)`, with one array for each target.

    It fails by returning False or by raising `AssertionError`, as `numpy.testing` does. A dict
    that it returns joins the result's `resolved`.
    """

    def __init__(self, function: Callable[..., Any], *targets: Target) -> None:
        if not targets:
            raise WorkloadError("Check needs the buffers that its function is to see")
        self.function, self.targets = function, targets

    def judge(self, initial: Initial, arrays: Sequence[Array]) -> Mapping[str, Value]:
        try:
            verdict = self.function(initial, *arrays)
        except AssertionError as error:
            raise Mismatch(" ".join(str(error).split()) or "an assertion failed") from None
        if isinstance(verdict, Mapping):
            return as_values(verdict)
        if verdict is None:
            return {}
        if np.asarray(verdict).dtype != bool or not np.size(verdict):
            raise WorkloadError(
                f"a check function judges: it returns True or False, not {type(verdict).__name__}"
            )
        if not np.all(verdict):
            raise Mismatch("the check function returned False")
        return {}
