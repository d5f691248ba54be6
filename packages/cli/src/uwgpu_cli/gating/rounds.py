"""Measures the two sides in turns, until each pair has a clear verdict or the time is up."""

import dataclasses
import math
import time
from collections.abc import Hashable, Iterable, Sequence

from uwgpu import Result, Results, Run
from uwgpu.analysis import Comparison, Pair, compare_rounds
from uwgpu.analysis.comparison.gate import lowest_ratio
from uwgpu.catalog.selection import Point
from uwgpu.hosts.protocol import OnPrint

from .problems import Problems, identity
from .sides import Side

_SAMPLES_A_ROUND = 3
_FEWEST_ROUNDS = 2
"""Each side goes first once."""
_ROUNDS_TO_FAIL = 8
"""A slowdown must last this many rounds, time allowing: a passing disturbance is no regression."""
_ROUNDS_OF_A_SUSPECT = 12
"""A pair that looks too slow gets this many rounds to show it, whatever the budget. It is the
fewest of which one can be disturbed and still not hide the slowdown."""
_MOST_ROUNDS = 100


def measure_in_turns(
    base: Side, new: Side, given: Iterable[str], fail_over: float, budget: float, say: OnPrint
) -> Comparison:
    """`given` names the axes that the user set.

    `budget` is the seconds that further rounds may take, for each pair that needs them.
    """
    problems = Problems(base.points, new.points, given)
    # The baseline goes first, as it chooses the sizes.
    old = _Turns(base, base.points)
    first_base = old.first_round() if base.points else None
    current = _Turns(
        new, problems.at_sizes_of(first_base.results if first_base else [], new.points)
    )
    first_new = current.first_round()
    rounds: list[tuple[Run, Run]] = [
        (first_base or Results(platform=first_new.platform, results=[]), first_new)
    ]

    deadline = math.inf
    while True:
        comparison = compare_rounds(rounds, fail_over=fail_over, key=problems.key)
        pairs = _to_repeat(comparison, len(rounds))
        if pairs and len(rounds) == _FEWEST_ROUNDS:
            seconds = budget * len(pairs)
            deadline = time.monotonic() + seconds
            say(f"{len(pairs)} of the results get more rounds, for up to {seconds:g} s.")
        if time.monotonic() >= deadline:
            pairs = _suspects(comparison) if len(rounds) < _ROUNDS_OF_A_SUSPECT else []
        if not pairs or len(rounds) == _MOST_ROUNDS:
            return comparison
        old_results, new_results = [pair.base for pair in pairs], [pair.new for pair in pairs]
        if len(rounds) % 2:
            new_run = current.repeat(new_results)
            base_run = old.repeat(old_results)
        else:
            base_run = old.repeat(old_results)
            new_run = current.repeat(new_results)
        rounds.append((base_run, new_run))


def _to_repeat(comparison: Comparison, rounds: int) -> list[Pair]:
    """The pairs that need another round, after this many."""
    rated = [pair for pair in comparison.pairs if pair.ratio]
    if rounds < _FEWEST_ROUNDS:
        return rated
    doubted = {pair.base.key for pair in comparison.undecided}
    if rounds < _ROUNDS_TO_FAIL:
        doubted.update(failure.result.key for failure in comparison.failures if failure.result)
    return [pair for pair in rated if pair.verdict == "unclear" or pair.base.key in doubted]


def _suspects(comparison: Comparison) -> list[Pair]:
    """The pairs whose best figure would fail, and whose range is still too wide to."""
    assert comparison.fail_over is not None
    limit = lowest_ratio(comparison.fail_over)
    return [pair for pair in comparison.undecided if pair.ratio and pair.ratio.best < limit]


class _Turns:
    """One side's rounds. After the first, a point keeps the sizes and the candidate it chose."""

    def __init__(self, side: Side, points: Sequence[Point]) -> None:
        self._side = side
        self._points: dict[Hashable, Point] = {
            identity(point): dataclasses.replace(point, samples=_SAMPLES_A_ROUND, value_only=True)
            for point in points
        }

    def first_round(self) -> Results:
        run = self._side.measure(list(self._points.values()))
        for result in run.results:
            point = self._points[result.key]
            self._points[result.key] = dataclasses.replace(point, pinned=result.resolved)
        return run

    def repeat(self, results: Iterable[Result]) -> Results:
        return self._side.measure([self._points[result.key] for result in results])
