"""A figure as a Vega-Lite specification.

Users' text travels only as data and as literal titles, never inside an expression. Text and rules
are `currentColor` on no background, so that one specification suits a light page and a dark one.
"""

import math
import textwrap
from collections.abc import Sequence

from ..quantities import format_setting
from .figure import Figure, Mark
from .labels import is_number, one_line, rank
from .scales import BYTES, Spec, numeric_channel

SCHEMA = "https://vega.github.io/schema/vega-lite/v6.4.json"
MAX_PANELS = 24
MAX_BARS = 96

_INK = "currentColor"
_CHARACTER = 6.2
"""Pixels that a character of a label takes, on average."""
# Of medium lightness, which stands out from white and from black.
_COLORS = [
    "#3b82d6",
    "#e8792b",
    "#2ba56b",
    "#d9484f",
    "#9668d6",
    "#1fa8b8",
    "#c49a1a",
    "#dd66ad",
    "#8c6d54",
    "#808a96",
]
_RAMP = ["#8a5fd6", "#3b82d6", "#1fa8b8", "#2ba56b", "#c4a41a", "#e8792b", "#d9384f"]
_DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [12, 4], [1, 4]]

CONFIG: Spec = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "color": _INK,
        "fontSize": 14,
        "subtitleColor": _INK,
        "subtitleFontSize": 11,
        "offset": 10,
    },
    "axis": {
        "labelColor": _INK,
        "titleColor": _INK,
        "domainColor": "#888",
        "tickColor": "#888",
        "gridColor": "#888",
        "gridOpacity": 0.22,
        "labelFontSize": 11,
        "titleFontWeight": "normal",
        "labelSeparation": 4,
    },
    "legend": {
        "orient": "bottom",
        "direction": "horizontal",
        "layout": {"bottom": {"direction": "vertical", "margin": 6}},
        "labelColor": _INK,
        "titleColor": _INK,
        "labelFontSize": 11,
        "titleFontWeight": "normal",
        "symbolBaseFillColor": "#888",
        "symbolBaseStrokeColor": "#888",
        "symbolOpacity": 1,
        "offset": 10,
    },
    "header": {"labelColor": _INK, "labelFontSize": 12, "labelPadding": 4},
}


