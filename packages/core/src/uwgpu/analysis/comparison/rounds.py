"""The comparison of two versions that were measured in turns, so that drift hit both."""

from collections.abc import Hashable, Sequence

from uwgpu_api_types import Result, Run

from .gate import is_broken
from .pairs import PairingKey, is_cold, with_samples
from .ranges import Ratio, ratio, ratio_of_rounds, unit_times
from .runs import Comparison, compare_by


def compare_rounds(
    rounds: Sequence[tuple[Run, Run]], *, fail_over: float, key: PairingKey | None = None
) -> Comparison:
    """As `compare`, for rounds that each hold a base run and a new one, measured back to back.

    A later round may repeat only some of the points. A point's samples are pooled, and a failure
    in any round counts. Its range is that of the pooled samples, or that of the rounds' own
    ratios once that is narrower. A point that counts more work for the same settings is judged
    by its time.
    """
    base, new = _Side([base for base, _ in rounds]), _Side([new for _, new in rounds])

    def measure(was: Result, now: Result) -> Ratio:
        before, after = base.best_times(was), new.best_times(now)
        pooled = ratio(was, now)
        by_round = ratio_of_rounds([before[n] / after[n] for n in before if n in after])
        narrower = by_round if by_round and by_round.width < pooled.width else pooled
        inflation = _inflation(was, now)
        return Ratio(*(factor / inflation for factor in narrower))

    return compare_by(measure, base.pooled(), new.pooled(), fail_over, key)


def _inflation(was: Result, now: Result) -> float:
    """By how much a rate has risen only because the same point now states a larger `amount`.

    A kernel that takes a second pass, and counts the bytes of both, is no faster for that.
    """
    assert was.amount and now.amount
    return max(now.amount / was.amount, 1) if was.settings == now.settings else 1


class _Side:
    """One version's results from all rounds, by their point."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        self._points: dict[Hashable, list[tuple[int, Result]]] = {}
        for number, run in enumerate(runs):
            for result in run.results:
                self._points.setdefault(result.key, []).append((number, result))

    def best_times(self, pooled: Result) -> dict[int, float]:
        """For each round that measured this figure, its best time for a unit of work."""
        return {
            number: unit_times(result)[0]
            for number, result in self._points[pooled.key]
            if is_cold(result) == is_cold(pooled)
        }

    def pooled(self) -> Run:
        """One run, with one result for each point."""
        results = [pool([result for _, result in point]) for point in self._points.values()]
        complete = all(run.complete for run in self._runs)
        return self._runs[0].model_copy(update={"results": results, "complete": complete})


def pool(results: Sequence[Result]) -> Result:
    """The worst failure among one point's results, or else one result with all their samples."""
    if failed := [result for result in results if not result.value]:
        return max(failed, key=is_broken)
    first = results[0]
    assert first.amount
    samples = [
        time * first.amount
        for result in results
        if is_cold(result) == is_cold(first)
        for time in unit_times(result)
    ]
    return with_samples(first, samples)
