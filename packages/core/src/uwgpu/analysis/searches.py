"""A search's outcome in words, for the terminal, for reports and for Python."""

from collections import Counter

from uwgpu_api_types import REASON_TEXTS, Run, Trial, Tuning

from ..quantities import format_settings, format_value
from .bounds import describe_bound
from .text import byte_axes, describe_cache, describe_checked, one_line

_MATTERS = 0.05
"""The least importance of an axis that is said to have mattered."""
_MOST_FAILURES = 3


def describe_problem(run: Run, tuning: Tuning) -> str:
    """`matmul n=2048`."""
    problem = format_settings(tuning.problem, byte_axes(run, tuning.benchmark))
    return one_line(f"{tuning.benchmark} {problem}".strip())


def describe_trial(run: Run, tuning: Tuning, trial: Trial) -> str:
    """`41.2 TFLOP/s at tile=8`, or for one without a rate `wrong at tile=8`."""
    outcome = format_value(trial.value, tuning.unit) if trial.value else trial.status
    label = " (unverified)" if trial.status == "unverified" else ""
    config = format_settings(trial.settings, byte_axes(run, tuning.benchmark))
    return one_line(f"{outcome}{label} at {config}")


def search_summary(run: Run, tuning: Tuning) -> list[tuple[str, str]]:
    """What is to be said of a search, as a heading and a line for each fact."""
    lines = []
    if winner := tuning.winner:
        lines.append(("winner", describe_trial(run, tuning, winner)))
        lines += [("", note) for note in _notes_on(run, tuning, winner) if note]
    elif rated := [trial for trial in tuning.trials if trial.value]:
        best = describe_trial(run, tuning, max(rated, key=tuning.merit))
        lines.append(("no winner", f"the best trial, which no final has confirmed: {best}"))
    else:
        cause = "every trial failed" if tuning.trials else "no valid configuration was found"
        lines.append(("no winner", cause))
    lines += [("tie", describe_trial(run, tuning, tie)) for tie in tuning.ties]
    if tuning.default:
        lines.append(("default", describe_trial(run, tuning, tuning.default) + _gain(tuning)))
    if mattered := [
        f"{a} {share:.0%}" for a, share in tuning.importance.items() if share >= _MATTERS
    ]:
        lines.append(("mattered", ", ".join(mattered)))
    lines.append(("trials", _tally(tuning)))
    return lines + _failures(run, tuning)


def _notes_on(run: Run, tuning: Tuning, winner: Trial) -> list[str]:
    point = tuning.problem | winner.config
    for result in run.results:
        if result.benchmark == tuning.benchmark and result.params == point:
            notes = describe_bound(result), describe_cache(result), describe_checked(result)
            return [*notes, one_line(result.message or "")]
    return []


def _gain(tuning: Tuning) -> str:
    if not (tuning.gain and tuning.winner and tuning.default):
        return ""
    if tuning.winner.config == tuning.default.config:
        return "; it is the winner"
    if any(tie.config == tuning.default.config for tie in tuning.ties):
        return "; it ties with the winner"
    return f"; the winner is {tuning.gain:.2f}x as fast"


def _tally(tuning: Tuning) -> str:
    counts = Counter(trial.status for trial in tuning.trials)
    space = f"{tuning.space:,.0f} valid" if tuning.listed else f"up to {tuning.space:,.0f}"
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    return f"{len(tuning.trials):,} of {space} configurations" + (f": {tally}" if tally else "")


def _failures(run: Run, tuning: Tuning) -> list[tuple[str, str]]:
    """The first trial for each reason why trials had no rate; faults before skips."""
    first: dict[object, Trial] = {}
    for trial in [*tuning.trials, *tuning.finalists]:
        if not trial.value:
            first.setdefault(trial.reason, trial)
    lines = []
    for trial in sorted(first.values(), key=lambda t: t.status == "skipped")[:_MOST_FAILURES]:
        cause = trial.message or (REASON_TEXTS[trial.reason] if trial.reason else "")
        lines.append(("such as", one_line(f"{describe_trial(run, tuning, trial)}: {cause}")[:400]))
    return lines
