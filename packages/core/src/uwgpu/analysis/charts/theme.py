"""The theme of every chart: its type, its colours and its legends."""

import math
from collections.abc import Sequence

from .scales import Spec

INK = "currentColor"
CHARACTER = 6.2
"""Pixels that a character of a label takes, on average."""
# Of medium lightness, which stands out from white and from black.
COLORS = [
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
DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [12, 4], [1, 4]]

CONFIG: Spec = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 14,
        "subtitleColor": INK,
        "subtitleFontSize": 11,
        "offset": 10,
    },
    "axis": {
        "labelColor": INK,
        "titleColor": INK,
        "domainColor": "#888",
        "tickColor": "#888",
        "gridColor": "#888",
        "gridOpacity": 0.22,
        "labelFontSize": 11,
        "titleFontWeight": "normal",
        "labelSeparation": 4,
    },
    "axisY": {"minExtent": 36},
    "legend": {
        "orient": "bottom",
        "direction": "horizontal",
        "layout": {"bottom": {"direction": "vertical", "margin": 6}},
        "labelColor": INK,
        "titleColor": INK,
        "labelFontSize": 11,
        "titleFontWeight": "normal",
        "symbolBaseFillColor": "#888",
        "symbolBaseStrokeColor": "#888",
        "symbolOpacity": 1,
        "offset": 10,
    },
    "header": {"labelColor": INK, "labelFontSize": 12, "labelPadding": 4},
}


def columns_for(panels: int, most: int) -> int:
    """As few columns as give the fewest rows."""
    return math.ceil(panels / math.ceil(panels / max(most, 1)))


def pixels(labels: Sequence[str]) -> float:
    """About how wide the longest label is."""
    return max(map(len, labels)) * CHARACTER


def palette(labels: Sequence[str]) -> Spec:
    """Distinct colours for a few names, and a ramp for many or for a row of numbers."""
    ordered = len(labels) > 4 and all(label[:1].isdigit() for label in labels)
    if len(labels) <= len(COLORS) and not ordered:
        return {"range": COLORS}
    stops = [bytes.fromhex(color[1:]) for color in _RAMP]
    colors = []
    for index in range(len(labels)):
        at = index / (len(labels) - 1) * (len(stops) - 1)
        left = min(int(at), len(stops) - 2)
        pairs = zip(stops[left], stops[left + 1], strict=True)
        colors.append("#" + bytes(round(a + (b - a) * (at - left)) for a, b in pairs).hex())
    return {"range": colors}


def legend(field: str, title: str, labels: Sequence[str], width: int, scale: Spec) -> Spec:
    """A channel for a field of names, with a legend in as many columns as `width` pixels hold."""
    room = width - 110
    columns = columns_for(len(labels), int(room // (pixels(labels) + 30)))
    return {
        "field": field,
        "type": "nominal",
        "scale": {"domain": list(labels)} | scale,
        "legend": {"title": title or None, "columns": columns, "labelLimit": room},
    }
