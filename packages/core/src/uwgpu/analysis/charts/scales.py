"""Numeric axes, with their ticks chosen and labelled here: Vega knows no binary units."""

import itertools
import json
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeAlias

from ...quantities import format_bytes, format_value

Spec: TypeAlias = dict[str, Any]

BYTES = "B"


@dataclass(frozen=True)
class Quantity:
    """What an axis of a chart shows."""

    title: str
    unit: str = ""
    """A result's unit, `BYTES`, or empty for a plain number."""
    log: bool = False

    @property
    def measured(self) -> bool:
        """Whether it is a rate or a time, as opposed to a parameter."""
        return self.unit not in ("", BYTES)


def numeric_channel(quantity: Quantity, values: Collection[float], most: int) -> Spec:
    """The `scale` and `axis` of a Vega-Lite channel, with no more than about `most` ticks."""
    low, high, most = min(values), max(values), max(most, 2)
    sizes = [abs(value) for value in values if value]
    powers_of_two = all(math.frexp(size)[0] == 0.5 for size in sizes)
    binary = quantity.unit == BYTES or (powers_of_two and not quantity.measured)
    log = quantity.log and bool(sizes)
    if log:
        ticks, scale = _logarithmic(low, high, min(sizes), max(sizes), binary, most)
    else:
        whole = not quantity.measured and all(float(value).is_integer() for value in values)
        low, high = (min(low, 0), max(high, 0)) if quantity.measured else (low, high)
        ticks = _linear_ticks(low, high, quantity.unit == BYTES, whole, most)
        scale = {"domain": [ticks[0], ticks[-1]] if quantity.measured else [low, high]}
    if not quantity.measured and len(own := sorted(set(values))) <= most:
        # A few values that stand well apart are their own best ticks.
        places = [position(scale, value) for value in own]
        if all(right - left >= 0.8 / most for left, right in itertools.pairwise(places)):
            ticks = own
    title, labels = _label(quantity, ticks, log, binary)
    # The expression holds only numbers and text made from numbers.
    lookup = f"{json.dumps(labels, ensure_ascii=False)}[indexof({json.dumps(ticks)}, datum.value)]"
    return {
        "type": "quantitative",
        "scale": scale | {"nice": False},
        "axis": {"title": title, "values": ticks, "labelExpr": lookup, "labelOverlap": "greedy"},
    }


def position(scale: Spec, value: float) -> float:
    """How far along a scale a value lies, from 0 to 1."""
    points = [value, *scale["domain"]]
    if scale.get("type") == "log":
        points = [math.log(point) for point in points]
    elif scale.get("type") == "symlog":
        points = [math.copysign(math.log1p(abs(p) / scale["constant"]), p) for p in points]
    at, low, high = points
    return float((at - low) / ((high - low) or 1))


def _linear_ticks(low: float, high: float, binary: bool, whole: bool, most: int) -> list[float]:
    """Ticks that enclose the values, in steps of a power of two, or of 1, 2 or 5 of a decade."""
    smallest_step = 1 if whole else 1e-30
    rough = max((high - low or 1) / most, smallest_step)
    if binary:
        step = 2.0 ** math.ceil(math.log2(rough))
    else:
        decade = 10.0 ** math.floor(math.log10(rough))
        step = next(m * decade for m in (1, 2, 5, 10) if m * decade >= rough * 0.999)
    first, last = math.floor(low / step), math.ceil(high / step)
    return [float(f"{n * step:.15g}") for n in range(first, max(last, first + 1) + 1)]


def _logarithmic(
    low: float, high: float, smallest: float, largest: float, binary: bool, most: int
) -> tuple[list[float], Spec]:
    """The ticks and the scale. `smallest` and `largest` are the magnitudes, zero aside."""
    if not binary:
        smallest, largest = _round_out(smallest, -1), _round_out(largest, 1)
    ticks = _log_ticks(smallest, largest, binary, most)
    if low > 0:
        return ticks, {"type": "log", "domain": [smallest, largest]}
    # A logarithm has no place for zero or less. This scale is linear there, and loses no point.
    ticks = [*(-t for t in reversed(ticks) if -t >= low), 0, *(t for t in ticks if t <= high)]
    return ticks, {"type": "symlog", "constant": smallest, "domain": [low, max(high, 0)]}


def _round_out(value: float, direction: int) -> float:
    """The nearest 1, 2 or 5 of a decade that is at or beyond `value`."""
    power = math.floor(math.log10(value))
    near = [float(f"{m}e{p}") for p in (power - 1, power, power + 1) for m in (1, 2, 5)]
    return next(n for n in near[::direction] if (n - value) * direction >= 0)


def _log_ticks(low: float, high: float, binary: bool, most: int) -> list[float]:
    """The densest pattern of ticks that has room: 1-2-5, every power, every other, and so on."""
    logarithm = math.log2 if binary else math.log10
    powers = range(math.floor(logarithm(low)), math.ceil(logarithm(high)) + 1)
    patterns = [] if binary else [[float(f"{m}e{p}") for p in powers for m in (1, 2, 5)]]
    for stride in (1, 2, 5, 10, 20) if binary else (1, 2, 3, 6, 12):
        patterns.append([2.0**p if binary else float(f"1e{p}") for p in powers if p % stride == 0])
    inside = [[tick for tick in pattern if low <= tick <= high] for pattern in patterns]
    usable = [ticks for ticks in inside if len(ticks) > 1] or [[low, high]]
    return next((ticks for ticks in usable if len(ticks) <= most + 1), usable[-1])


def _label(
    quantity: Quantity, ticks: list[float], log: bool, binary: bool
) -> tuple[str, list[str]]:
    """The axis's title, and a label for each tick."""
    title, unit = quantity.title, quantity.unit
    if unit == BYTES:
        return title, [format_bytes(int(tick)) for tick in ticks]
    if not unit:
        if binary and log and ticks[0] >= 1 and ticks[-1] >= 2**16:
            return title, [f"2^{math.log2(tick):.0f}" for tick in ticks]
        return title, [f"{tick:,.0f}" if abs(tick) >= 1000 else f"{tick:.4g}" for tick in ticks]
    if log:
        return title, [re.sub(r"\.0+ ", " ", format_value(tick, unit)) for tick in ticks]
    # On a linear axis one prefix serves all ticks, and stands in the title.
    widest = max(map(abs, ticks))
    digits, prefixed = format_value(widest, unit).split(" ", 1)
    factor = 1000.0 ** round(math.log(widest / float(digits), 1000))
    return f"{title} ({prefixed})", [f"{tick / factor:.4g}" for tick in ticks]
