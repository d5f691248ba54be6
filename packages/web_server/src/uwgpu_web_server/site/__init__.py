"""The website: pages that the server renders, and the scripts that run benchmarks in them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from flask import Blueprint, Flask, Response, render_template, request
from jinja2 import StrictUndefined

from uwgpu import Benchmark
from uwgpu.backends.browser import platform

from ..api.problems import show_errors_with
from ..rankings import Queries
from . import addresses, answer, benchmarks, compare, devices, formatting, home, runs, search
from .sources import sources_of

_WORKER_CALLS = [f"{__name__}.{module}" for module in ("summary", "wording", "calls")]


def _webgpu_advice() -> dict[str, str]:
    """What to tell this visitor of each lack of WebGPU, with no need to load the harness."""
    navigator = platform.Navigator(request.user_agent.string[:500])
    return {
        "insecure": platform.INSECURE_ORIGIN,
        "unsupported": platform.no_webgpu(navigator),
        "blocked": platform.no_adapter(navigator),
    }


def _never_stale(response: Response) -> Response:
    """Any page may change with the next upload or deletion."""
    response.cache_control.no_cache = True
    return response


def register(app: Flask, queries: Queries, served: Mapping[Path, Sequence[Benchmark]]) -> None:
    """Adds the pages. `served` has the operator's files, with the benchmarks of each."""
    web = app.extensions["web"]
    web.add_pages(Path(__file__).with_name("static"), calls=_WORKER_CALLS)

    site = Blueprint("site", __name__, template_folder="templates")
    for pages in (home, runs, devices, compare, search):
        pages.add_routes(site, queries)
    benchmarks.add_routes(site, queries, sources_of(served))
    site.after_request(_never_stale)
    app.register_blueprint(site)

    jinja = app.jinja_env
    jinja.undefined, jinja.trim_blocks, jinja.lstrip_blocks = StrictUndefined, True, True
    jinja.filters.update(formatting.FILTERS, percent=answer.percent)
    jinja.globals.update(
        asset=web.url,
        built=not web.problem,
        known=queries.benchmarks,
        link=addresses.link,
        here=addresses.here,
        without=addresses.without,
        device_page=addresses.device_page,
        webgpu_advice=_webgpu_advice,
    )
    show_errors_with(
        app, lambda status, problem: render_template("error.html", status=status, problem=problem)
    )
