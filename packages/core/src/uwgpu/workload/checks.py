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
from .resources import BufferRange, Resource
from .textures import TextureView
from .tolerance import Tolerance

Target: TypeAlias = Resource | BufferRange | TextureView | Array | Generated
"""A resource or a part of one, or the array or generated data that was bound in its place."""


def as_values(given: Mapping[str, Any], field: str = "resolved") -> dict[str, Value]:
    """What a workload chose or a check observed, as that field of a result can hold it."""
    plain = {key: v.item() if isinstance(v, np.generic) else v for key, v in given.items()}
    try:
        return Result(benchmark="b", status="skipped", unit="s", resolved=plain).resolved
    except ValidationError as error:
        key = first_problem(error)[0].split(".")[1:2]
        raise WorkloadError(f"{'.'.join([field, *key])} must be a number or short text") from None


class Initial(Protocol):
    """What the buffers held before the iteration that is being checked."""

    def __call__(self, target: Target, index: Array | None = None) -> Array:
        """The elements at flat indices, or all of them in their shape. Floats come as f64."""

    def key(self, target: Target) -> int:
        """The key that a generated buffer's contents were made with."""


def spread(count: int, slices: int = 256, width: int = 64, seed: int = 0) -> Array:
    """Sorted indices: `slices` runs of `width`, spread over `range(count)`, with both ends.

    The runs start at irregular places that move with the seed, so that no periodic gap in an
    output can miss them.
    """
    if count <= slices * width:
        return np.arange(count, dtype=np.int64)
    edges = np.arange(slices + 1, dtype=np.int64) * count // slices
    key = int(scramble(np.array([seed]), count % 2**32)[0])
    starts = edges[:-1] + scramble(edges[:-1], key) % (np.diff(edges) - width + 1)
    starts[0], starts[-1] = 0, count - width
    index: Array = (starts[:, None] + np.arange(width)).ravel()
    return index


@dataclass(frozen=True, eq=False)
class Expect:
    """After one iteration, `target` holds `expected`.

    `expected` is an array, or a function of the initial contents and the flat indices to
    compare: `lambda initial, i: 2 * initial(x, i)`. A function may be asked for any sorted
    indices, a part at a time. Everything is compared unless that is costly; then it is a sample,
    and the places that the GPU finds suspect.

    An element passes when `|actual - expected| <= atol + rtol * |expected|`. Integers must be
    equal. For floats `rtol` defaults to 1e-5 (f16: 4e-3, f64: 1e-12) and `atol` to `rtol` times
    the typical expected magnitude; `rtol=0` asks for equality. NaN never passes.
    """

    target: Target
    expected: ArrayLike | Callable[[Initial, Array], ArrayLike]
    _: KW_ONLY
    rtol: float | None = None
    atol: float | None = None
    at: ArrayLike | range | None = None
    """The only flat indices that have a defined value, for a kernel that leaves gaps on purpose."""
    sample: Callable[[int], Array] | None = None
    """For a costly function: from a seed to the indices worth comparing, such as
    `functools.partial(spread, count, 16, 2)`."""

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.rtol, self.atol)


class Check:
    """Any test of whole buffers: `function(initial, *arrays)`, with one array for each target.

    It fails by returning False or by raising `AssertionError`, as `numpy.testing` does. A dict
    that it returns joins the result's `observed`, and fails too if it holds False.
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
            observed = as_values(verdict, "observed")
            if failed := [name for name, value in observed.items() if value is False]:
                raise Mismatch(f"the check function returned False for {', '.join(failed)}")
            return observed
        if verdict is None:
            return {}
        if np.asarray(verdict).dtype != bool or not np.size(verdict):
            raise WorkloadError(
                f"a check function judges: it returns True or False, not {type(verdict).__name__}"
            )
        if not np.all(verdict):
            raise Mismatch("the check function returned False")
        return {}
