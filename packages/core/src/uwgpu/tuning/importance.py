"""Which axes mattered in a search."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..workload.generated import Array
from .space import Config

_MOST_LEVELS = 6
"""An axis with more values than this is cut into as many ranges."""
_TRIALS_A_LEVEL = 4


def importance(axes: Sequence[str], speeds: Mapping[Config, float]) -> dict[str, float]:
    """For each axis, its share of the differences in speed that the axes explain; largest first.

    The logarithm of the speed is fitted as a sum of one effect for each axis. An axis counts by
    how much worse the fit is without it, beyond what as many meaningless terms would give. The
    answer is empty where the trials are too few to tell.
    """
    rated = {config: speed for config, speed in speeds.items() if speed}
    if len(rated) < 3:
        return {}
    logarithms = np.log(list(rated.values()))
    most_levels = min(max(len(rated) // _TRIALS_A_LEVEL, 2), _MOST_LEVELS)
    terms = [_indicators(column, most_levels) for column in np.array(list(rated)).T]
    unexplained, used = _fit(terms, logarithms)
    if used >= len(rated):
        return {}
    noise = unexplained / (len(rated) - used)
    gains = {}
    for at, axis in enumerate(axes):
        without, used_without = _fit(terms[:at] + terms[at + 1 :], logarithms)
        gains[axis] = max(without - unexplained - noise * (used - used_without), 0)
    total = sum(gains.values())
    if total < 1e-12:
        return {}
    return {axis: gains[axis] / total for axis in sorted(gains, key=lambda axis: -gains[axis])}


def _indicators(positions: Array, most_levels: int) -> Array:
    """A column for each level of an axis, which is 1 for the trials on that level."""
    distinct, ranks = np.unique(positions, return_inverse=True)
    levels = min(len(distinct), most_levels)
    indicators: Array = np.eye(levels)[ranks * levels // len(distinct)]
    return indicators


def _fit(terms: Sequence[Array], targets: Array) -> tuple[float, int]:
    """The squared error of a least-squares fit, and the degrees of freedom that it has used."""
    design = np.hstack([np.ones((len(targets), 1)), *terms])
    weights, _, rank, _ = np.linalg.lstsq(design, targets)
    return float(np.sum((design @ weights - targets) ** 2)), int(rank)
