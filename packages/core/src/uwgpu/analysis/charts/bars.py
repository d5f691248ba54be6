"""Bar charts. `categories` maps each value of x to its label."""

from collections.abc import Sequence
from dataclasses import replace

from .figure import Figure, Mark
from .scales import Spec, numeric_channel
from .theme import INK, pixels

MAX_BARS = 96
MOST_RUNS_AS_BARS = 3
_LOG_DOTS = 8
"""The ratio of largest to smallest from which dots lie on a logarithmic scale."""
LABEL_SHARE = 0.45
"""The most of a chart's width that the bars' names may take."""


def first_bars(marks: list[Mark], categories: dict[object, str]) -> list[Mark]:
    """The marks that fit: `MAX_BARS` for each run and panel."""
    position = {value: index for index, value in enumerate(categories)}
    room = MAX_BARS * len({(mark.run, mark.panel) for mark in marks})
    kept = {id(mark) for mark in sorted(marks, key=lambda mark: position[mark.x])[:room]}
    return [mark for mark in marks if id(mark) in kept]


def bar_view(
    figure: Figure,
    marks: Sequence[Mark],
    categories: dict[object, str],
    paint: Spec,
    inner: int,
    width: int,
) -> Spec:
    """Bars lie on their sides, so that their names read at any width."""
    # A reading stands at the end of its bar, in room that the scale leaves for it.
    length = max(int(inner - pixels([figure.reading(mark) for mark in marks])), 40)
    x = numeric_channel(figure.y, [mark.y for mark in marks], length // 60)
    x["scale"]["range"] = [0, length]
    groups: dict[str, dict[str, None]] = {label: {} for label in categories.values()}
    for mark in marks:
        groups[categories[mark.x]][bar_slot(mark, categories)] = None
    # Where most categories have several bars, a gap sets each category apart.
    spaced = len(groups) * 1.5 < sum(map(len, groups.values()))
    slots: list[str] = []
    for label, group in groups.items():
        slots += group
        if spaced:
            slots.append(label)  # No bar has this slot, so it leaves a gap.
    names = _names_axis(figure, width)
    if spaced:
        slots.pop()
        names["values"] = [next(iter(group)) for group in groups.values()]
    y = {"field": "slot", "type": "nominal", "scale": {"domain": slots}, "axis": names}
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


def dot_view(
    figure: Figure,
    marks: Sequence[Mark],
    categories: dict[object, str],
    paint: Spec,
    inner: int,
    width: int,
) -> Spec:
    """For many runs: each category has one row, on which each run has a dot."""
    values = [mark.y for mark in marks]
    wide = 0 < min(values) * _LOG_DOTS <= max(values)
    x = numeric_channel(replace(figure.y, log=figure.y.log or wide), values, inner // 60)
    labels = list(dict.fromkeys(categories.values()))
    axis = _names_axis(figure, width) | {"grid": True}
    y = {"field": "x", "type": "nominal", "scale": {"domain": labels}, "axis": axis}
    # With the same field and legend as the colour, the two share one key.
    shape = paint["color"] | {"scale": {"domain": paint["color"]["scale"]["domain"]}}
    return {
        "width": inner,
        "height": len(labels) * 16,
        "mark": {"type": "point", "filled": True, "size": 60, "opacity": 0.9},
        "encoding": paint | {"x": x | {"field": "y"}, "y": y, "shape": shape},
    }


def _names_axis(figure: Figure, width: int) -> Spec:
    return {
        "title": None if figure.plot.x == "benchmark" else figure.x.title,
        "labelExpr": "split(datum.value, '\\n')[0]",
        "labelLimit": int(width * LABEL_SHARE - 30),
        "labelPadding": 6,
        "ticks": False,
    }


def bar_slot(mark: Mark, categories: dict[object, str]) -> str:
    """The row that a bar has to itself. Its label is the first line."""
    return f"{categories[mark.x]}\n{mark.line_id}"
