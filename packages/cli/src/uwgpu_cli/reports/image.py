"""Charts, one below the other, as SVG or PNG."""

import textwrap
from collections.abc import Sequence

import vl_convert

from uwgpu import UsageError
from uwgpu.analysis import Chart
from uwgpu.analysis.charts.theme import CONFIG
from uwgpu.analysis.charts.vega import SCHEMA, VERSION

WIDTH = 860
MAX_CHARTS = 40
_TOP_LEVEL = ("$schema", "config", "background")


def image(charts: Sequence[Chart], heading: Sequence[str], png: bool) -> bytes:
    if not charts:
        raise UsageError("there is nothing to plot: no result has a rate")
    if len(charts) > MAX_CHARTS:
        raise UsageError(
            f"an image holds {MAX_CHARTS} plots, and these runs have {len(charts)}: "
            "write .html, or in a report choose some with --plot"
        )
    specs = [chart.spec(WIDTH) for chart in charts]
    sheet = {
        "$schema": SCHEMA,
        "title": {
            "text": [line for text in heading for line in textwrap.wrap(text, WIDTH // 7)],
            "fontSize": 12,
            "fontWeight": "normal",
            "offset": 18,
        },
        "vconcat": [{k: v for k, v in spec.items() if k not in _TOP_LEVEL} for spec in specs],
        "resolve": {
            "scale": dict.fromkeys(("color", "shape", "strokeDash", "opacity"), "independent")
        },
        "spacing": 36,
        "padding": 16,
        "background": "white",
        "config": CONFIG,
    }
    svg = vl_convert.vegalite_to_svg(sheet, vl_version=VERSION, allowed_base_urls=[])
    return vl_convert.svg_to_png(svg, scale=1.5) if png else svg.encode()
