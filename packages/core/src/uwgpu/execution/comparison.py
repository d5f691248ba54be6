"""Compares a resource with an `Expect`: whole where that is cheap, and otherwise in part."""

import math
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..errors import Mismatch, WorkloadError
from ..workload.checks import Expect, spread
from ..workload.generated import Array
from ..workload.resources import Part
from ..workload.textures import MipLevel
from ..workload.tolerance import skipped_updates
from . import inspection
from .contents import Contents
from .loaded import LoadedProgram
from .reading import Index, as_array, pick

_ALWAYS_WHOLE = 2**16
"""A function is asked for this many elements in one call, whatever they cost."""
_MOST_WHOLE = 2**22
_WHOLE_SECONDS = 2.0
"""By default, up to `_MOST_WHOLE` elements are all compared if the function needs no longer."""
_PART = 2**18
"""Elements that are read and compared at a time. NumPy is quickest on arrays that fit a cache."""
_PART_SECONDS = 0.05
"""A part that takes longer is not made larger, which bounds what a function can allocate."""
_MOST_SUSPECTS = 1024
_MOST_TILES = 4
"""Of the tiles whose digests changed, this many are compared whole."""


@dataclass(frozen=True)
class _Portion:
    index: Index
    expected: Array
    seconds: float
    """What the expected values took to work out."""


class Comparison:
    """One `Expect` under one seed. It keeps the expected values that every judgement needs."""

    def __init__(self, check: Expect, target: Part, initial: Contents) -> None:
        self._check, self.target, self._initial = check, target, initial
        self.resource = target.resource
        # Here indices count from the target's start, which may be within its resource.
        self._start, self._count = target.places.start, len(target.places)
        self._places = _places(check, self._count)
        self._array = None if callable(check.expected) else self._flat(check.expected)
        sample = self._evaluate(self._sample())
        self._survey, self._first_size = sample.expected, len(sample.index)
        self._parts = self._all_parts_if_cheap(sample) or [sample]
        self._whole = sum(len(part.index) for part in self._parts) == len(self._places)
        self.compared = 0
        """The most elements that one judgement has compared."""

    @property
    def is_exact(self) -> bool:
        """Whether the resource can be right in only one way, bit for bit."""
        covers_it = self._check.at is None and self._count == self.resource.count
        return covers_it and self._check.tolerance.is_exact(self.resource.dtype)

    async def judge(self, loaded: LoadedProgram, changed_tiles: Array) -> None:
        """Raises `Mismatch` if an element is off.

        Where not everything is compared, the sample is joined by the GPU's suspects, and by some
        of the tiles that have changed since the output last passed.
        """
        parts = list(self._parts)
        if not self._whole:
            parts += map(self._evaluate, await self._doubtful(loaded, changed_tiles))
        async for _ in self._compare(loaded, parts):
            pass

    def judge_everything(self, loaded: LoadedProgram, seconds: float) -> AsyncIterator[None]:
        """Compares every element, or what this time allows. Yields after each part."""
        return self._compare(loaded, self._parts if self._whole else self._parts_within(seconds))

    def _parts_within(self, seconds: float) -> Iterator[_Portion]:
        deadline = time.perf_counter() + seconds
        for part in self._every_part():
            yield part
            if time.perf_counter() > deadline:
                break

    async def _doubtful(self, loaded: LoadedProgram, changed_tiles: Array) -> list[Array]:
        """The places that deserve a look beyond the sample, in portions of the sample's size."""
        places = [np.zeros(0, np.int64)]
        if self.resource in loaded.program.written:
            most = min(self._first_size, _MOST_SUSPECTS)
            span = self.target.places[self._places[0] : self._places[-1] + 1]
            places.append(
                await inspection.suspects(loaded, self.target._replace(places=span), most)
            )
        # Where a racy sum changes most tiles, a few of them would say no more than the sample.
        if 2 * len(changed_tiles) <= inspection.tile_count(self.resource) or self.is_exact:
            tiles = changed_tiles[:_MOST_TILES].tolist()
            places += [as_array(inspection.elements_of_tile(self.resource, t)) for t in tiles]
        index = np.concatenate(places) - self._start
        index = index[_among(index, self._places)]
        if not index.size:
            return []
        new = np.setdiff1d(index, as_array(self._parts[0].index))
        return [new[at : at + self._first_size] for at in range(0, len(new), self._first_size)]

    async def _compare(
        self, loaded: LoadedProgram, parts: Iterable[_Portion]
    ) -> AsyncIterator[None]:
        compared = wrong = 0
        first: Mismatch | None = None
        for part in parts:
            actual = await loaded.read(self.resource, _moved(part.index, self._start))
            good = self._check.tolerance.passes(actual, part.expected, self._survey)
            if self._may_excuse_a_skipped_update:
                good &= ~skipped_updates(actual, part.expected, self._before(part.index))
            compared += good.size
            wrong += good.size - int(np.count_nonzero(good))
            if wrong and not first:
                at = int(np.argmin(good))
                first = self._mismatch(int(part.index[at]), part.expected[at], actual[at], loaded)
            yield
        self.compared = max(self.compared, compared)
        if first:
            raise Mismatch(
                f"{first}; {wrong:,} of {compared:,} checked values differ", first.reason
            )

    @property
    def _may_excuse_a_skipped_update(self) -> bool:
        by_default = self._check.rtol is None and self._check.atol is None
        is_state = self.resource.role == "state" and self.resource.data is not None
        return by_default and is_state and not self._check.tolerance.is_exact(self.resource.dtype)

    def _before(self, index: Index) -> Array:
        return self._initial(self._check.target, as_array(index))

    def _mismatch(
        self, flat: int, expected: np.generic, actual: np.generic, loaded: LoadedProgram
    ) -> Mismatch:
        coordinates: list[int] = []
        rest = flat
        for side in reversed(self.target.shape):
            rest, within = divmod(rest, side)
            coordinates.insert(0, within)
        position = f" {coordinates}" if len(coordinates) > 1 else ""
        text = f"index {flat}{position}: expected {expected!s}, got {actual!s}"
        if self._expects_fractions_of_integers:
            one = np.iinfo(self.resource.dtype).max
            return Mismatch(f"{text} (texels are checked as they lie in memory: 1.0 is {one})")
        if self.resource.role == "output" and set(actual.tobytes()) == {loaded.poison}:
            return Mismatch(f"{text} (never written)", "unwritten")
        return Mismatch(text)

    @property
    def _expects_fractions_of_integers(self) -> bool:
        """Whether the check gives a normalised texture's values as a shader sees them."""
        resource, expected = self.resource, self._survey
        if not (isinstance(resource, MipLevel) and "norm" in resource.texture.format):
            return False
        is_fractions = expected.dtype.kind == "f" and 0 < np.abs(expected).max() <= 1
        return bool(is_fractions) and resource.dtype.itemsize <= 2

    def _sample(self) -> Index:
        """Places from all over the resource, which move with the seed."""
        check, places, seed = self._check, self._places, self._initial.seed
        if check.sample:
            index = _checked_indices(check.sample(seed), self._count, "sample")
            if check.at is not None and not _among(index, places).all():
                raise WorkloadError("`sample` must give indices that are among those of `at`")
            return index
        if len(places) <= _ALWAYS_WHOLE:
            return places
        chosen = spread(len(places), seed=seed)
        return places.start + places.step * chosen if isinstance(places, range) else places[chosen]

    def _all_parts_if_cheap(self, sample: _Portion) -> list[_Portion] | None:
        count = len(self._places)
        if len(sample.index) == count or self._check.sample:
            return None
        if self._array is not None:
            return [self._evaluate(self._places[at : at + _PART]) for at in range(0, count, _PART)]
        if count > _MOST_WHOLE or sample.seconds > _WHOLE_SECONDS / 4:
            return None
        parts: list[_Portion] = []
        done, cheapest = 0, sample.seconds / len(sample.index)
        for part in self._every_part():
            parts.append(part)
            done += len(part.index)
            # A function that works everything out and then picks costs the same for any part.
            # The first two parts are larger than the sample, to let that show.
            each = part.seconds / len(part.index)
            falling, cheapest = each < cheapest / 2, min(cheapest, each)
            if cheapest * (count - done) > _WHOLE_SECONDS and not falling:
                return None
        return parts

    def _every_part(self) -> Iterator[_Portion]:
        """All the places in order, in parts that grow for as long as that is safe or a gain."""
        start, size = 0, 4 * self._first_size
        previous_cost = math.inf
        while start < len(self._places):
            part = self._evaluate(self._places[start : start + size])
            yield part
            start += size
            cost = part.seconds / size
            if part.seconds < _PART_SECONDS:
                size = max(size, min(4 * size, _PART))
            elif cost < previous_cost / 2:
                size = min(4 * size, _MOST_WHOLE)
            previous_cost = cost

    def _evaluate(self, index: Index) -> _Portion:
        if self._array is not None:
            return _Portion(index, pick(self._array, index), 0)
        assert callable(self._check.expected)
        start = time.perf_counter()
        asked = as_array(index) if isinstance(index, range) else index.copy()  # It may change them.
        expected = self._flat(self._check.expected(self._initial, asked), len(index))
        return _Portion(index, expected, time.perf_counter() - start)

    def _flat(self, given: object, size: int | None = None) -> Array:
        """Expected values as a flat array of this size, or the resource's. One stands for all."""
        size, dtype = size or self._count, self.resource.dtype
        as_structs = dtype.names and not isinstance(given, np.ndarray | np.generic)
        values = np.asarray(given, dtype if as_structs else None)
        if values.ndim and values.size != size:
            raise WorkloadError(f"the check gave {values.size} expected values for {size} elements")
        return np.broadcast_to(values.ravel(), size)


