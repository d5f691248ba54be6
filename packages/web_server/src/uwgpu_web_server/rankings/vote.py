"""From devices' sweeps of an axis to the value to ship. No one run or device can decide it."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from uwgpu.analysis import in_order
from uwgpu.catalog.axes import AUTO
from uwgpu_api_types import Value
from uwgpu_api_types.http import Score

# A failure that only one device reports is set aside once this many others have a rate there.
# A fault is often the machine's, such as a lost device. A skip is a real limit, so it takes more.
_OUTVOTE_A_FAULT = 3
_OUTVOTE_A_SKIP = 9
_FAILURE_MARGIN = 0.05
"""A value may fail on this share of the devices more than the most reliable value does."""


@dataclass(eq=False)
class Sweep:
    """What is known of one device along the axis, at one setting of everything else."""

    device: Hashable
    platform: int = 0
    """A row of `platforms` that stands for the device under this backend and host."""
    problem: str = "{}"
    """The other axes' values, as JSON."""
    speeds: dict[Value, float] = field(default_factory=dict)
    """For each value that has a rate. Higher is better."""
    skips: set[Value] = field(default_factory=set)
    faults: set[Value] = field(default_factory=set)
    """The values that were only ever wrong or failed."""
    runs: dict[Value, int] = field(default_factory=dict)
    """How many runs tried each value."""

    @property
    def tried(self) -> set[Value]:
        return set(self.runs)


def voting_sweeps(sweeps: Sequence[Sweep], grid: Collection[Value]) -> list[Sweep]:
    """The sweeps that count. `grid` is the axis's declared sweep.

    The best of two poor values is no device's best. So the sweeps that cover the most of the grid
    name a favourite, and any other sweep counts only if it tried that.
    """
    sweeps = _without_lone_failures([s for s in sweeps if s.speeds and len(s.tried) > 1])
    covered = [len(sweep.tried.intersection(grid)) for sweep in sweeps]
    widest = max(covered, default=0)
    fullest = [sweep for sweep, count in zip(sweeps, covered, strict=True) if count == widest]
    favourite = safest(scores_of(fullest))
    return [sweep for sweep in sweeps if favourite in sweep.tried]


def _without_lone_failures(sweeps: Sequence[Sweep]) -> list[Sweep]:
    working: dict[Value, set[Hashable]] = defaultdict(set)
    skipping: dict[Value, set[Hashable]] = defaultdict(set)
    faulting: dict[Value, set[Hashable]] = defaultdict(set)
    for sweep in sweeps:
        for value in sweep.speeds:
            working[value].add(sweep.device)
        for value in sweep.skips:
            skipping[value].add(sweep.device)
        for value in sweep.faults:
            faulting[value].add(sweep.device)

    def outvoted(failing: dict[Value, set[Hashable]], needed: int) -> set[Value]:
        return {v for v in failing if len(failing[v]) == 1 and len(working[v]) >= needed}

    skips, faults = outvoted(skipping, _OUTVOTE_A_SKIP), outvoted(faulting, _OUTVOTE_A_FAULT)
    return [sweep for sweep in sweeps if not (sweep.skips & skips or sweep.faults & faults)]


def scores_of(sweeps: Sequence[Sweep]) -> list[Score]:
    """Each value's score. A device with several sweeps votes with their mean."""
    shares: dict[Value, dict[Hashable, list[float]]] = defaultdict(lambda: defaultdict(list))
    attempts: dict[Value, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
    for sweep in sweeps:
        best = max(sweep.speeds.values())
        for value, speed in sweep.speeds.items():
            shares[value][sweep.device].append(speed / best)
        for value, runs in sweep.runs.items():
            attempts[value][sweep.device].append(runs)
    scores = []
    for value in in_order(sorted(attempts, key=str)):
        rated, tried = shares[value], attempts[value]
        votes = [fmean(own) for own in rated.values()]
        p10, median = np.quantile(votes, [0.1, 0.5]) if votes else (None, None)
        failures = [1 - len(rated.get(device, ())) / len(own) for device, own in tried.items()]
        scores.append(
            Score(
                value=value,
                median=median,
                p10=p10,
                skipped=fmean(failures),
                runs=sum(max(own) for own in tried.values()),
                devices=len(tried),
            )
        )
    return scores


def safest(scores: Sequence[Score]) -> Value | None:
    """Of the values that are widely tried and fail least, that with the best 10th percentile."""
    ran = [score for score in scores if score.p10 is not None and score.value != AUTO]
    if not ran:
        return None
    most = max(score.devices for score in ran)
    tried = [score for score in ran if 2 * score.devices >= most]
    fewest = min(score.skipped for score in tried)
    reliable = [score for score in tried if score.skipped <= fewest + _FAILURE_MARGIN]
    return max(reliable, key=lambda score: (score.p10, score.median)).value
