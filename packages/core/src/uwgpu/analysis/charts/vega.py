"""A figure as a Vega-Lite specification.

Users' text travels only as data and as literal titles, never inside an expression. Text and rules
are `currentColor` on no background, so that one specification suits a light page and a dark one.
"""

import math
import textwrap
from collections.abc import Sequence

from ...quantities import format_setting
from ..text import is_number, one_line, value_order
from .figure import Figure, Mark
from .scales import BYTES, Spec, numeric_channel, position
from .theme import CHARACTER, COLORS, CONFIG, DASHES, INK, columns_for, legend, palette, pixels

VERSION = "6.4"
SCHEMA = f"https://vega.github.io/schema/vega-lite/v{VERSION}.json"
MAX_PANELS = 24
MAX_BARS = 96
_GAP = 22
"""Pixels between panels."""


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

    margin = min(pixels(list(words.values())) + 30, width * 0.45) if words and bars else 90
    columns = columns_for(len(panels), int((width - margin) // 230))
    inner = int((width - margin - 12) / columns - _GAP * (columns - 1) / columns)
    view = _view(figure, marks, landmarks, words, inner, width)
    rows = [_row(figure, mark, words) | {"order": panels[mark.panel]} for mark in marks]
    rows += [
        _row(figure, mark, None)
        | {"panel": panel, "order": order, "landmark": _landmark(mark), "number": number}
        for panel, order in panels.items()
        for number, mark in enumerate(landmarks)
    ]
    spec: Spec = {
        "$schema": SCHEMA,
        "title": {
            "text": textwrap.wrap(one_line(figure.plot.title), int(width / 7.8)),
            "subtitle": textwrap.wrap(" · ".join(notes), int(width / CHARACTER)),
        },
        "background": "transparent",
        "config": CONFIG,
        "data": {"values": rows},
    }
    if list(panels) == [""]:
        return spec | view
    header = {"title": None, "labelLimit": inner}
    facet = {"field": "panel", "type": "nominal", "sort": {"field": "order"}, "header": header}
    if columns == 1:
        spec["resolve"] = {"axis": {"x": "independent"}}
    return spec | {"facet": facet, "columns": columns, "spacing": _GAP, "spec": view}


def _categories(figure: Figure, marks: Sequence[Mark]) -> dict[object, str]:
    values = sorted(dict.fromkeys(mark.x for mark in marks), key=value_order)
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
        "marker": figure.runs[mark.run],
        "series": mark.series,
        "panel": mark.panel,
        "line": _line(mark),
        "point": figure.describe(mark),
        "reading": figure.reading(mark),
    } | ({"slot": _slot(mark, words)} if words else {})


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
    runs, series = list(figure.runs), list(dict.fromkeys(mark.series for mark in marks))
    tips = [("reading", "result"), ("point", "of"), *[("run", "run")] * (len(runs) > 1)]
    paint: Spec = {"tooltip": [{"field": field, "title": title} for field, title in tips]}
    if series != [""]:
        paint["color"] = legend("series", figure.legend, series, width, palette(series))
    elif len(runs) > 1:
        paint["color"] = legend("run", "", runs, width, {"range": _by_run(figure, COLORS)})
    else:
        paint["color"] = {"value": _by_run(figure, COLORS)[0]}
    overlay = legend("run", "", runs, width, {}) if series != [""] and len(runs) > 1 else None
    if figure.plot.mark == "bar" and words:
        return _bars(figure, marks, words, paint, overlay, inner, width)

    height = max(150, min(300, int(inner * 0.62)))
    everything = [*marks, *landmarks]
    y = numeric_channel(figure.y, [mark.y for mark in everything], height // 36)
    if words:
        labels = list(dict.fromkeys(words.values()))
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
        offsets = _label_offsets(spots, [pixels([_landmark(mark)]) for mark in landmarks], inner)
        layers = [
            {"transform": [{"filter": "!datum.landmark"}], "layer": layers},
            _landmark_layer(paint, shape, series == [""] and len(runs) > 1, offsets),
        ]
    return {"width": inner, "height": height, "encoding": place, "layer": layers}


def _by_run(figure: Figure, styles: Sequence[object]) -> list[object]:
    return [styles[place % len(styles)] for place in figure.runs.values()]


def _label_offsets(
    spots: Sequence[tuple[float, float]], widths: Sequence[float], room: int
) -> list[tuple[int, int]]:
    """Each label goes beside its spot, on the side with room, and down until it is clear."""
    taken = [(x - 4, x + 4, y) for x, y in spots]
    offsets = {}
    for index in sorted(range(len(spots)), key=lambda index: spots[index][1]):
        (x, y), width = spots[index], widths[index]
        dx, dy = 7 if x + width <= room else -7, 0
        left, right = sorted((x + dx, x + dx + math.copysign(width, dx)))
        while any(
            left < end and start < right and abs(y + dy - at) < 10 for start, end, at in taken
        ):
            dy += 2
        taken.append((left, right, y + dy))
        offsets[index] = dx, dy
    return [offsets[index] for index in range(len(spots))]


def _landmark_layer(
    paint: Spec, overlay: Spec | None, colored: bool, offsets: Sequence[tuple[int, int]]
) -> Spec:
    color = paint["color"] if colored else {"value": INK}
    diamond = {"type": "point", "shape": "diamond", "filled": True, "size": 70, "opacity": 1}
    dx, dy = (f"{list(column)}[datum.number]" for column in zip(*offsets, strict=True))
    label = {
        "type": "text",
        "fontSize": 10,
        "align": {"expr": f"{dx} > 0 ? 'left' : 'right'"},
        "dx": {"expr": dx},
        "dy": {"expr": dy},
    }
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
    words: dict[object, str],
    paint: Spec,
    overlay: Spec | None,
    inner: int,
    width: int,
) -> Spec:
    """Bars lie on their sides, so that their names read at any width."""
    # A reading stands at the end of its bar, in room that the scale leaves for it.
    length = max(int(inner - pixels([figure.reading(mark) for mark in marks])), 40)
    x = numeric_channel(figure.y, [mark.y for mark in marks], length // 60)
    x["scale"]["range"] = [0, length]
    groups: dict[str, dict[str, None]] = {label: {} for label in words.values()}
    for mark in marks:
        groups[words[mark.x]][_slot(mark, words)] = None
    spaced = len(groups) * 1.5 < sum(map(len, groups.values()))
    slots = [slot for label, group in groups.items() for slot in [*group, *[label] * spaced]]
    names: Spec = {
        "title": None if figure.plot.x == "benchmark" else figure.x.title,
        "labelExpr": "split(datum.value, '\\n')[0]",
        "labelLimit": int(width * 0.45 - 30),
        "labelPadding": 6,
        "ticks": False,
    }
    if spaced:
        slots.pop()
        names["values"] = [next(iter(group)) for group in groups.values()]
    y = {"field": "slot", "type": "nominal", "scale": {"domain": slots}, "axis": names}
    if overlay:
        scale = overlay["scale"] | {"range": [1, 0.4]}
        paint = paint | {"opacity": overlay | {"type": "ordinal", "scale": scale}}
    # A bar's length means nothing on a logarithmic scale.
    bar = {"type": "bar", "xOffset": 1}  # The shortest one still shows its colour.
    shape = {"type": "point", "filled": True, "size": 70} if figure.y.log else bar
    text = {"type": "text", "align": "left", "dx": 7, "fontSize": 10, "color": INK}
    return {
        "width": inner,
        "height": len(slots) * (13 if spaced else 18),
        "encoding": {"x": x | {"field": "y", "stack": None}, "y": y},
        "layer": [
            {"mark": shape, "encoding": paint},
            {"mark": text, "encoding": {"text": {"field": "reading"}}},
        ],
    }


def _slot(mark: Mark, words: dict[object, str]) -> str:
    """The row that a bar has to itself. Its label is the first line."""
    return f"{words[mark.x]}\n{_line(mark)}"
