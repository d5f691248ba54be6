"""How much faster one result is than another, and how sure that is."""

import math
from typing import Literal, NamedTuple

from uwgpu_api_types import Result

Verdict = Literal["faster", "slower", "same", "unclear"]

ENOUGH_SAMPLES = 20
"""From this many samples on, a result's times run from its best to its 80th percentile."""
_WIDENING = 5
"""Found by simulation: 3 samples then raise no more false alarms than 20 do on drifting noise."""
_LONE_SAMPLE = 1.25
"""One sample shows no spread. Its time is taken to be off by up to this factor, either way."""


class Ratio(NamedTuple):
    """NEW's speed over BASE's. Above 1 is better, for a latency too."""

    best: float
    """By the best sample of each, as the results' values are."""
    low: float
    high: float

    def verdict(self, tolerance: float) -> Verdict:
        """`same` if the whole range is within `tolerance` percent of 1."""
        if max(1 - self.low, self.high - 1) <= tolerance / 100:
            return "same"
        return "faster" if self.low > 1 else "slower" if self.high < 1 else "unclear"

    def __str__(self) -> str:
        return f"{_digits(self.best)}x ({_digits(self.low)} to {_digits(self.high)})"


def _digits(factor: float) -> str:
    return f"{factor:.3f}" if 0.1 <= factor < 10 else f"{factor:.3g}"


def ratio(base: Result, new: Result) -> Ratio:
    """The ratio of two results that have rates."""
    (base_best, base_low, base_high), (new_best, new_low, new_high) = _times(base), _times(new)
    return Ratio(base_best / new_best, base_low / new_high, base_high / new_low)


def _times(result: Result) -> tuple[float, float, float]:
    """Seconds for a unit of work: the best, and the least and most that a rerun's best may be."""
    assert result.amount
    times = sorted(sample / result.amount for sample in result.samples + result.throttled_samples)
    best, gaps = times[0], len(times) - 1
    if not gaps:
        return best, best / _LONE_SAMPLE, best * _LONE_SAMPLE
    below = math.floor(0.8 * gaps)
    p80 = times[below] + (times[below + 1] - times[below]) * (0.8 * gaps - below)
    # Few samples understate the spread, and may have missed the best time too.
    widths = _WIDENING * max(1 / gaps - 1 / (ENOUGH_SAMPLES - 1), 0)
    margin = (p80 / best) ** widths
    return best, best / margin, p80 * margin
