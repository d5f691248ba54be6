"""`/`: run the suite."""

from flask import Blueprint, render_template, request

from uwgpu_api_types.files import MAX_FILE_BYTES
from uwgpu_api_types.http import RecentQuery

from ..rankings import Queries
from .formatting import groups


def add_routes(site: Blueprint, queries: Queries) -> None:
    @site.get("/")
    def home() -> str:
        offered = groups(queries.benchmarks)
        asked = [group.name for group in offered if group.name in request.args.getlist("group")]
        chosen = asked or [group.name for group in offered if group.suite]
        return render_template(
            "home.html",
            groups=offered,
            chosen=chosen,
            recent=queries.recent(RecentQuery(limit=6)),
            file_limit=MAX_FILE_BYTES,
        )
