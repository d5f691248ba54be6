"""A chart of plain dots and lines, for what is no plot of results against an axis."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .landmarks import label_offsets, landmark_layer
from .scales import Quantity, Spec, numeric_channel, position
from .theme import legend, palette, pixels
from .vega import frame

_MARGIN = 102
"""Pixels beside the panel, for its y axis."""
_TICK_PIXELS = 70


class Dot(NamedTuple):
    x: float
    y: float
    series: str
    """Gives it its colour. The dots of one series in `Sketch.lines` are joined."""
    tip: str = ""
    label: str = ""
    """With a label, it is drawn as a diamond."""


@dataclass
class Sketch:
    """The dots and lines of one panel, with its axes' quantities and its notes."""

    title: str
    x: Quantity
    y: Quantity
    dots: list[Dot] = field(default_factory=list)
    lines: list[Dot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stepped: bool = False
    """Whether a line keeps its height until its next dot."""
    x_labels: Sequence[str] = ()
    """Names for the positions 0, 1, 2 and so on. They enter an expression: no user's text."""


def sketch_spec(sketch: Sketch, width: int) -> Spec:
    inner = width - _MARGIN
    height = max(150, min(300, int(inner * 0.62)))
    everything = [*sketch.dots, *sketch.lines]
    x = numeric_channel(sketch.x, [dot.x for dot in everything], inner // _TICK_PIXELS)
    y = numeric_channel(sketch.y, [dot.y for dot in everything], height // 36)
    x["scale"]["padding"] = 8
    if sketch.x_labels:
        x["axis"]["labelExpr"] = f"{json.dumps(list(sketch.x_labels))}[datum.value] || ''"
    names = list(dict.fromkeys(dot.series for dot in everything))
    color = legend("series", "", names, width, palette(names))
    if len(names) == 1:
        color["legend"] = None
    paint = {"color": color, "tooltip": {"field": "tip"}}
    line = {"type": "line", "interpolate": "step-after" if sketch.stepped else "linear"}
    point = {"type": "point", "filled": True, "size": 42 if len(sketch.dots) <= 40 else 18}
    layers = [
        {"transform": [{"filter": "datum.joined"}], "mark": line, "encoding": {"color": color}},
        {"transform": [{"filter": "datum.plain"}], "mark": point, "encoding": paint},
    ]
    labelled = [dot for dot in sketch.dots if dot.label]
    if labelled:
        spots = [
            (position(x["scale"], dot.x) * inner, -position(y["scale"], dot.y) * height)
            for dot in labelled
        ]
        offsets = label_offsets(spots, [pixels([dot.label]) for dot in labelled], inner)
        layers.append(landmark_layer(paint, None, True, offsets))
    rows = [dot._asdict() | {"joined": True} for dot in sketch.lines]
    rows += [dot._asdict() | {"plain": True} for dot in sketch.dots if not dot.label]
    rows += [dot._asdict() | {"landmark": dot.label, "number": n} for n, dot in enumerate(labelled)]
    place = {"x": x | {"field": "x"}, "y": y | {"field": "y"}}
    view = {"width": inner, "height": height, "encoding": place, "layer": layers}
    return frame(sketch.title, sketch.notes, rows, width) | view