def _moved(index: Index, by: int) -> Index:
    if isinstance(index, range):
        return range(index.start + by, index.stop + by, index.step)
    return index + by


def _places(check: Expect, count: int) -> Index:
    """The flat indices that have an expected value."""
    if check.at is None:
        return range(count)
    if isinstance(check.at, range) and check.at.step > 0 and check.at:
        _checked_indices([check.at[0], check.at[-1]], count, "at")
        return check.at
    return _checked_indices(check.at, count, "at")


def _checked_indices(given: object, count: int, name: str) -> Array:
    if isinstance(given, tuple) and len(given) > 1 and np.ndim(given[0]):
        raise WorkloadError(
            f"`{name}` takes flat indices, not an array for each axis: use np.ravel_multi_index"
        )
    index = np.ravel(np.asarray(given))
    if not np.all(index[1:] > index[:-1]):  # Most are in order already, and `unique` is slow.
        index = np.unique(index)
    if not index.size or index.dtype.kind not in "iu" or index[0] < 0 or index[-1] >= count:
        raise WorkloadError(f"`{name}` must give whole indices from 0 to {count - 1}")
    return index.astype(np.int64)


def _among(index: Array, places: Index) -> Array:
    """For each index, whether it is one of the places."""
    if isinstance(places, range):
        within = (index >= places.start) & (index < places.stop)
        return np.asarray(within & ((index - places.start) % places.step == 0))
    return np.asarray(places[np.searchsorted(places[:-1], index)] == index)
