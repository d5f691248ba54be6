"""How much faster one result is than another, and how sure that is.

The constants come from the simulation in tests/analysis/test_ranges.py.
"""

import math
import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from uwgpu_api_types import Result

Verdict = Literal["faster", "slower", "same", "unclear"]

ENOUGH_SAMPLES = 20
"""From this many samples on, a result's times run from its best to its 80th percentile."""
_WIDENING = 6
"""With it, 3 samples raise no more false alarms than 20 do."""
_LONE_SAMPLE = 1.25
"""One sample shows no spread. Its time is taken to be off by up to this factor, either way."""
_OUTLIER = 1.5
"""A sample that is this many times slower than every other one is an outlier."""
_OUTLIER_SPREADS = {3: 300, 4: 25, 5: 10}
"""So is one whose distance from the others is this many times their own spread, by sample count.

Two samples often agree by chance, so their spread says the least.
"""
_ROUNDS_RISK = 0.01
"""The chance that the true ratio lies outside a range that is taken from rounds."""


class Ratio(NamedTuple):
    """NEW's speed over BASE's, and its range. Above 1 is better, for a latency too."""

    best: float
    """By the best sample of each, as the results' values are. Over many rounds, their median."""
    low: float
    high: float

    def verdict(self, tolerance: float) -> Verdict:
        """`same` if the whole range is within `tolerance` percent of 1."""
        if max(1 - self.low, self.high - 1) <= tolerance / 100:
            return "same"
        if self.low > 1:
            return "faster"
        return "slower" if self.high < 1 else "unclear"

    @property
    def width(self) -> float:
        return self.high / self.low

    def __str__(self) -> str:
        return f"{_digits(self.best)}x ({_digits(self.low)} to {_digits(self.high)})"


def _digits(factor: float) -> str:
    return f"{factor:.3f}" if 0.1 <= factor < 10 else f"{factor:.3g}"


def ratio(base: Result, new: Result) -> Ratio:
    """The ratio of two results that have rates."""
    base_times, new_times = unit_times(base), unit_times(new)
    base_low, base_high = _time_range(base_times)
    new_low, new_high = _time_range(new_times)
    return Ratio(base_times[0] / new_times[0], base_low / new_high, base_high / new_low)


def unit_times(result: Result) -> list[float]:
    """Each sample as seconds for one unit of work, fastest first."""
    assert result.amount
    return sorted(sample / result.amount for sample in result.all_samples)


def _time_range(times: Sequence[float]) -> tuple[float, float]:
    """The least and the most that the best time of a rerun may be. `times` are sorted."""
    if _ends_in_outlier(times):
        times = times[:-1]
    best = times[0]
    if len(times) == 1:
        return best / _LONE_SAMPLE, best * _LONE_SAMPLE
    percentile_80 = statistics.quantiles(times, n=5, method="inclusive")[-1]
    # Few samples understate the spread, and may have missed the best time too.
    scarcity = max(1 / (len(times) - 1) - 1 / (ENOUGH_SAMPLES - 1), 0)
    margin = min((percentile_80 / best) ** (_WIDENING * scarcity), _LONE_SAMPLE)
    return best / margin, percentile_80 * margin


def _ends_in_outlier(times: Sequence[float]) -> bool:
    """Whether the slowest sample shows an interruption, and nothing about the kernel's spread."""
    # From six samples on, the slowest has no part in the 80th percentile anyway.
    if not 2 <= len(times) <= 5:
        return False
    gap, spread = math.log(times[-1] / times[-2]), math.log(times[-2] / times[0])
    if gap > math.log(_OUTLIER):
        return True
    return len(times) in _OUTLIER_SPREADS and gap > _OUTLIER_SPREADS[len(times)] * spread


def ratio_of_rounds(ratios: Sequence[float]) -> Ratio | None:
    """The median of the ratios of several rounds, with the range that the sign test gives it.

    Unlike the range of two results, this one narrows without end, whatever the noise is like.
    It needs eight rounds, and is None for fewer.
    """
    ordered, count = sorted(ratios), len(ratios)
    # Each round falls below the true median as a coin falls heads. Going inward from both ends,
    # `risk` is the chance that the median lies outside of the two rounds that have been reached.
    found, risk = None, 0.0
    for index in range(count // 2):
        risk += 2 * math.comb(count, index) / 2**count
        if risk > _ROUNDS_RISK:
            break
        found = Ratio(statistics.median(ordered), ordered[index], ordered[-1 - index])
    return found
