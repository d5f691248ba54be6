"""`/runs/<id>`: one shared run."""

from collections.abc import Sequence

from flask import Blueprint, Response, render_template

from uwgpu import analysis
from uwgpu.results import describe_point, format_outcome
from uwgpu_api_types import Run
from uwgpu_api_types.http import API

from ..rankings.questions import Queries
from . import summary
from .shown import charts_reply


def described_run(queries: Queries, run_id: str) -> Run:
    """A stored run, with the declarations that its upload left out."""
    return analysis.described(queries.run(run_id), queries.benchmarks)


def chart_names(runs: Sequence[Run]) -> list[str]:
    return [
        analysis.describe_platform(run.platform) + " (model hidden)" * (not run.platform.device)
        for run in runs
    ]


def add_routes(site: Blueprint, queries: Queries) -> None:
    site.add_app_template_filter(analysis.caveats)
    site.add_app_template_filter(format_outcome, "outcome")
    site.add_app_template_global(describe_point)

    @site.get("/runs/<run_id>")
    def run(run_id: str) -> str:
        shown = described_run(queries, run_id)
        filters = summary.rank_filters(shown)
        ranks = queries.run_ranks(shown.id, filters)
        return render_template(
            "run.html",
            run=shown,
            api=f"{API}/runs/{shown.id}",
            facts=analysis.platform_facts(shown.platform),
            tiles=summary.tiles(shown, ranks),
            portrait=analysis.portrait(shown),
            rows=zip(shown.results, ranks, strict=True),
            filters=filters,
            field=summary.describe_field(filters),
        )

    @site.get("/runs/<run_id>/charts")
    def run_charts(run_id: str) -> Response:
        return charts_reply(analysis.charts(described_run(queries, run_id)))
