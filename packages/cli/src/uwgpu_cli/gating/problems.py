"""Gives both sides of a gate the same problems, and leaves each its own way of solving them.

A problem is stated by the sizes, which are the `Auto` and `grows=True` axes, and by the values
that the user gave. Every other axis keeps its side's default, so a changed default is measured.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress

from uwgpu import Result, UsageError
from uwgpu.catalog.axes import AUTO, fold_name
from uwgpu.catalog.selection import Point
from uwgpu_api_types import Value


class Problems:
    """Knows, for each benchmark that both sides have, which axes state its problem."""

    def __init__(self, base: Sequence[Point], new: Sequence[Point], given: Iterable[str]) -> None:
        given_names = {fold_name(name) for name in given}
        old_axes = {point.benchmark.name: point.benchmark.axes for point in base}
        self._sizes: defaultdict[str, list[str]] = defaultdict(list)
        self._given: defaultdict[str, list[str]] = defaultdict(list)
        for benchmark in dict.fromkeys(point.benchmark for point in new):
            for name, old_axis in old_axes.get(benchmark.name, {}).items():
                if name not in benchmark.axes:
                    continue
                if old_axis.start or benchmark.axes[name].start:
                    self._sizes[benchmark.name].append(name)
                elif fold_name(name) in given_names:
                    self._given[benchmark.name].append(name)

    def key(self, result: Result) -> Hashable:
        """Equal for a base result and a new one that solve the same problem."""
        names = [*self._sizes[result.benchmark], *self._given[result.benchmark]]
        return _pick(result.settings, names)

    def at_sizes_of(self, baseline: Sequence[Result], points: Sequence[Point]) -> list[Point]:
        """The new side's points, each at the sizes that the baseline was measured at."""
        by_choices: defaultdict[Hashable, list[Result]] = defaultdict(list)
        by_given: defaultdict[Hashable, list[Result]] = defaultdict(list)
        for result in baseline:
            by_choices[self._choices(result.benchmark, result.params)].append(result)
            by_given[self._given_values(result.benchmark, result.params)].append(result)
        resized: dict[Hashable, Point] = {}
        seen = set()
        for point in points:
            name = point.benchmark.name
            choices = self._choices(name, point.params)
            models = by_choices[choices] or by_given[self._given_values(name, point.params)]
            if not (models and self._sizes[name]):
                resized[identity(point)] = point
            elif choices not in seen:
                seen.add(choices)
                for model in models:
                    copy = _resized(point, model, self._sizes[name])
                    resized.setdefault(identity(copy), copy)
        return list(resized.values())

    def _choices(self, benchmark: str, params: Mapping[str, Value]) -> Hashable:
        """All of a point but its sizes."""
        return benchmark, _pick(params, sorted(params.keys() - self._sizes[benchmark]))

    def _given_values(self, benchmark: str, params: Mapping[str, Value]) -> Hashable:
        return benchmark, _pick(params, self._given[benchmark])


def identity(point: Point) -> Hashable:
    """The `key` that the point's result will have."""
    return point.benchmark.name, point.benchmark.version, tuple(sorted(point.params.items()))


def _pick(values: Mapping[str, Value], names: Iterable[str]) -> Hashable:
    return tuple((name, values[name]) for name in names)


def _resized(point: Point, model: Result, sizes: Collection[str]) -> Point:
    params, pinned = dict(point.params), {}
    for name in sizes:
        axis, size = point.benchmark.axes[name], model.settings[name]
        if size == AUTO:  # The baseline failed before it had chosen one.
            continue
        # A size that the axis no longer takes finds no pair, which the comparison reports.
        with suppress(UsageError):
            if axis.auto and model.params[name] == AUTO:
                pinned[name], params[name] = axis.parse(size), AUTO
            else:
                params[name] = axis.parse(size)
    return dataclasses.replace(point, params=params, pinned=pinned)
