"""What differs between two runs besides their speed, in a few words each."""

from collections.abc import Iterator, Sequence

from uwgpu_api_types import Platform, Result, Run, Value

from ...quantities import format_setting
from ..text import byte_axes, one_line, platform_facts
from .pairs import is_cold

NO_PAIR = "so its results do not pair"


def result_differences(base: Result, new: Result, base_run: Run) -> Iterator[str]:
    in_bytes = byte_axes(base_run, base.benchmark)

    def show(name: str, value: Value | None) -> str:
        return "none" if value is None else one_line(format_setting(value, name in in_bytes))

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
    flags = {
        "--quick": (base.quick, new.quick),
        "--unchecked": (base.unchecked, new.unchecked),
        "--cache cold": (is_cold(base), is_cold(new)),
    }
    for flag, (in_base, in_new) in flags.items():
        if in_base != in_new:
            yield f"{flag} only in {'BASE' if in_base else 'NEW'}"


def platform_differences(base: Platform, new: Platform) -> Iterator[str]:
    was, now = platform_facts(base), platform_facts(new)
    for name in was:
        if was[name] != now[name]:
            yield f"{name}: {was[name] or 'none'} -> {now[name] or 'none'}"
    for side, has, lacks in (("BASE", base, new), ("NEW", new, base)):
        if features := sorted(set(has.features) - set(lacks.features)):
            yield one_line(f"features only in {side}: {', '.join(features)}")
    limits = [name for name, limit in base.limits.items() if new.limits.get(name, limit) != limit]
    if limits:
        first, *others = limits
        more = f" and {len(others)} more" if others else ""
        yield f"limits: {first} {base.limits[first]} -> {new.limits[first]}{more}"


def definition_differences(only_base: Sequence[Result], only_new: Sequence[Result]) -> list[str]:
    """Why results have no partner, for benchmarks whose version or unit changed."""
    redefined = {result.benchmark: result for result in only_new}
    changes = []
    for was in only_base:
        now = redefined.get(was.benchmark, was)
        if was.version != now.version:
            changes.append(f"{was.benchmark}: version {was.version} -> {now.version}, {NO_PAIR}")
        if was.unit != now.unit:
            changes.append(f"{was.benchmark}: unit {was.unit} -> {now.unit}, {NO_PAIR}")
    return list(dict.fromkeys(changes))
