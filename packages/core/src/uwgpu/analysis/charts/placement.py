"""Which results a declared plot shows, and where."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from uwgpu_api_types import Plot, Result, Unit, Value

from ...results import format_outcome
from ..bounds import flop_rate
from ..text import is_number
from .figure import TIMES, Figure, Mark, quantity, read
from .series import assign_series, determines


def lay_out(
    plot: Plot, owner: str, runs: Mapping[str, Mapping[str, list[Result]]], byte_axes: set[str]
) -> Figure | None:
    """A plot of `owner`, from each run's results by benchmark. None unless x was swept."""
    own = [result for results in runs.values() for result in results.get(owner, ())]
    unit = next((result.unit for result in own if result.value), None)
    if unit is None:
        return None
    marks, absent = [], Counter[str]()
    for run, results in runs.items():
        for name in dict.fromkeys([owner, *plot.also]):
            for result in results.get(name, ()):
                if not _matches(result, plot.where):
                    continue
                if mark := _place(plot, run, result, unit):
                    marks.append(mark)
                else:
                    absent[_why_absent(plot, result, unit)] += 1
    if not _is_swept(plot, marks) or all(mark.result.benchmark != owner for mark in marks):
        return None
    x = quantity(plot.x, unit, byte_axes, plot.log_x)
    figure = Figure(plot, x, quantity(plot.y, unit, byte_axes, plot.log_y), byte_axes, marks)
    figure.landmarks = _landmarks(plot, owner, runs, unit)
    if owner not in plot.title.lower() and "benchmark" not in (plot.x, plot.series, plot.facet):
        figure.notes.append(owner)
    assign_series(figure, list(runs))
    drawn = {mark.result.benchmark for mark in marks}
    reasons = [f"{count} {why}" for why, count in absent.items()]
    reasons += [name for name in plot.also if name not in drawn]
    if reasons:
        figure.notes.append(f"Not drawn: {', '.join(reasons)}")
    return figure


def is_roofline(plot: Plot, unit: str) -> bool:
    return (plot.x, plot.y, unit) == ("intensity", "value", "FLOP/s")


def _matches(result: Result, where: Mapping[str, Value]) -> bool:
    return all(
        wanted in (result.params.get(name), read(result, name))
        for name, wanted in where.items()
        if name in result.params or name in result.resolved
    )


def _place(plot: Plot, run: str, result: Result, unit: Unit) -> Mark | None:
    if result.value is None or (result.unit != unit and plot.y in ("value", "cpu_value")):
        return None
    x, y = read(result, plot.x), read(result, plot.y)
    return None if x is None or y is None or isinstance(y, str) else Mark(result, run, x, y)


def _why_absent(plot: Plot, result: Result, unit: Unit) -> str:
    if result.value is None:
        return format_outcome(result)
    for channel in (plot.x, plot.y):
        if read(result, channel) is None:
            return f"without {TIMES.get(channel, channel)}"
    return f"in {result.unit}" if result.unit != unit else f"without a number for {plot.y}"


def _is_swept(plot: Plot, marks: Sequence[Mark]) -> bool:
    def curve(mark: Mark) -> Hashable:
        return mark.run, plot.x == "benchmark" or mark.result.benchmark

    return not determines(map(curve, marks), (mark.x for mark in marks))


def _landmarks(
    plot: Plot, owner: str, runs: Mapping[str, Mapping[str, list[Result]]], unit: Unit
) -> list[Mark]:
    """The declared landmarks; on a roofline, also every other benchmark that states its work."""
    landmarks = []
    for run, results in runs.items():
        names = list(plot.landmarks)
        if is_roofline(plot, unit):
            names += [name for name in results if name not in (owner, *plot.also, *names)]
        for name in names:
            placed = [
                mark for r in results.get(name, ()) if (mark := _landmark(plot, run, r, unit))
            ]
            if placed:
                landmarks.append(max(placed, key=lambda mark: mark.result.speed or 0))
    return landmarks


def _landmark(plot: Plot, run: str, result: Result, unit: Unit) -> Mark | None:
    """Another benchmark's result on this plot. On a roofline, its stated FLOP give its height."""
    x = read(result, plot.x)
    if not result.stats or x is None or not is_number(x):
        return None
    if is_roofline(plot, unit) and result.work and result.work.flop:
        return Mark(result, run, x, flop_rate(result))
    return _place(plot, run, result, unit)
