"""Bar charts. `categories` maps each value of x to its label."""

from collections.abc import Sequence

from .figure import Figure, Mark
from .scales import Spec, numeric_channel
from .theme import INK, pixels

MAX_BARS = 96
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
    overlay: Spec | None,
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
    names: Spec = {
        "title": None if figure.plot.x == "benchmark" else figure.x.title,
        "labelExpr": "split(datum.value, '\\n')[0]",
        "labelLimit": int(width * LABEL_SHARE - 30),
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


def bar_slot(mark: Mark, categories: dict[object, str]) -> str:
    """The row that a bar has to itself. Its label is the first line."""
    return f"{categories[mark.x]}\n{mark.line_id}"
