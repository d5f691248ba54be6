"""The charts of a search's progress, of a device's roofs, and of a result's history."""

from collections import Counter
from collections.abc import Mapping

from uwgpu_api_types import Result, Run, Tuning

from ...quantities import format_value
from ...results import describe_point, format_outcome
from ..bounds import MEMORY, describe_bound, flop_rate
from ..history import Series
from ..searches import describe_problem, describe_trial
from ..text import by_benchmark, one_line
from .figure import quantity
from .landmarks import landmark_label
from .scales import Quantity
from .sketch import Dot, Sketch

_MOST_TRIAL_DOTS = 3000
_ROOF_REACH = 4
"""A roofline goes on for this factor beyond its outermost kernel or ridge."""


def search_sketch(run: Run, tuning: Tuning, run_label: str) -> Sketch | None:
    """Each trial that has a rate, in order, and the best so far."""
    rated = [(number, t) for number, t in enumerate(tuning.trials, 1) if t.value]
    if not rated:
        return None
    title = f"Search: {describe_problem(run, tuning)}"
    sketch = Sketch(title, Quantity("trial"), quantity("value", tuning.unit, ()), stepped=True)
    best, stride = rated[0][1], 1 + len(rated) // _MOST_TRIAL_DOTS
    for number, trial in rated:
        best = max(best, trial, key=tuning.merit)
        if best is trial or number % stride == 0:
            dot = Dot(number, trial.value or 0, "trial", describe_trial(run, tuning, trial))
            sketch.dots.append(dot)
        if best is trial:
            sketch.lines.append(Dot(number, trial.value or 0, "best so far"))
    last = len(tuning.trials)
    sketch.lines.append(Dot(last, best.value or 0, "best so far"))
    for name, final in (("winner", tuning.winner), ("default", tuning.default)):
        if final and final.value:
            tip = describe_trial(run, tuning, final)
            sketch.dots.append(Dot(last, final.value, "measured afresh", tip, name))
    absent = Counter(trial.status for trial in tuning.trials if not trial.value)
    sketch.notes = [run_label] if run_label else []
    if absent:
        sketch.notes.append(f"Not drawn: {', '.join(f'{n} {why}' for why, n in absent.items())}")
    if stride > 1:
        sketch.notes.append(f"Shows one trial in {stride}")
    return sketch


def roofline_sketch(runs: Mapping[str, Run]) -> Sketch | None:
    """The roofs of each run's device, and under them each benchmark that states its work."""
    x, y = (
        Quantity("intensity", "FLOP/B", log=True),
        Quantity("rate", "FLOP/s", log=True),
    )
    sketch = Sketch("Roofline", x, y)
    for label, run in runs.items():
        placed = by_benchmark(r for r in run.results if r.bound and r.work and r.work.intensity)
        bandwidth, prefix = run.ceilings.get(MEMORY), f"{label}: " * (len(runs) > 1)
        if not (placed and bandwidth):
            continue
        best = [max(results, key=lambda result: result.speed or 0) for results in placed.values()]
        dots = [_kernel_dot(run, result, f"{prefix}kernels") for result in best]
        roofs = {name: rate for name, rate in run.ceilings.items() if name != MEMORY}
        places = [dot.x for dot in dots] + [rate / bandwidth for rate in roofs.values()]
        left, right = min(places) / _ROOF_REACH, max(places) * _ROOF_REACH
        for name, rate in roofs.items():
            series = f"{prefix}{name} roof, {format_value(rate, 'FLOP/s')}"
            corners = (left, left * bandwidth), (rate / bandwidth, rate), (right, rate)
            sketch.lines += [Dot(*corner, series) for corner in corners]
        sketch.dots += dots
        sketch.notes.append(f"{prefix}the slope is memory, {format_value(bandwidth, 'B/s')}")
    return sketch if sketch.dots else None


def _kernel_dot(run: Run, result: Result, series: str) -> Dot:
    assert result.work and result.work.intensity
    tip = one_line(f"{result.benchmark} {describe_point(run, result)}: {describe_bound(result)}")
    return Dot(result.work.intensity, flop_rate(result), series, tip, landmark_label(result))


def history_sketch(series: Series) -> Sketch | None:
    """A result at each commit, with its steps as labelled diamonds."""
    observations = series.observations
    y = quantity("value", observations[0].result.unit, ())
    commits = [each.commit for each in observations]
    sketch = Sketch(series.name, Quantity("commit"), y, notes=[series.device], x_labels=commits)
    for place, each in enumerate(observations):
        if value := each.result.value:
            words = each.commit, each.about, format_outcome(each.result), each.change
            dot = Dot(place, value, "result", " · ".join(filter(None, words)))
            sketch.lines.append(dot)
            if each.is_step:
                dot = dot._replace(
                    series="step", label=f"{each.commit}: {each.change}".split(" (")[0]
                )
            sketch.dots.append(dot)
    if absent := [f"{o.commit} {o.result.status}" for o in observations if not o.result.value]:
        sketch.notes.append(f"Not drawn: {', '.join(absent[:8])}{', and more' * (len(absent) > 8)}")
    return sketch if sketch.dots else None
