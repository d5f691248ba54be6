"""The few figures that say most about a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from uwgpu_api_types import Result, Run

from ..catalog import registry
from ..catalog.declarations import Group, HeadlineFigure
from ..results import describe_point, format_outcome
from .text import by_benchmark, caveats, one_line, other_cache_figure

ENOUGH_HEADLINES = 8
"""A run with fewer declared figures is filled up to this many from its other benchmarks."""


@dataclass(frozen=True)
class Headline:
    """One figure at the top of a report, and the result that it comes from."""

    name: str
    result: Result
    source: str
    """The benchmark, unless that is the name, its axes and its caveats: `matmul n=4096 (quick)`."""

    @property
    def text(self) -> str:
        """The rate, labelled if it is unverified."""
        return format_outcome(self.result)


def headline_benchmarks() -> list[str]:
    """The benchmarks by which devices are compared: the first of each headline figure."""
    return [figure.benchmarks[0] for figure in registry.declared(HeadlineFigure)]


def headlines(run: Run) -> list[Headline]:
    """The declared figures that the run measured, and then its other benchmarks."""
    rated = by_benchmark(result for result in run.results if result.value)
    chosen = []
    for figure in registry.declared(HeadlineFigure):
        results = [result for name in figure.benchmarks for result in rated.pop(name, ())]
        if results:
            chosen.append(_headline(run, figure.name, results))
    left_out = {group.name for group in registry.declared(Group) if not group.in_headlines}
    for name, results in rated.items():
        info = run.benchmarks.get(name)
        if len(chosen) < ENOUGH_HEADLINES and not (info and info.group in left_out):
            chosen.append(_headline(run, name, results))
    return chosen


def _merit(result: Result) -> tuple[bool, float, float]:
    """Verified results come first. Then bandwidths on the most bytes, as fewer measure a cache."""
    moved = result.amount if result.unit == "B/s" else 0
    return result.status == "ok", moved or 0, result.speed or 0


def _headline(run: Run, name: str, results: Sequence[Result]) -> Headline:
    best = max(results, key=_merit)
    sizes = {axis: value for axis, value in best.resolved.items() if axis in best.params}
    words = [describe_point(run, best.model_copy(update={"resolved": sizes}))]
    if best.benchmark != name:
        words.insert(0, best.benchmark)
    if remarks := "; ".join(filter(None, [", ".join(caveats(best)), other_cache_figure(best)])):
        words.append(f"({remarks})")
    return Headline(name, best, one_line(" ".join(words).strip()))
