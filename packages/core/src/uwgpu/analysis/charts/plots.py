"""The charts of one or more runs, as Vega-Lite specifications."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from uwgpu_api_types import BenchmarkInfo, Plot, Result, Run, Unit

from ...quantities import format_settings
from ..text import by_benchmark, is_number, label_runs, one_line, varying
from .figure import Figure, Mark, quantity
from .placement import is_roofline, lay_out
from .scales import Spec
from .series import add_notes_and_lines, determines
from .sketch import Sketch, sketch_spec
from .sketches import roofline_sketch, search_sketch
from .vega import vega_lite_spec

_Runs: TypeAlias = Mapping[str, Mapping[str, list[Result]]]

# Not validated, as building the validator would slow the start of every page and command.
_UNKNOWN = BenchmarkInfo.model_construct(group="custom", byte_axes=["size"])
_TITLES: dict[Unit, str] = {
    "B/s": "Bandwidth",
    "FLOP/s": "Floating-point operations",
    "OP/s": "Other operations",
    "element/s": "Elements",
    "dispatch/s": "Dispatches",
    "s": "Latency: shorter is better",
}
_LOG_X, _LOG_Y = 8, 256
"""The ratios of largest to smallest from which the axes of a default plot are logarithmic."""
_NARROWEST = 300


@dataclass(frozen=True)
class Chart:
    """One chart, which can be laid out for any width."""

    benchmark: str | None
    """The benchmark whose plot this is; None for one that sets several side by side."""
    figure: Figure | Sketch

    @property
    def title(self) -> str:
        return self.figure.title if isinstance(self.figure, Sketch) else self.figure.plot.title

    def spec(self, width: int = 720) -> Spec:
        """Vega-Lite 6.4, as JSON data, laid out for `width` pixels (300 or more)."""
        if isinstance(self.figure, Sketch):
            return sketch_spec(self.figure, max(width, _NARROWEST))
        return vega_lite_spec(self.figure, max(width, _NARROWEST))


def charts(
    runs: Run | Sequence[Run],
    *,
    names: Sequence[str] | None = None,
) -> list[Chart]:
    """Every chart that these runs fill, with the runs overlaid.

    A swept benchmark gets its declared plots, or a default one. The others share bar charts, one
    for each unit, which come first. Kernels that state their work are on a roofline, and each
    search has a chart of its trials. `names` labels the runs.
    """
    runs = [runs] if isinstance(runs, Run) else runs
    known = {name: info for run in runs for name, info in run.benchmarks.items()}
    labelled = dict(zip(label_runs(runs, names), runs, strict=True))
    grouped = {label: by_benchmark(_without_finalists(run)) for label, run in labelled.items()}
    drawn: list[Chart] = []
    seen, unswept = set(), []
    for name in dict.fromkeys(name for results in grouped.values() for name in results):
        figures = _figures(name, grouped, known)
        if not figures:
            unswept.append(name)
        for figure in figures:
            # Two benchmarks may each declare the plot that shows them both.
            plot = figure.plot
            identity = plot.model_dump_json(exclude={"also"}), frozenset([name, *plot.also])
            if identity not in seen:
                seen.add(identity)
                drawn.append(Chart(name, figure))
    plotted = [chart.figure for chart in drawn if isinstance(chart.figure, Figure)]
    has_roofline = any(is_roofline(figure.plot, figure.y.unit) for figure in plotted)
    if not has_roofline and (roofline := roofline_sketch(labelled)):
        drawn.insert(0, Chart(None, roofline))
    return [*_side_by_side(unswept, grouped, known), *drawn, *_searches(labelled)]


def _without_finalists(run: Run) -> list[Result]:
    """A search's few finalists fill no plot of an axis. The search has a chart of its own."""
    tuned = {tuning.benchmark for tuning in run.tuning}
    return [result for result in run.results if result.benchmark not in tuned]


def _searches(runs: Mapping[str, Run]) -> Iterator[Chart]:
    for label, run in runs.items():
        for tuning in run.tuning:
            if sketch := search_sketch(run, tuning, label if len(runs) > 1 else ""):
                yield Chart(tuning.benchmark, sketch)


def default_plot(benchmark: str, results: Sequence[Result]) -> Plot | None:
    """The rate against the axis with the most values, if any axis has several."""
    rated = [result for result in results if result.value]
    if not (axes := varying(rated)):
        return None
    numeric = {
        name: [float(result.settings[name]) for result in rated if name in result.params]
        for name in axes
        if all(is_number(result.settings[name]) for result in rated if name in result.params)
    }
    x = next(iter(numeric or axes))
    others = [name for name in axes if name != x]
    values = [result.value for result in rated if result.value]
    return Plot(
        title=f"{benchmark} by {x}",
        x=x,
        series=others[0] if others else None,
        mark="line" if numeric else "bar",
        log_x=x in numeric and 0 < min(numeric[x]) * _LOG_X <= max(numeric[x]),
        log_y=bool(numeric) and max(values) > min(values) * _LOG_Y,
    )


def _figures(name: str, runs: _Runs, known: Mapping[str, BenchmarkInfo]) -> list[Figure]:
    def draw(plot: Plot) -> Figure | None:
        involved = [known.get(other, _UNKNOWN) for other in (name, *plot.also)]
        return lay_out(plot, name, runs, {axis for info in involved for axis in info.byte_axes})

    if declared := [f for plot in known.get(name, _UNKNOWN).plots if (f := draw(plot))]:
        return declared
    plot = default_plot(name, max((results.get(name, []) for results in runs.values()), key=len))
    return [figure] if plot and (figure := draw(plot)) else []


def _side_by_side(
    names: Sequence[str], runs: _Runs, known: Mapping[str, BenchmarkInfo]
) -> Iterator[Chart]:
    byte_axes = {axis for name in names for axis in known.get(name, _UNKNOWN).byte_axes}
    bars: dict[Unit, list[Mark]] = {}
    for name in names:
        rated = [(run, r) for run, each in runs.items() for r in each.get(name, ()) if r.value]
        axes = varying(result for _, result in rated)
        for run, result in rated:
            point = {axis: value for axis, value in result.settings.items() if axis in axes}
            label = one_line(f"{name} {format_settings(point, byte_axes)}".strip())
            bars.setdefault(result.unit, []).append(Mark(result, run, label, result.value or 0))
    for unit, marks in bars.items():
        marks.sort(key=lambda mark: list(runs).index(mark.run))
        x, y = (quantity(channel, unit, byte_axes) for channel in ("benchmark", "value"))
        plot = Plot(title=_TITLES.get(unit, f"Rates in {unit}"), x="benchmark", mark="bar")
        figure = Figure(plot, x, y, byte_axes, marks)
        if not determines((mark.x for mark in marks), (mark.result.amount for mark in marks)):
            figure.notes.append("sizes differ between runs")
        add_notes_and_lines(figure, list(runs))
        yield Chart(None, figure)
