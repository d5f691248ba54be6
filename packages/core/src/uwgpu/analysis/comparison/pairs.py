"""Two runs side by side: a verdict for each pair of results, and what else differs."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from uwgpu_api_types import Platform, Result, Run, Value

from ...errors import UsageError
from ...quantities import format_setting
from ..text import one_line, platform_facts
from .ranges import Ratio, Verdict, ratio

TOLERANCE = 2.0
"""Percent within which two results count as the same."""
_BROKEN = ("wrong", "error")


@dataclass(frozen=True)
class Pair:
    base: Result
    new: Result
    ratio: Ratio | None
    """None, as `verdict` is, unless both results have a rate."""
    verdict: Verdict | None
    differences: Sequence[str]
    """What else is not alike: sizes, WGSL, timer, `--quick`, `--unchecked`."""


@dataclass(frozen=True)
class Failure:
    result: Result
    """The baseline's, if it has one."""
    reason: str


@dataclass(frozen=True)
class Comparison:
    pairs: Sequence[Pair]
    only_base: Sequence[Result]
    only_new: Sequence[Result]
    differences: Sequence[str]
    """Between the platforms, and between the versions of benchmarks."""
    failures: Sequence[Failure]
    """What fails the gate. Empty without one."""

    @property
    def counts(self) -> dict[Verdict, int]:
        counted = Counter(pair.verdict for pair in self.pairs)
        return {verdict: counted[verdict] for verdict in get_args(Verdict)}


def compare(base: Run, new: Run, *, fail_over: float | None = None) -> Comparison:
    """Pairs the results whose benchmark, version, parameters and unit agree.

    With `fail_over`, a result fails if its whole range lies more than that many percent below the
    baseline's rate, if it is no longer `ok`, if it loses its rate or goes missing with one, or if
    it is newly `wrong` or `error`.
    """
    if fail_over is not None and not 0 <= fail_over < float("inf"):
        raise UsageError(f"fail-over takes a percentage of 0 or more, not {fail_over:g}")
    # What fails a tight gate must not be called the same.
    tolerance = TOLERANCE if fail_over is None else min(TOLERANCE, fail_over)
    before, after = _index(base), _index(new)
    pairs = [
        _pair(*matched, base, tolerance)
        for key, results in before.items()
        if key in after
        for matched in _match(results, after[key])
    ]
    only_base = [r for key, results in before.items() if key not in after for r in results]
    only_new = [r for key, results in after.items() if key not in before for r in results]
    differences = [
        *_platform_differences(base.platform, new.platform),
        *_definition_differences(only_base, only_new),
    ]
    failures = [] if fail_over is None else list(_failures(pairs, only_base, only_new, fail_over))
    return Comparison(pairs, only_base, only_new, differences, failures)


def _index(run: Run) -> dict[Hashable, list[Result]]:
    index: dict[Hashable, list[Result]] = {}
    for result in run.results:
        index.setdefault((result.key, result.unit), []).append(result)
    return index


def _match(base: list[Result], new: list[Result]) -> Iterator[tuple[Result, Result]]:
    """Repeats of one key pair in order, and any left over with the other run's last."""
    base, new = (sorted(side, key=lambda r: (r.quick, r.unchecked)) for side in (base, new))
    for index in range(max(len(base), len(new))):
        yield base[min(index, len(base) - 1)], new[min(index, len(new) - 1)]


def _pair(base: Result, new: Result, run: Run, tolerance: float) -> Pair:
    if not (base.value and new.value):
        return Pair(base, new, None, None, [])
    measured = ratio(base, new)
    differences = list(_result_differences(base, new, run))
    return Pair(base, new, measured, measured.verdict(tolerance), differences)


def _result_differences(base: Result, new: Result, run: Run) -> Iterator[str]:
    info = run.benchmarks.get(base.benchmark)

    def show(name: str, value: Value | None) -> str:
        is_bytes = name in (info.byte_axes if info else ("size",))
        return "none" if value is None else one_line(format_setting(value, is_bytes))

    was, now = base.settings, new.settings
    changed = [name for name in was | now if was.get(name) != now.get(name)]
    for name in changed:
        yield f"{name} {show(name, was.get(name))} -> {show(name, now.get(name))}"
    if base.amount != new.amount and not changed:
        yield f"work {base.amount:.6g} -> {new.amount:.6g}"
    if base.shaders and new.shaders and base.shaders != new.shaders:
        yield "WGSL changed"
    if base.timer != new.timer:
        yield f"timer {base.timer} -> {new.timer}"
    for flag in ("quick", "unchecked"):
        if getattr(base, flag) != getattr(new, flag):
            yield f"--{flag} only in {'BASE' if getattr(base, flag) else 'NEW'}"


def _platform_differences(base: Platform, new: Platform) -> Iterator[str]:
    was, now = platform_facts(base), platform_facts(new)
    for name in was:
        if was[name] != now[name]:
            yield f"{name}: {was[name] or 'none'} -> {now[name] or 'none'}"
    for side, has, lacks in (("BASE", base, new), ("NEW", new, base)):
        if features := sorted({*has.features} - {*lacks.features}):
            yield one_line(f"features only in {side}: {', '.join(features)}")
    if limits := [n for n, limit in base.limits.items() if new.limits.get(n, limit) != limit]:
        more = f" and {len(limits) - 1} more" if limits[1:] else ""
        yield f"limits: {limits[0]} {base.limits[limits[0]]} -> {new.limits[limits[0]]}{more}"


def _definition_differences(only_base: Sequence[Result], only_new: Sequence[Result]) -> list[str]:
    now = {result.benchmark: result for result in only_new}
    changes = (
        f"{was.benchmark}: {name} {getattr(was, name)} -> {value}, so its results do not pair"
        for was in only_base
        for name in ("version", "unit")
        if (value := getattr(now.get(was.benchmark, was), name)) != getattr(was, name)
    )
    return list(dict.fromkeys(changes))


def _failures(
    pairs: Sequence[Pair], missing: Sequence[Result], added: Sequence[Result], percent: float
) -> Iterator[Failure]:
    for pair in pairs:
        was, now = pair.base.status, pair.new.status
        lost_rate = pair.base.value and not pair.new.value
        if was != now and (was == "ok" or lost_rate or now in _BROKEN):
            yield Failure(pair.base, f"was {was}, is now {now}")
        elif pair.ratio and pair.ratio.high < 1 - percent / 100:
            yield Failure(pair.base, f"at least {100 * (1 - pair.ratio.high):.1f}% slower")
    yield from (Failure(r, f"was {r.status}, is now missing") for r in missing if r.value)
    yield from (Failure(r, f"was absent, is now {r.status}") for r in added if r.status in _BROKEN)
