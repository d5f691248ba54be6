"""`/runs/<id>`: one shared run."""

from collections.abc import Sequence

from flask import Blueprint, Response, render_template

from uwgpu import analysis
from uwgpu.results import describe_point
from uwgpu_api_types import Run
from uwgpu_api_types.http import API

from ..rankings import Queries
from . import summary
from .formatting import charts_reply


def described_run(queries: Queries, run_id: str) -> Run:
    """A stored run, with the declarations that its upload left out."""
    return analysis.described(queries.run(run_id), queries.benchmarks)


def chart_names(runs: Sequence[Run]) -> list[str]:
    names = []
    for run in runs:
        name = analysis.describe_platform(run.platform)
        names.append(name if run.platform.device else f"{name} (model hidden)")
    return names


def add_routes(site: Blueprint, queries: Queries) -> None:
    site.add_app_template_global(describe_point)

    @site.get("/runs/<run_id>")
    def run(run_id: str) -> str:
        stored = described_run(queries, run_id)
        filters = summary.rank_filters(stored)
        ranks = queries.run_ranks(stored.id, filters)
        return render_template(
            "run.html",
            run=stored,
            api=f"{API}/runs/{stored.id}",
            facts=analysis.platform_facts(stored.platform),
            tiles=summary.tiles(stored, ranks),
            portrait=analysis.portrait(stored),
            rows=zip(stored.results, ranks, strict=True),
            # Format 1 had no reasons, and what it stored instead only the owner may read.
            has_private_messages=any(not (r.value or r.reason) for r in stored.results),
            filters=filters,
            field=summary.describe_field(filters),
        )

    @site.get("/runs/<run_id>/charts")
    def run_charts(run_id: str) -> Response:
        return charts_reply(analysis.charts(described_run(queries, run_id)))
