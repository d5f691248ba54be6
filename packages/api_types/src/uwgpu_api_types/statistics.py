"""What a list of samples says about itself."""

import math
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from .base import Model, Seconds

Spread = Annotated[float, Field(ge=0, le=1e8)]

# Two-sided 95% quantiles of Student's t, for 1 to 9 degrees of freedom.
_T95 = (12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060, 2.2622)


def student_t95(degrees: int) -> float:
    """The two-sided 95% quantile of Student's t, to four digits."""
    if degrees <= len(_T95):
        return _T95[degrees - 1]
    # The expansion around the normal quantile, in powers of 1 / degrees.
    return 1.959964 + 2.372271 / degrees + 2.822499 / degrees**2 + 2.555850 / degrees**3


class Stats(Model):
    """Describes a result's samples, in seconds."""

    min: Seconds
    max: Seconds
    mean: Spread
    median: Spread
    stddev: Spread
    ci95: Spread | None
    """The half-width of the mean's 95% interval. It is not the error of `value`."""

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Stats":
        ordered, count = sorted(samples), len(samples)
        mean = math.fsum(ordered) / count
        stddev = math.sqrt(math.fsum([(s - mean) ** 2 for s in ordered]) / max(count - 1, 1))
        return cls(
            min=ordered[0],
            max=ordered[-1],
            mean=mean,
            median=(ordered[count // 2] + ordered[(count - 1) // 2]) / 2,
            stddev=stddev,
            ci95=student_t95(count - 1) * stddev / math.sqrt(count) if count > 1 else None,
        )
