"""`/benchmarks` and `/benchmarks/<name>`."""

import functools
import logging
from collections.abc import Mapping

from flask import Blueprint, Response, render_template, request
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from uwgpu import Benchmark, analysis
from uwgpu_api_types import Value
from uwgpu_api_types.http import API, BenchmarkFilters

from ..rankings import Queries
from ..rankings.scope import chosen_params
from .addresses import link, read_filters
from .formatting import charts_reply, groups
from .runs import chart_names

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


def add_routes(site: Blueprint, queries: Queries) -> None:
    @site.get("/benchmarks")
    def index() -> str:
        return render_template("benchmarks.html", groups=groups(queries.benchmarks))

    @site.get("/benchmarks/<name>")
    def benchmark(name: str) -> str:
        chosen, filters = queries.benchmark(name), read_filters(BenchmarkFilters)
        stats = queries.stats(name, filters)
        point = stats.by_params[0] if stats.by_params else None
        tunable = "workgroup" in chosen.axes
        return render_template(
            "benchmark.html",
            benchmark=chosen,
            filters=filters,
            params=chosen_params(chosen, filters),
            choices=queries.choices(name, filters),
            stats=stats,
            point=point,
            devices=[row for row in stats.by_device if point and row.params == point.params],
            recommendation=queries.recommendation(name, filters) if tunable else None,
            shaders=_shaders(chosen),
            preset={axis: request.args.get(f"run.{axis}", "") for axis in chosen.axes},
            csv=link(f"{API}/export.csv", filters, benchmark=name, ranked="true"),
            assignments=_assignments,
        )

    @site.get("/benchmarks/<name>/charts")
    def benchmark_charts(name: str) -> Response:
        # A plot that two benchmarks declare goes to the one whose results come first.
        runs = [
            run.model_copy(
                update={"results": sorted(run.results, key=lambda r: r.benchmark != name)}
            )
            for run in queries.curves(name, read_filters(BenchmarkFilters)).runs
        ]
        charts = analysis.charts(runs, names=chart_names(runs))
        return charts_reply(chart for chart in charts if chart.benchmark == name)
