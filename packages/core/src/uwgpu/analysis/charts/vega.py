"""A figure as a Vega-Lite specification.

Users' text travels only as data and as literal titles, never inside an expression. Text and rules
are `currentColor` on no background, so that one specification suits a light page and a dark one.
"""

import textwrap
from collections.abc import Sequence

from ...quantities import format_setting
from ..text import is_number, one_line, value_order
from .bars import LABEL_SHARE, MOST_RUNS_AS_BARS, bar_slot, bar_view, dot_view, first_bars
from .figure import Figure, Mark
from .landmarks import label_offsets, landmark_label, landmark_layer
from .scales import BYTES, Spec, numeric_channel, position
from .theme import CHARACTER, COLORS, CONFIG, DASHES, columns_for, legend, palette, pixels

VERSION = "6.4"
SCHEMA = f"https://vega.github.io/schema/vega-lite/v{VERSION}.json"
MAX_PANELS = 24
_NARROWEST_PANEL = 230
_TITLE_CHARACTER = 7.8
"""Pixels that a character of a title takes, on average."""
_AXIS_MARGIN = 90
"""Pixels to the left of a panel, for the ticks and the title of its y axis."""
_GAP = 22
"""Pixels between panels."""


def vega_lite_spec(figure: Figure, width: int) -> Spec:
    """The specification of a chart that is at most about `width` pixels wide."""
    panels = {name: number for number, name in enumerate(figure.panels[:MAX_PANELS])}
    marks = [mark for mark in figure.marks if mark.panel in panels]
    bars = figure.plot.mark == "bar"
    numeric = not bars and all(is_number(mark.x) for mark in marks)
    categories = None if numeric else _categories(figure, marks)
    if categories and bars:
        marks = first_bars(marks, categories)
        categories = _categories(figure, marks)
    notes = list(figure.notes)
    if len(marks) < len(figure.marks):
        notes.append(f"Shows the first {len(marks):,} of {len(figure.marks):,} results")
    landmarks = [] if categories else figure.landmarks

    margin: float = _AXIS_MARGIN
    if categories and bars:
        margin = min(pixels(list(categories.values())) + 30, width * LABEL_SHARE)
    columns = columns_for(len(panels), int((width - margin) // _NARROWEST_PANEL))
    inner = int((width - margin - 12) / columns - _GAP * (columns - 1) / columns)
    view = _panel(figure, marks, landmarks, categories, inner, width)
    rows = [_data_row(figure, mark, categories) | {"order": panels[mark.panel]} for mark in marks]
    rows += [
        _data_row(figure, mark, None)
        | {
            "panel": panel,
            "order": order,
            "landmark": landmark_label(mark.result),
            "number": number,
        }
        for panel, order in panels.items()
        for number, mark in enumerate(landmarks)
    ]
    spec = frame(figure.plot.title, notes, rows, width)
    if list(panels) == [""]:
        return spec | view
    header = {"title": None, "labelLimit": inner}
    facet = {"field": "panel", "type": "nominal", "sort": {"field": "order"}, "header": header}
    if columns == 1:
        spec["resolve"] = {"axis": {"x": "independent"}}
    return spec | {"facet": facet, "columns": columns, "spacing": _GAP, "spec": view}


def frame(title: str, notes: Sequence[str], rows: Sequence[Spec], width: int) -> Spec:
    """What every specification has: its titles, its theme and its data."""
    return {
        "$schema": SCHEMA,
        "title": {
            "text": textwrap.wrap(one_line(title), int(width / _TITLE_CHARACTER)),
            "subtitle": textwrap.wrap(" · ".join(notes), int(width / CHARACTER)),
        },
        "background": "transparent",
        "config": CONFIG,
        "data": {"values": rows},
    }


def _categories(figure: Figure, marks: Sequence[Mark]) -> dict[object, str]:
    """The label of each value of x, in order, for a plot whose x is not a numeric scale."""
    values = sorted(dict.fromkeys(mark.x for mark in marks), key=value_order)
    return {v: one_line(format_setting(v, figure.x.unit == BYTES)) for v in values}


def _data_row(figure: Figure, mark: Mark, categories: dict[object, str] | None) -> Spec:
    return {
        "x": categories[mark.x] if categories else mark.x,
        "y": mark.y,
        "run": mark.run,
        "marker": figure.runs[mark.run],
        "series": mark.series,
        "panel": mark.panel,
        "line": mark.line_id,
        "point": figure.describe(mark),
        "reading": figure.reading(mark),
    } | ({"slot": bar_slot(mark, categories)} if categories else {})


def _panel(
    figure: Figure,
    marks: Sequence[Mark],
    landmarks: Sequence[Mark],
    categories: dict[object, str] | None,
    inner: int,
    width: int,
) -> Spec:
    """One panel, `inner` pixels wide."""
    runs, series = list(figure.runs), list(dict.fromkeys(mark.series for mark in marks))
    tips = [("reading", "result"), ("point", "of")]
    if len(runs) > 1:
        tips.append(("run", "run"))
    paint: Spec = {"tooltip": [{"field": field, "title": title} for field, title in tips]}
    if series != [""]:
        paint["color"] = legend("series", figure.legend, series, width, palette(series))
    elif len(runs) > 1:
        paint["color"] = legend("run", "", runs, width, {"range": _by_run(figure, COLORS)})
    else:
        paint["color"] = {"value": _by_run(figure, COLORS)[0]}
    if figure.plot.mark == "bar" and categories:
        view = dot_view if len(runs) > MOST_RUNS_AS_BARS else bar_view
        return view(figure, marks, categories, paint, inner, width)
    # Where colour shows the series, a second channel tells the runs apart.
    overlaid = series != [""] and len(runs) > 1 and not figure.runs_have_panels
    overlay = legend("run", "", runs, width, {}) if overlaid else None

    height = max(150, min(300, int(inner * 0.62)))
    everything = [*marks, *landmarks]
    y = numeric_channel(figure.y, [mark.y for mark in everything], height // 36)
    if categories:
        labels = list(dict.fromkeys(categories.values()))
        upright = (pixels(labels) + 6) * len(labels) < inner
        axis = {"title": figure.x.title, "labelAngle": 0 if upright else -60, "labelOverlap": True}
        x: Spec = {"type": "ordinal", "scale": {"domain": labels}, "axis": axis}
    else:
        x = numeric_channel(figure.x, [float(mark.x) for mark in everything], inner // 48)
        x["scale"]["padding"] = 8
    place = {"x": x | {"field": "x"}, "y": y | {"field": "y"}}
    size = 42 if figure.plot.mark == "point" or len(marks) <= 40 else 18
    dots = {"type": "point", "filled": True, "size": size, "opacity": 0.9}
    joined = figure.plot.mark == "line"
    # Legends of one field merge, and a shape would hide the dashes.
    shape = overlay and overlay | (
        {"field": "marker", "scale": {}, "legend": None} if joined else {}
    )
    layers = [{"mark": dots, "encoding": paint | ({"shape": shape} if shape else {})}]
    if joined:
        stroke = {"color": paint["color"], "detail": {"field": "line"}}
        if overlay:
            key = overlay["legend"] | {"symbolType": "stroke", "symbolSize": 500}
            scale = {"domain": runs, "range": _by_run(figure, DASHES)}
            stroke["strokeDash"] = overlay | {"scale": scale, "legend": key}
        layers.insert(0, {"mark": {"type": "line", "strokeWidth": 1.6}, "encoding": stroke})
    if landmarks:
        spots = [
            (position(x["scale"], float(mark.x)) * inner, -position(y["scale"], mark.y) * height)
            for mark in landmarks
        ]
        offsets = label_offsets(
            spots, [pixels([landmark_label(mark.result)]) for mark in landmarks], inner
        )
        layers = [
            {"transform": [{"filter": "!datum.landmark"}], "layer": layers},
            landmark_layer(paint, shape, series == [""] and len(runs) > 1, offsets),
        ]
    return {"width": inner, "height": height, "encoding": place, "layer": layers}


def _by_run(figure: Figure, styles: Sequence[object]) -> list[object]:
    return [styles[place % len(styles)] for place in figure.runs.values()]
