"""`/benchmarks` and `/benchmarks/<name>`."""

import functools
import io
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from flask import Blueprint, Response, render_template, request, send_file
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from uwgpu import Benchmark, analysis
from uwgpu.catalog import registry
from uwgpu_api_types import Value
from uwgpu_api_types.http import API, BenchmarkFilters, RecommendationQuery

from ..errors import NotFound
from ..rankings import Queries
from ..rankings.scope import chosen_params
from ..rankings.statistics import MAX_DEVICES
from .addresses import link, read_filters
from .answer import Answer, questions
from .formatting import charts_reply, groups
from .runs import chart_names
from .sources import Source

log = logging.getLogger(__name__)


@functools.cache
def _shaders(benchmark: Benchmark) -> list[Markup]:
    try:
        sources = benchmark.wgsl()
    except Exception:
        log.exception("%s has no WGSL to show at its default point", benchmark.name)
        return []
    lexer, formatter = get_lexer_by_name("wgsl"), HtmlFormatter(nowrap=True)
    return [Markup(highlight(source, lexer, formatter)) for source in sources]


def _assignments(params: Mapping[str, Value]) -> list[str]:
    return [f"{name}={value}" for name, value in params.items()]


def _answer(queries: Queries, benchmark: Benchmark, filters: BenchmarkFilters) -> Answer | None:
    """None where there is nothing to decide, and nobody has swept an axis all the same."""
    offered, asked = questions(benchmark), read_filters(RecommendationQuery).axis
    if not (asked or offered):
        return None
    axes = asked or offered[0]
    found = queries.recommendation(benchmark.name, filters, axes)
    sweepable = any(benchmark.axes[axis].sweep[1:] for axis in axes)
    if found.recommended is None and not (asked or sweepable):
        return None
    return Answer.of(benchmark, found, whole="all-values" in request.args)


def add_routes(site: Blueprint, queries: Queries, sources: Mapping[str, Source]) -> None:
    @site.get("/benchmarks")
    def index() -> str:
        return render_template("benchmarks.html", groups=groups(queries.benchmarks))

    @site.get("/benchmarks/<name>")
    def benchmark(name: str) -> str:
        chosen, filters = queries.benchmark(name), read_filters(BenchmarkFilters)
        # The vote takes about as long as the other questions together, so it runs beside them.
        with ThreadPoolExecutor(1) as beside:
            answer = beside.submit(copy_context().run, _answer, queries, chosen, filters)
            stats = queries.stats(name, filters, MAX_DEVICES, once_a_device=True)
            choices, absences = queries.choices(name, filters), queries.absences(name, filters)
        point = stats.by_params[0] if stats.by_params else None
        at_point = point.params if point else None
        elsewhere = [row for row in stats.by_device if row.params != at_point]
        is_installed = name not in sources and not registry.is_built_in(chosen)
        return render_template(
            "benchmark.html",
            benchmark=chosen,
            filters=filters,
            params=chosen_params(chosen, filters),
            choices=choices,
            stats=stats,
            point=point,
            devices=[row for row in stats.by_device if row.params == at_point],
            elsewhere=sorted(elsewhere, key=lambda row: row.device.casefold()),
            absences=absences,
            answer=answer.result(),
            questions=questions(chosen),
            shaders=_shaders(chosen),
            source=sources.get(name),
            plug_in=chosen.function.__module__.partition(".")[0] if is_installed else None,
            preset={axis: request.args.get(f"run.{axis}", "") for axis in chosen.axes},
            csv=link(f"{API}/export.csv", filters, benchmark=name, ranked="true"),
            api=f"{API}/benchmarks/{name}",
            assignments=_assignments,
        )

    @site.get("/benchmarks/<name>/source")
    def benchmark_source(name: str) -> Response:
        if not (source := sources.get(queries.benchmark(name).name)):
            raise NotFound("this benchmark is installed with µwgpu or a plug-in, and has no file")
        return send_file(io.BytesIO(source.content), "application/octet-stream", True, source.name)

    @site.get("/benchmarks/<name>/charts")
    def benchmark_charts(name: str) -> Response:
        curves = queries.curves(name, read_filters(BenchmarkFilters))
        # A plot that two benchmarks declare goes to the one whose results come first.
        runs = [
            run.model_copy(
                update={"results": sorted(run.results, key=lambda r: r.benchmark != name)}
            )
            for run in curves.runs
        ]
        # A device that has only the default point would be a lone dot, and crowd the legend.
        swept = [run for run in runs if sum(r.benchmark == name for r in run.results) > 1]
        charts = analysis.charts(swept, names=chart_names(swept))
        own = [chart for chart in charts if chart.benchmark == name]
        if len(swept) < curves.devices:
            for chart in own:
                shown = f"{len(swept)} of {curves.devices:,} devices"
                chart.figure.notes.insert(0, f"{shown}: those with the fullest sweeps")
        return charts_reply(own)
