"""Measures the best trials afresh and in turn, and names the winner among them."""

from collections.abc import Mapping, Sequence
from typing import Literal

from uwgpu_api_types import Finalist, Result, Trial, Tuning, Value

from ..analysis.comparison.ranges import ratio
from ..catalog.contest import Contest
from ..catalog.definition import Benchmark
from .runner import Outcome, Runner

FINALISTS = 5
"""In one round. Further rounds follow for as long as all of a round's finalists fail."""
_SAMPLES, _QUICK_SAMPLES = 10, 4
_TIE = 0.99
"""A finalist that reaches this share of the winner's speed ties, however steady its samples are."""
_LOOSEST_TIE = 0.9
"""One below this share does not, however noisy they are."""


def hold_finals(
    runner: Runner,
    benchmark: Benchmark,
    tuning: Tuning,
    default: Mapping[str, Value],
    check_seconds: float,
) -> list[Outcome]:
    """Fills in a search's `finalists` and `default`. Returns all outcomes, the winner first."""
    rated = [trial for trial in tuning.trials if trial.value]
    rated.sort(key=tuning.merit, reverse=True)
    failed: list[Outcome] = []
    eligible = [trial.config for trial in rated]
    # The default may win only if it is among these: it was searched, and has never failed.
    standing = eligible
    while entrants := standing[:FINALISTS]:
        # The likeliest winner goes last, when most of a shared reference has been worked out.
        configs = [default] * (default not in entrants) + [*reversed(entrants)]
        contest = Contest(stage="final", check_seconds=check_seconds / len(configs))
        samples = _QUICK_SAMPLES if runner.options.quick else _SAMPLES
        outcomes = list(runner.measure(benchmark, tuning.problem, configs, contest, samples))
        outcomes.sort(key=lambda outcome: tuning.merit(outcome.trial), reverse=True)
        if any(outcome.trial.value and outcome.trial.config in entrants for outcome in outcomes):
            break
        fallen = [o for o in outcomes if not o.trial.value and o.trial.config in standing]
        standing = [c for c in standing if all(c != o.trial.config for o in fallen)]
        failed += fallen
    else:
        tuning.finalists = [_finalist(outcome.trial, "failed") for outcome in failed]
        return failed
    tuning.default = next(each.trial for each in outcomes if each.trial.config == default)
    racing = [outcome for outcome in outcomes if outcome.trial.config in standing]
    tuning.finalists = _placed([*racing, *failed])
    return [*racing, *failed, *(o for o in outcomes if o.trial.config not in eligible)]


def _placed(outcomes: Sequence[Outcome]) -> list[Finalist]:
    winner, *others = outcomes
    placed = [_finalist(other.trial, _against(winner.result, other.result)) for other in others]
    return [_finalist(winner.trial, "winner"), *placed]


def _against(winner: Result, other: Result) -> Literal["tie", "slower", "failed"]:
    if other.status != winner.status:
        return "failed"
    share = ratio(winner, other)
    within_noise = share.high >= 1 and share.best >= _LOOSEST_TIE
    return "tie" if share.best >= _TIE or within_noise else "slower"


def _finalist(trial: Trial, outcome: Literal["winner", "tie", "slower", "failed"]) -> Finalist:
    return Finalist(**dict(trial), outcome=outcome)
