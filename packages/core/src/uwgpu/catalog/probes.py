"""Probes: benchmarks whose curves tell something of a device's architecture."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from uwgpu_api_types import Result, Run, Value

from ..errors import explain

NOT_VISIBLE = "not visible"

_STEADY = 1.1
"""A point counts only if a second sample comes within this factor of its best."""


@dataclass(frozen=True)
class Finding:
    """One line of a portrait, such as "Subgroup size" and "32 threads"."""

    name: str
    text: str


@dataclass(frozen=True)
class Probe:
    """Declares a part of the portrait, for runs that measured any of `benchmarks`.

    `read` returns the text of one line called `name`, or several findings, or nothing if the run
    does not show the trait. The run may be a stranger's upload, so it must expect any values.
    """

    name: str
    benchmarks: Sequence[str]
    read: Callable[[Run], str | Sequence[Finding] | None]

    def findings(self, run: Run) -> list[Finding]:
        try:
            found = self.read(run) or NOT_VISIBLE
        except Exception as error:  # A plug-in's mistake must not cost a run its report.
            warnings.warn(f"the probe {self.name!r} failed: {explain(error)}", stacklevel=1)
            found = NOT_VISIBLE
        return [Finding(self.name, found)] if isinstance(found, str) else list(found)


def curve(run: Run, benchmark: str, axis: str, **where: Value) -> dict[float, float]:
    """The steady, verified values of a benchmark along an axis, among results that match `where`.

    Where other parameters vary too, this is the longest curve over which they do not.
    """
    curves: dict[object, dict[float, float]] = defaultdict(dict)
    for result in run.results:
        if result.benchmark != benchmark or not where.items() <= result.params.items():
            continue
        x = result.settings.get(axis)
        if isinstance(x, int | float) and x > 0 and result.value and _is_steady(result):
            others = frozenset(item for item in result.params.items() if item[0] != axis)
            curves[result.version, result.quick, result.unchecked, others][x] = result.value
    longest = max(curves.values(), key=len, default={})
    return dict(sorted(longest.items()))


def _is_steady(result: Result) -> bool:
    best = sorted(result.samples)[:2]
    return result.status == "ok" and len(best) == 2 and best[1] <= best[0] * _STEADY
