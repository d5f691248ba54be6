"""A report as one HTML file, which asks nothing of the network."""

import base64
import hashlib
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata, resources
from typing import Any

import jinja2
import platformdirs
import pygments
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.wgsl import WgslLexer

from uwgpu.analysis import Chart, headlines, portrait
from uwgpu.analysis.charts.vega import VERSION
from uwgpu.analysis.text import describe_checked, platform_caveats
from uwgpu.files import write_atomically

from .content import NUMBERS, Report, Row
from .drawing import NEEDS_EXTRA, can_draw

WIDTHS = (340, 600, 900)
"""The page draws the widest layout that fits."""
_HIGHLIGHTED = 60_000
"""Characters of WGSL to colour. The lexer is slow, and a sweep may hold a text for each point."""


def page(report: Report) -> str:
    charts: dict[str | None, list[dict[str, Any]]] = {}
    for chart in report.charts if can_draw() else ():
        charts.setdefault(chart.benchmark, []).append(layouts(chart))
    return fill_in(
        "page.html",
        has_charts=bool(report.charts),
        title=report.title,
        report=report,
        charts=charts,
        shaders=_shaders(report),
        columns=Row._fields,
        numbers=NUMBERS,
        headlines=headlines,
        portrait=portrait,
        platform_caveats=platform_caveats,
        describe_checked=describe_checked,
    )


def fill_in(template: str, has_charts: bool, **values: object) -> str:
    """A page from a template that extends `frame.html`."""
    if has_charts and not can_draw():
        warnings.warn(f"the page has no plots, which {NEEDS_EXTRA}", stacklevel=1)
    script = _vega() + _read("page.js") if has_charts and can_draw() else ""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(
        values,
        style=Markup(_read("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _read(name: str) -> str:
    return resources.files("uwgpu_cli.reports").joinpath(name).read_text(encoding="utf-8")


def _vega() -> str:
    """Vega, Vega-Lite and their embedder as one script. Making it takes seconds, so it is kept."""
    import vl_convert

    name = f"vega-lite-{VERSION}-{metadata.version('vl-convert-python')}.js"
    kept = platformdirs.user_cache_path("uwgpu", appauthor=False) / name
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;", VERSION)
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(kept, script.encode())
    return script


def layouts(chart: Chart) -> dict[str, Any]:
    """A chart's specification for each width. They share their data."""
    specs = [chart.spec(width) for width in WIDTHS]
    data = [spec.pop("data") for spec in specs]
    return {"title": chart.title, "data": data[0], "layouts": list(zip(WIDTHS, specs, strict=True))}


def _shaders(report: Report) -> dict[str, list[tuple[str, str, str]]]:
    """For each benchmark, the digest, first point and text of each WGSL that it ran first."""
    texts = {key: text for run in report.runs.values() for key, text in run.shaders.items()}

    def first_uses(rows: list[tuple[Row, Any]]) -> Iterator[tuple[str, str, str]]:
        for row, result in rows:
            for digest in result.shaders:
                if digest in texts:
                    yield digest, f"{row.run} {row.parameters}".strip(), texts.pop(digest)

    shaders = {section.name: list(first_uses(section.rows)) for section in report.sections}
    lexer, formatter, room = WgslLexer(), HtmlFormatter[str](nowrap=True), _HIGHLIGHTED
    # Benchmarks take turns, so that each has its first text coloured before any has its second.
    turns = sorted((turn, name) for name in shaders for turn in range(len(shaders[name])))
    for turn, name in turns:
        digest, point, text = shaders[name][turn]
        if len(text) <= room:
            room -= len(text)
            shaders[name][turn] = digest, point, Markup(pygments.highlight(text, lexer, formatter))
    return shaders
