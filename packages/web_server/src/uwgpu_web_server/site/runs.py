"""`/runs`, the list of all runs, and `/runs/<id>`, the page of one."""

import math
from collections.abc import Sequence

from flask import Blueprint, Response, render_template, request

from uwgpu import analysis
from uwgpu.results import describe_point
from uwgpu_api_types import Run
from uwgpu_api_types.http import API, Filters, PlatformFilters, RecentQuery

from ..rankings import Queries
from . import summary
from .addresses import read_filters
from .formatting import charts_reply

PAGE_RUNS = 50
_LAST_PAGE = 10**7


def chart_names(runs: Sequence[Run]) -> list[str]:
    names = []
    for run in runs:
        name = analysis.describe_platform(run.platform)
        names.append(name if run.platform.device else f"{name} (model hidden)")
    return names


def add_routes(site: Blueprint, queries: Queries) -> None:
    site.add_app_template_global(describe_point)

    @site.get("/runs")
    def runs() -> str:
        filters = read_filters(PlatformFilters)
        page = min(max(request.args.get("page", 1, int), 1), _LAST_PAGE)
        offset = (page - 1) * PAGE_RUNS
        found = queries.recent(RecentQuery(**dict(filters), limit=PAGE_RUNS, offset=offset))
        return render_template(
            "runs.html",
            filters=filters,
            choices=queries.choices(None, Filters(software=True)),
            found=found,
            page=page,
            pages=math.ceil(found.total / PAGE_RUNS),
        )

    @site.get("/runs/<run_id>")
    def run(run_id: str) -> str:
        stored = queries.described_run(run_id)
        filters = summary.rank_filters(stored)
        ranks = queries.run_ranks(stored.id, filters)
        return render_template(
            "run.html",
            run=stored,
            api=f"{API}/runs/{stored.id}",
            facts=analysis.platform_facts(stored.platform),
            tiles=summary.tiles(stored, ranks),
            portrait=analysis.portrait(stored),
            best=summary.best_results(stored),
            rows=zip(stored.results, ranks, strict=True),
            # Format 1 had no reasons, and what it stored instead only the owner may read.
            has_private_messages=any(not (r.value or r.reason) for r in stored.results),
            filters=filters,
            field=summary.describe_field(filters),
        )

    @site.get("/runs/<run_id>/charts")
    def run_charts(run_id: str) -> Response:
        return charts_reply(analysis.charts(queries.described_run(run_id)))
