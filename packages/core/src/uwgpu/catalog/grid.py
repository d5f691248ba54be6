"""Finds the points of a grid that a constraint allows, without listing the grid.

On a large grid the constraint is called with stand-ins for the numbers that are not chosen yet.
Where it answers without touching one, as `a <= b and c <= d` does for a > b, its answer holds for
all their values.
"""

import inspect
import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NoReturn

from uwgpu_api_types import Value

from ..errors import UsageError, explain
from .axes import AUTO
from .definition import Benchmark

_ASKED_ONE_BY_ONE = 20_000
"""A constraint whose axes have no more combinations than this gets no stand-ins."""


class TooLarge(Exception):
    """A grid has more allowed points, or takes more calls to search, than its caller would bear."""


class _Needed(BaseException):
    """The constraint has touched an axis with no value. Its own `except Exception` lets it by."""


class _Unchosen:
    """Stands in for a number. Any use of it raises `_Needed`."""

    def __init__(self, axis: str) -> None:
        self._axis = axis

    def _refuse(self, *_: object) -> NoReturn:
        raise _Needed(self._axis)

    __getattr__ = _refuse
    __class__ = property(_refuse)  # What `isinstance` looks at.


_BINARY = "add sub mul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = "eq ne lt le gt ge bool int float index hash neg pos abs invert round str repr format"
for _name in [*_BINARY.split(), *(f"r{name}" for name in _BINARY.split()), *_OTHERS.split()]:
    setattr(_Unchosen, f"__{_name}__", _Unchosen._refuse)


class Grid:
    """Every combination of some values for each of a benchmark's axes."""

    def __init__(self, benchmark: Benchmark, values: Mapping[str, Sequence[Value]]) -> None:
        self._benchmark, self._values = benchmark, values
        constraint = benchmark.constraint
        self._constrained = list(inspect.signature(constraint).parameters) if constraint else []
        if lacking := [name for name in self._constrained if name not in values]:
            raise UsageError(f"the constraint of {benchmark.name} names no axis: {lacking[0]}")
        is_large = math.prod(len(values[name]) for name in self._constrained) > _ASKED_ONE_BY_ONE
        # Words and truth values may be tested with `is`, which a stand-in would not notice.
        self._stand_ins = {
            name: _Unchosen(name)
            for name in self._constrained
            if is_large and all(type(value) in (int, float) for value in values[name])
        }
        self._calls_left = 0

    @property
    def size(self) -> int:
        """The number of points, whether they are allowed or not."""
        return math.prod(map(len, self._values.values()))

    def allows(self, point: Mapping[str, Value]) -> bool:
        return self._ask(point) is True

    def allowed(self, most_points: int, most_calls: int) -> list[dict[str, Value]]:
        """The allowed points, in the order of the grid. Raises `TooLarge`."""
        self._calls_left = most_calls
        points: list[dict[str, Value]] = []
        for chosen in self._search({}, None):
            rest = [[chosen[n]] if n in chosen else values for n, values in self._values.items()]
            if len(points) + math.prod(map(len, rest)) > most_points:
                raise TooLarge
            points += (dict(zip(self._values, p, strict=True)) for p in itertools.product(*rest))
        places = {n: {v: at for at, v in enumerate(values)} for n, values in self._values.items()}
        points.sort(key=lambda point: [places[name][value] for name, value in point.items()])
        return list(filter(self.allows, points))

    def draw(self, rng: random.Random, most_calls: int) -> dict[str, Value] | None:
        """An allowed point at random, if one is found within about this many calls."""
        self._calls_left = most_calls
        try:
            chosen = next(self._search({}, rng), None)
        except TooLarge:
            return None
        if chosen is None:
            return None
        point = {name: rng.choice(values) for name, values in self._values.items()} | chosen
        return point if self.allows(point) else None

    def _search(
        self, chosen: dict[str, Value], rng: random.Random | None
    ) -> Iterator[dict[str, Value]]:
        """Each way to add values to `chosen` that makes the constraint true, whatever the rest."""
        self._calls_left -= 1
        if self._calls_left < 0:
            raise TooLarge
        answer = self._ask(chosen)
        if answer is True:
            yield chosen
        elif answer is not False:
            values = self._values[answer]
            for value in rng.sample(values, len(values)) if rng else values:
                yield from self._search(chosen | {answer: value}, rng)

    def _ask(self, chosen: Mapping[str, Value]) -> bool | str:
        """The constraint's answer, or the name of an axis that it needs a value for."""
        benchmark, arguments, unchosen = self._benchmark, {}, None
        if benchmark.constraint is None:
            return True
        for name in self._constrained:
            if name not in chosen:
                if name not in self._stand_ins:
                    return name
                arguments[name], unchosen = self._stand_ins[name], name
            elif chosen[name] == AUTO and benchmark.axes[name].auto:
                return True  # A size that is still to be chosen cannot break it.
            else:
                arguments[name] = benchmark.axes[name].argument(chosen[name])
        try:
            return bool(benchmark.constraint(**arguments))
        except _Needed as needed:
            return str(needed.args[0])
        except Exception as error:
            if unchosen:
                return unchosen  # A stand-in may be the cause.
            failure = f"the constraint of {benchmark.name} failed: {explain(error)}"
            raise UsageError(failure) from None
