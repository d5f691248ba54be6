"""From the tuning runs of several devices to the entries of a table that an application ships."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from uwgpu_api_types import Platform, Run, Trial, Tuning, Value

from ..analysis.searches import describe_problem
from ..analysis.text import describe_platform, one_line, way_to_device
from ..errors import UsageError
from ..quantities import format_settings
from .tables import Adapter, Entry

_Searches: TypeAlias = Mapping[str, Tuning]
"""One problem's search on each device that has one, by the device's label."""


@dataclass
class Configs:
    """A table's entries, and what its reader should know, as whole sentences."""

    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def configs(runs: Sequence[Run]) -> Configs:
    """Each device's verified winner for each problem, and with several devices a fallback.

    Where two runs have tuned one problem on one device, the later winner counts.
    """
    _check_alike(runs)
    runs = sorted(runs, key=lambda run: run.created_at)
    labels = _device_labels([run.platform for run in runs])
    platforms = {label: run.platform for label, run in zip(labels, runs, strict=True)}
    problems: dict[Hashable, dict[str, Tuning]] = {}
    names: dict[Hashable, str] = {}
    table = Configs()
    for device, run in zip(labels, runs, strict=True):
        for tuning in run.tuning:
            key: Hashable = tuning.benchmark, _key(tuning.problem)
            searches, names[key] = problems.setdefault(key, {}), describe_problem(run, tuning)
            if device not in searches:
                searches[device] = tuning
            elif _supersedes(tuning, searches[device]):
                table.notes.append(f"{names[key]} was tuned twice on {device}; the later counts.")
                searches[device] = tuning
    for key, searches in problems.items():
        for device, tuning in searches.items():
            if winner := _winner(tuning):
                table.entries.append(_entry(tuning, winner, device, platforms[device]))
            else:
                table.notes.append(f"{names[key]} has no verified winner on {device}.")
        if len(platforms) > 1 and any(map(_winner, searches.values())):
            _add_fallback(table, names[key], searches, list(platforms))
    if not table.entries:
        raise UsageError("no search in these runs has a verified winner")
    return table


def _check_alike(runs: Sequence[Run]) -> None:
    seen: dict[str, tuple[int, str]] = {}
    for tuning in (tuning for run in runs for tuning in run.tuning):
        kind = tuning.version, tuning.unit
        if seen.setdefault(tuning.benchmark, kind) != kind:
            raise UsageError(f"these runs hold different versions of {tuning.benchmark}")


def _device_labels(platforms: Sequence[Platform]) -> list[str]:
    """Each device's name. Where one is reached in several ways, the way is added."""
    ways = Counter(name for name, _ in {(p.name, way_to_device(p)) for p in platforms})
    return [describe_platform(p) if ways[p.name] > 1 else one_line(p.name) for p in platforms]


def _key(settings: Mapping[str, Value]) -> Hashable:
    return tuple(sorted(settings.items()))


def _winner(tuning: Tuning) -> Trial | None:
    return tuning.winner if tuning.winner and tuning.winner.status == "ok" else None


def _supersedes(later: Tuning, earlier: Tuning) -> bool:
    """A search without a winner counts only if it has found the earlier winner broken."""
    if _winner(later):
        return True
    broken = [t.config for t in _measurements(later) if t.status in ("wrong", "error")]
    return earlier.winner is not None and earlier.winner.config in broken


def _entry(tuning: Tuning, trial: Trial, device: str, platform: Platform) -> Entry:
    assert trial.value
    adapter = Adapter.of(platform)
    return Entry(tuning.benchmark, device, tuning.problem, trial.settings, trial.value, adapter)


def _measurements(tuning: Tuning) -> Iterator[Trial]:
    """All that a search measured, the more thorough after the less."""
    yield from tuning.trials
    yield from _finals(tuning)


def _add_fallback(table: Configs, name: str, searches: _Searches, devices: Sequence[str]) -> None:
    """Adds the configuration that does best on its worst device, and has failed on none.

    A device that never measured a configuration may be its worst, so those that most devices
    measured come first.
    """
    failed = {_key(t.config) for s in searches.values() for t in _measurements(s) if not t.value}
    measured: dict[Hashable, dict[str, Trial]] = {}
    for device, tuning in searches.items():
        for trial in _measurements(tuning):
            if trial.status == "ok" and _key(trial.config) not in failed:
                measured.setdefault(_key(trial.settings), {})[device] = trial
    if not measured:
        table.notes.append(f"{name} has no fallback: each configuration failed on some device.")
        return
    best = {
        device: tuning.speed(_winner(tuning) or max(_measurements(tuning), key=tuning.speed))
        for device, tuning in searches.items()
        if tuning.trials
    }

    def shares(trials: Mapping[str, Trial]) -> list[tuple[float, str]]:
        """Its share of each device's best speed, from the least."""
        return sorted((min(searches[d].speed(t) / best[d], 1), d) for d, t in trials.items())

    chosen = max(measured.values(), key=lambda on: (len(on), [share for share, _ in shares(on)]))
    share, worst = shares(chosen)[0]
    trial, tuning = chosen[worst], searches[worst]
    unmeasured = [device for device in devices if device not in chosen]
    assert trial.value
    table.entries.append(
        Entry(tuning.benchmark, None, tuning.problem, trial.settings, trial.value, None, unmeasured)
    )
    config = one_line(format_settings(trial.settings, ()))
    note = f"The fallback for {name} is {config}: at worst {share:.0%} of the best, on {worst}."
    if unmeasured:
        note += f" It was not measured on {'; '.join(unmeasured)}."
    if not any(f.settings == trial.settings for s in searches.values() for f in _finals(s)):
        note += " It was no finalist, so only a sample of its output was checked."
    table.notes.append(note)


def _finals(tuning: Tuning) -> list[Trial]:
    return [*filter(None, [tuning.default]), *tuning.finalists]
