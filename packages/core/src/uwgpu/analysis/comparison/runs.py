"""The comparison of two runs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

from uwgpu_api_types import Result, Run

from .differences import definition_differences, platform_differences, result_differences
from .gate import Failure, check_gate, find_failures, lowest_ratio
from .pairs import Pair, PairingKey, is_cold, match, with_like_figures
from .ranges import Ratio, Verdict, ratio

TOLERANCE = 2.0
"""Percent within which two results count as the same."""


@dataclass(frozen=True)
class Comparison:
    """Two runs, result by result."""

    base: Run
    new: Run
    fail_over: float | None
    pairs: Sequence[Pair]
    only_base: Sequence[Result]
    only_new: Sequence[Result]
    differences: Sequence[str]
    """Between the platforms, and between the versions of benchmarks."""
    failures: Sequence[Failure]
    """What fails the gate. Empty without one."""

    @property
    def counts(self) -> dict[Verdict, int]:
        counted = Counter(pair.verdict for pair in self.pairs)
        return {verdict: counted[verdict] for verdict in get_args(Verdict)}

    @property
    def undecided(self) -> list[Pair]:
        """The pairs whose range lies on both sides of the gate, so that more samples may help."""
        if self.fail_over is None:
            return []
        limit = lowest_ratio(self.fail_over)
        return [p for p in self.pairs if p.ratio and p.ratio.low < limit <= p.ratio.high]


def compare(
    base: Run, new: Run, *, fail_over: float | None = None, key: PairingKey | None = None
) -> Comparison:
    """Pairs the results whose benchmark, version and unit agree, and their parameters or `key`.

    With `fail_over`, a result fails if its whole range lies more than that many percent below the
    baseline's rate, if it is `wrong` or `error`, if it is no longer `ok`, or if it loses its rate
    or goes missing with one. An interrupted run fails too, and as the baseline it is refused.
    """
    return compare_by(ratio, base, new, fail_over, key)


def compare_by(
    measure: Callable[[Result, Result], Ratio],
    base: Run,
    new: Run,
    fail_over: float | None,
    key: PairingKey | None,
) -> Comparison:
    """As `compare`, where `measure` gives the ratio of two results with rates."""
    tolerance = TOLERANCE
    if fail_over is not None:
        check_gate(base, fail_over)
        tolerance = min(TOLERANCE, fail_over)  # What fails a tight gate is not called the same.

    def judge(was: Result, now: Result) -> Pair:
        if not (was.value and now.value):
            return Pair(was, now, None, None, [])
        differences = list(result_differences(was, now, base))
        alike = with_like_figures(was, now)
        if alike is None:
            return Pair(was, now, None, None, differences)
        if is_cold(was) != is_cold(now):
            kind = "cold" if is_cold(alike[0]) else "warm"
            differences.append(f"both figures are the {kind} ones")
        measured = measure(*alike)
        return Pair(*alike, measured, measured.verdict(tolerance), differences)

    matched, only_base, only_new = match(base.results, new.results, key)
    pairs = [judge(was, now) for was, now in matched]
    sides = {"BASE": base, "NEW": new}
    differences = [
        *(f"{side} was interrupted" for side, run in sides.items() if not run.complete),
        *platform_differences(base.platform, new.platform),
        *definition_differences(only_base, only_new),
    ]
    failures: list[Failure] = []
    if fail_over is not None:
        failures += find_failures(pairs, only_base, only_new, fail_over)
        if not new.complete:
            failures.append(Failure(None, "the new run was interrupted"))
    return Comparison(base, new, fail_over, pairs, only_base, only_new, differences, failures)
