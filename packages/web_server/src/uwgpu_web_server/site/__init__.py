"""The website: pages that the server renders, and the scripts that run benchmarks in them."""

from pathlib import Path

from flask import Blueprint, Flask, render_template
from jinja2 import StrictUndefined

from ..api.problems import show_errors_with
from ..rankings import Queries
from . import addresses, benchmarks, compare, devices, formatting, home, runs

_WORKER_CALLS = [f"{__name__}.summary", f"{__name__}.calls"]


def register(app: Flask, queries: Queries) -> None:
    web = app.extensions["web"]
    web.add_pages(Path(__file__).with_name("static"), calls=_WORKER_CALLS)

    site = Blueprint("site", __name__, template_folder="templates")
    for pages in (home, benchmarks, runs, devices, compare):
        pages.add_routes(site, queries)
    app.register_blueprint(site)

    jinja = app.jinja_env
    jinja.undefined, jinja.trim_blocks, jinja.lstrip_blocks = StrictUndefined, True, True
    jinja.filters.update(formatting.FILTERS)
    jinja.globals.update(
        asset=web.url, built=not web.problem, known=queries.benchmarks, link=addresses.link
    )
    show_errors_with(
        app, lambda status, problem: render_template("error.html", status=status, problem=problem)
    )