def specify(figure: Figure, width: int) -> Spec:
    """The specification of a chart that is at most about `width` pixels wide."""
    panels = {name: number for number, name in enumerate(figure.panels[:MAX_PANELS])}
    marks = [mark for mark in figure.marks if mark.panel in panels]
    bars = figure.plot.mark == "bar"
    words = _categories(figure, marks) if bars or not all(is_number(m.x) for m in marks) else None
    if words and bars:
        marks = _first_bars(marks, words)
        words = _categories(figure, marks)
    notes = list(figure.notes)
    if len(marks) < len(figure.marks):
        notes.append(f"Shows the first {len(marks):,} of {len(figure.marks):,} results")
    landmarks = [] if words else figure.landmarks

    margin = min(_pixels(list(words.values())) + 30, width * 0.45) if words and bars else 90
    columns = _columns(len(panels), int((width - margin) // 230))
    inner = int((width - margin - 12) / columns - 14 * (columns > 1))
    view = _view(figure, marks, landmarks, words, inner, width)
    rows = [_row(figure, mark, words) | {"order": panels[mark.panel]} for mark in marks]
    rows += [
        _row(figure, mark, None) | {"panel": panel, "order": order, "landmark": _landmark(mark)}
        for panel, order in panels.items()
        for mark in landmarks
    ]
    spec: Spec = {
        "$schema": SCHEMA,
        "title": {
            "text": textwrap.wrap(one_line(figure.plot.title), int(width / 7.8)),
            "subtitle": textwrap.wrap(" · ".join(notes), int(width / _CHARACTER)),
        },
        "background": "transparent",
        "config": CONFIG,
        "data": {"values": rows},
    }
    if list(panels) == [""]:
        return spec | view
    header = {"title": None, "labelLimit": inner}
    facet = {"field": "panel", "type": "nominal", "sort": {"field": "order"}, "header": header}
    return spec | {"facet": facet, "columns": columns, "spacing": 14, "spec": view}


def _columns(panels: int, most: int) -> int:
    """As few columns as give the fewest rows."""
    return math.ceil(panels / math.ceil(panels / max(most, 1)))


def _pixels(labels: Sequence[str]) -> float:
    return max(map(len, labels)) * _CHARACTER


def _categories(figure: Figure, marks: Sequence[Mark]) -> dict[object, str]:
    values = sorted(dict.fromkeys(mark.x for mark in marks), key=rank)
    return {v: one_line(format_setting(v, figure.x.unit == BYTES)) for v in values}


def _first_bars(marks: list[Mark], words: dict[object, str]) -> list[Mark]:
    position = {value: index for index, value in enumerate(words)}
    room = MAX_BARS * len({(mark.run, mark.panel) for mark in marks})
    kept = {id(mark) for mark in sorted(marks, key=lambda mark: position[mark.x])[:room]}
    return [mark for mark in marks if id(mark) in kept]


def _landmark(mark: Mark) -> str:
    return mark.result.benchmark + (" (unverified)" * (mark.result.status == "unverified"))


def _row(figure: Figure, mark: Mark, words: dict[object, str] | None) -> Spec:
    return {
        "x": words[mark.x] if words else mark.x,
        "y": mark.y,
        "run": mark.run,
        "series": mark.series,
        "panel": mark.panel,
        "line": _line(mark),
        "point": figure.describe(mark),
        "reading": figure.reading(mark),
    }


def _line(mark: Mark) -> str:
    return f"{mark.series}\n{mark.run}\n{mark.line}"


def _view(
    figure: Figure,
    marks: Sequence[Mark],
    landmarks: Sequence[Mark],
    words: dict[object, str] | None,
    inner: int,
    width: int,
) -> Spec:
    """One panel, `inner` pixels wide."""
    runs, series = figure.runs, list(dict.fromkeys(mark.series for mark in marks))
    tips = [("reading", "result"), ("point", "of"), *[("run", "run")] * (len(runs) > 1)]
    paint: Spec = {"tooltip": [{"field": field, "title": title} for field, title in tips]}
    if series != [""]:
        paint["color"] = _legend("series", figure.legend, series, width, _palette(series))
    elif len(runs) > 1:
        paint["color"] = _legend("run", "", runs, width, _palette(runs))
    else:
        paint["color"] = {"value": _COLORS[0]}
    overlay = _legend("run", "", runs, width, {}) if series != [""] and len(runs) > 1 else None
    if figure.plot.mark == "bar" and words:
        return _bars(figure, marks, list(words.values()), paint, overlay, inner, width)

    height = max(150, min(300, int(inner * 0.62)))
    everything = [*marks, *landmarks]
    y = numeric_channel(figure.y, [mark.y for mark in everything], height // 36)
    if words:
        labels = list(dict.fromkeys(words.values()))
        upright = (_pixels(labels) + 6) * len(labels) < inner
        axis = {"title": figure.x.title, "labelAngle": 0 if upright else -60, "labelOverlap": True}
        x: Spec = {"type": "ordinal", "scale": {"domain": labels}, "axis": axis}
    else:
        x = numeric_channel(figure.x, [float(mark.x) for mark in everything], inner // 48)
        x["scale"]["padding"] = 8
    place = {"x": x | {"field": "x"}, "y": y | {"field": "y"}}
    size = 42 if figure.plot.mark == "point" or len(marks) <= 40 else 18
    dots = {"type": "point", "filled": True, "size": size, "opacity": 0.9}
    layers = [{"mark": dots, "encoding": paint | ({"shape": overlay} if overlay else {})}]
    if figure.plot.mark == "line":
        stroke = {"color": paint["color"], "detail": {"field": "line"}}
        if overlay:
            stroke["strokeDash"] = overlay | {"scale": {"domain": runs, "range": _DASHES}}
        layers.insert(0, {"mark": {"type": "line", "strokeWidth": 1.6}, "encoding": stroke})
    if landmarks:
        layers = [
            {"transform": [{"filter": "!datum.landmark"}], "layer": layers},
            _landmark_layer(paint, overlay, series == [""] and len(runs) > 1),
        ]
    return {"width": inner, "height": height, "encoding": place, "layer": layers}


def _landmark_layer(paint: Spec, overlay: Spec | None, colored: bool) -> Spec:
    color = paint["color"] if colored else {"value": _INK}
    diamond = {"type": "point", "shape": "diamond", "filled": True, "size": 70, "opacity": 1}
    label = {"type": "text", "align": "left", "dx": 7, "dy": 4, "fontSize": 10}
    shape = {"shape": overlay} if overlay else {}
    return {
        "transform": [{"filter": "datum.landmark"}],
        "layer": [
            {"mark": diamond, "encoding": paint | {"color": color} | shape},
            {"mark": label, "encoding": {"text": {"field": "landmark"}, "color": color}},
        ],
    }


def _bars(
    figure: Figure,
    marks: Sequence[Mark],
    labels: list[str],
    paint: Spec,
    overlay: Spec | None,
    inner: int,
    width: int,
) -> Spec:
    """Bars lie on their sides, so that their names read at any width."""
    labels = list(dict.fromkeys(labels))
    lines = list(dict.fromkeys(map(_line, marks)))
    # A reading stands at the end of its bar, in room that the scale leaves for it.
    length = int(inner - _pixels([figure.reading(mark) for mark in marks]))
    x = numeric_channel(figure.y, [mark.y for mark in marks], max(length, 40) // 60)
    x["scale"]["range"] = [0, max(length, 40)]
    names: Spec = {
        "title": None,
        "labelLimit": int(width * 0.45 - 30),
        "ticks": False,
        "labelPadding": 6,
    }
    if figure.plot.x != "benchmark":
        names["title"] = figure.x.title
    place = {
        "x": x | {"field": "y", "stack": None},
        "y": {"field": "x", "type": "nominal", "scale": {"domain": labels}, "axis": names},
    }
    if len(lines) > 1:
        place["yOffset"] = {"field": "line", "type": "nominal", "scale": {"domain": lines}}
    if overlay:
        paint = paint | {"opacity": overlay | {"scale": overlay["scale"] | {"range": [1, 0.4]}}}
    # A bar's length means nothing on a logarithmic scale.
    shape = {"type": "point", "filled": True, "size": 70} if figure.y.log else {"type": "bar"}
    text = {"type": "text", "align": "left", "dx": 7, "fontSize": 10, "color": _INK}
    return {
        "width": inner,
        "height": len(labels) * (13 * len(lines) + 6),
        "encoding": place,
        "layer": [
            {"mark": shape, "encoding": paint},
            {"mark": text, "encoding": {"text": {"field": "reading"}}},
        ],
    }


def _palette(labels: Sequence[str]) -> Spec:
    """Distinct colours for a few names, and a ramp for many or for a row of numbers."""
    ordered = len(labels) > 4 and all(label[:1].isdigit() for label in labels)
    if len(labels) <= len(_COLORS) and not ordered:
        return {"range": _COLORS}
    stops = [bytes.fromhex(color[1:]) for color in _RAMP]
    colors = []
    for index in range(len(labels)):
        at = index / (len(labels) - 1) * (len(stops) - 1)
        left = min(int(at), len(stops) - 2)
        pairs = zip(stops[left], stops[left + 1], strict=True)
        colors.append("#" + bytes(round(a + (b - a) * (at - left)) for a, b in pairs).hex())
    return {"range": colors}


def _legend(field: str, title: str, labels: Sequence[str], width: int, scale: Spec) -> Spec:
    room = width - 110
    columns = _columns(len(labels), int(room // (_pixels(labels) + 30)))
    return {
        "field": field,
        "type": "nominal",
        "scale": {"domain": list(labels)} | scale,
        "legend": {"title": title or None, "columns": columns, "labelLimit": room},
    }
