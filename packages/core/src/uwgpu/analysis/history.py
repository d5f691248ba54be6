"""Each result over a project's commits, and the steps in it."""

import itertools
import math
import statistics
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from uwgpu_api_types import Context, Platform, Result, Run

from ..quantities import format_settings
from .comparison.differences import platform_differences, result_differences
from .comparison.pairs import is_cold
from .comparison.ranges import ratio
from .comparison.rounds import pool
from .text import byte_axes, describe_platform, one_line

THRESHOLD = 5
"""The least change, in percent, that is a step."""
_ENOUGH_FOR_NOISE = 8
"""From this many commits on, a series shows how much it varies from run to run."""
_NOISE_MARGIN = 9
"""In lower quartiles of the changes between commits: about four standard deviations."""
_LARGEST_NOISE = math.log(1.5)
_LEVEL_COMMITS = 9
"""The level before a commit is the median of up to this many, since the last step."""


@dataclass
class Observation:
    """A result at one commit. Runs of one clean commit with the same WGSL are pooled."""

    run: Run
    result: Result
    change: str = ""
    """How it differs from what came before, if it does."""
    is_step: bool = False
    """Whether that lasts. A lone commit that is off its level is no step."""

    @property
    def commit(self) -> str:
        """A short hash, with a `+` for changes beyond it; without a commit, the run's time."""
        context = self.run.context
        if not (context and context.commit):
            return f"{self.run.created_at:%m-%d %H:%M}"
        return context.commit[:7] + "+" * context.dirty

    @property
    def date(self) -> datetime:
        return _when(self.run)[0]

    @property
    def about(self) -> str:
        """The branch and the labels."""
        context = self.run.context or Context()
        return one_line(f"{context.branch or ''} {format_settings(context.labels, ())}".strip())


@dataclass
class Series:
    """One point of one benchmark on one device, from the oldest commit to the newest."""

    device: str
    name: str
    observations: list[Observation] = field(default_factory=list)


def history(runs: Sequence[Run], threshold: float = THRESHOLD) -> list[Series]:
    """The series of these runs, device by device. `threshold` is in percent."""
    ordered = sorted(runs, key=_when)
    devices = _device_labels([run.platform for run in ordered])
    found: dict[Hashable, dict[Hashable, list[tuple[Run, Result]]]] = {}
    for number, run in enumerate(ordered):
        context = run.context or Context()
        commit = context.commit if context.commit and not context.dirty else number
        for result in run.results:
            key = _device(run.platform), result.key, result.unit, result.quick, result.unchecked
            # A file that git does not track can change while the commit stays clean.
            version = commit, tuple(result.shaders)
            found.setdefault(key, {}).setdefault(version, []).append((run, result))
    series = [
        each for commits in found.values() for each in _series(list(commits.values()), devices)
    ]
    for each in series:
        _mark_changes(each.observations, threshold)
    return sorted(series, key=lambda each: list(devices.values()).index(each.device))


def _when(run: Run) -> tuple[datetime, int, bool, datetime]:
    context = run.context or Context()
    return context.committed_at or run.created_at, context.sequence, context.dirty, run.created_at


def _device(platform: Platform) -> tuple[str, ...]:
    """What must agree within a series. A new driver or browser version is a cause of steps."""
    browser = (platform.browser or "").rstrip("0123456789 ")
    way = platform.host, platform.backend, platform.implementation, browser, platform.os
    return platform.name, platform.vendor, platform.architecture, platform.adapter_type, *way


def _device_labels(platforms: Sequence[Platform]) -> dict[tuple[str, ...], str]:
    labels: dict[tuple[str, ...], str] = {}
    for device, platform in {_device(platform): platform for platform in platforms}.items():
        label = describe_platform(platform)
        labels[device] = f"{label} ({len(labels) + 1})" if label in labels.values() else label
    return labels


def _series(
    commits: Sequence[Sequence[tuple[Run, Result]]], devices: dict[tuple[str, ...], str]
) -> Iterator[Series]:
    """A series of warm values and one of cold ones. A failure has no value, and joins either."""
    run, first = commits[0][0]
    point = format_settings(first.params, byte_axes(run, first.benchmark))
    kinds = {is_cold(result) for commit in commits for _, result in commit if result.value}
    for cold in sorted(kinds or [False]):
        applies = {"quick": first.quick, "unchecked": first.unchecked, "cold": cold}
        applies[f"version {first.version}"] = first.version > 1
        remarks = ", ".join(remark for remark, holds in applies.items() if holds)
        name = f"{first.benchmark} {point}".strip() + (f" ({remarks})" if remarks else "")
        series = Series(devices[_device(run.platform)], one_line(name))
        for commit in commits:
            if own := [(run, r) for run, r in commit if not r.value or is_cold(r) == cold]:
                pooled = pool([result for _, result in own]) if len(own) > 1 else own[0][1]
                series.observations.append(Observation(own[-1][0], pooled))
        yield series


def _mark_changes(observations: Sequence[Observation], threshold: float) -> None:
    rated = [each for each in observations if each.result.value]
    least = max(math.log1p(threshold / 100), _noise(rated))
    level = rated[:1]
    for previous, now, following in zip(rated, rated[1:], [*rated[2:], None], strict=False):
        recent = sorted(level[-_LEVEL_COMMITS:], key=lambda each: each.result.speed or 0)
        before = recent[len(recent) // 2].result
        if not (direction := _direction(before, now.result, least)):
            level.append(now)
            continue
        now.is_step = not following or _direction(before, following.result, least) != 0
        factor = ratio(before, now.result).best
        now.change = f"{abs(factor - 1):.0%} {'faster' if direction > 0 else 'slower'}"
        if now.is_step:
            level = [now]
        else:
            now.change += ", at this commit only"
        if causes := _causes(previous, now):
            now.change += f" ({'; '.join(causes)})"
    for previous, now in itertools.pairwise(observations):
        if previous.result.status != now.result.status:
            change = f"was {previous.result.status}, is now {now.result.status}"
            now.change, now.is_step = "; ".join(filter(None, [change, now.change])), True


def _noise(rated: Sequence[Observation]) -> float:
    """The logarithm of the largest ratio that may be mere variation from run to run."""
    if len(rated) < _ENOUGH_FOR_NOISE:
        return 0
    pairs = itertools.pairwise(each.result for each in rated)
    changes = [abs(math.log(ratio(*pair).best)) for pair in pairs]
    return min(_NOISE_MARGIN * statistics.quantiles(changes, n=4)[0], _LARGEST_NOISE)


def _direction(before: Result, now: Result, least: float) -> int:
    """1 if it is faster beyond its samples' spread and beyond `least`, -1 if slower, or else 0."""
    change = ratio(before, now)
    if abs(math.log(change.best)) <= least:
        return 0
    return (change.low > 1) - (change.high < 1)


def _causes(previous: Observation, now: Observation) -> list[str]:
    """What else changed at this commit."""
    own = result_differences(previous.result, now.result, previous.run)
    return [*own, *platform_differences(previous.run.platform, now.run.platform)]
