"""Other benchmarks' best results, drawn as labelled diamonds on a plot."""

import math
from collections.abc import Sequence

from uwgpu_api_types import Result

from .scales import Spec
from .theme import INK


def landmark_label(result: Result) -> str:
    name = result.benchmark
    return f"{name} (unverified)" if result.status == "unverified" else name


def label_offsets(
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


def landmark_layer(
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
