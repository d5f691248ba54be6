"""Finds the levels of a memory hierarchy in a curve of cost against working set."""

import itertools
import statistics
from collections.abc import Mapping
from dataclasses import dataclass

_FLAT = 1.15
"""The points of a plateau lie within this factor of each other."""
_POINTS, _SPAN = 3, 2
"""A plateau has at least this many points, and its sizes span at least this factor."""
_STEP = 1.4
"""Plateaus whose costs differ by less than this factor are one level."""
_MISSING = 1.25
"""A working set no longer fits a level once it costs this factor more than the plateau."""
_SHARP = 4
"""A step is placed only if the sizes on either side of it are within this factor."""


@dataclass(frozen=True)
class Level:
    """A plateau of the curve."""

    cost: float
    """The median over the plateau: a latency, or the inverse of a bandwidth."""
    first: float
    """The smallest size on the plateau."""
    fits: float
    """The largest size that still has about this cost."""
    spills: float | None
    """The next size that was measured. None for the last level, whose end the curve lacks."""


def find_levels(costs: Mapping[float, float]) -> list[Level]:
    """The levels, fastest first, of a curve that maps sizes to positive costs.

    Empty unless the curve has a step, and nothing that a hierarchy of caches cannot explain.
    """
    sizes = sorted(costs)

    def cost_of(plateau: list[float]) -> float:
        return statistics.median(costs[size] for size in plateau)

    plateaus: list[list[float]] = []
    for plateau in _plateaus(sizes, costs):
        rise = cost_of(plateau) / cost_of(plateaus[-1]) if plateaus else _STEP
        if rise >= _STEP:
            plateaus.append(plateau)
        elif rise > 1 / _STEP:
            plateaus[-1] += plateau
        else:
            return []
    if len(plateaus) < 2:
        return []
    levels = []
    for plateau, following in itertools.pairwise(plateaus):
        limit = cost_of(plateau) * _MISSING
        fits = max(size for size in sizes if size < following[0] and costs[size] < limit)
        spills = min(size for size in sizes if size > fits)
        returns = any(costs[size] < cost_of(plateau) * _FLAT for size in sizes if size > fits)
        if returns or spills > fits * _SHARP:
            return []
        levels.append(Level(cost_of(plateau), plateau[0], fits, spills))
    return [*levels, Level(cost_of(plateaus[-1]), plateaus[-1][0], sizes[-1], None)]


def _plateaus(sizes: list[float], costs: Mapping[float, float]) -> list[list[float]]:
    """Flat runs. They grow from the large end, as a step's tail fades out only slowly."""
    runs: list[list[float]] = []
    low = high = 0.0
    for size in reversed(sizes):
        low, high = min(low, costs[size]), max(high, costs[size])
        if not runs or high > low * _FLAT:
            runs.append([])
            low = high = costs[size]
        runs[-1].append(size)
    wide = [run for run in runs if len(run) >= _POINTS and run[0] >= run[-1] * _SPAN]
    return [run[::-1] for run in reversed(wide)]
