"""The words and orderings that the terminal, reports, charts and the site share."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from uwgpu_api_types import REASON_TEXTS, Platform, Result, Run, Value

from ..quantities import format_settings, format_value
from .bounds import describe_bound

_SHAPE = re.compile(r"[0-9]{1,10}(x[0-9]{1,10}){1,2}")


def one_line(text: str) -> str:
    """Text on one line, without the control characters that a terminal obeys and XML forbids."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def value_order(value: Value) -> tuple[float, ...]:
    """Sorts numbers by size, and shapes such as `16x16` by their threads. Words tie, at the end."""
    if not isinstance(value, str):
        return (value,)
    if _SHAPE.fullmatch(value):
        sides = [int(side) for side in value.split("x")]
        return (math.prod(sides), *sides)
    return (math.inf,)


def in_order(values: Iterable[Value]) -> list[Value]:
    """Values in the order of `value_order`: 8, 4x8, 64, 16x16, auto. Words keep their order."""
    return sorted(values, key=value_order)


def by_benchmark(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.benchmark, []).append(result)
    return groups


def varying(results: Iterable[Result]) -> dict[str, list[Value]]:
    """The axes on which results differ, each with its values; those with the most come first."""
    seen: dict[str, dict[Value, None]] = {}
    for result in results:
        for name, value in result.params.items():
            seen.setdefault(name, {})[value] = None
    axes = sorted(seen.items(), key=lambda axis: -len(axis[1]))
    return {name: in_order(values) for name, values in axes if len(values) > 1}


def caveats(result: Result) -> list[str]:
    """What a reader must know before comparing this result's rate with another, if it has one.

    That a rate is unverified is not among them, as `format_outcome` puts it beside the rate.
    """
    if result.value is None:
        return []
    applies = {
        "quick": result.quick,
        "unchecked": result.unchecked,
        "wall clock": result.timer == "cpu",
        "throttled": result.stop_reason == "throttled",
        "emulated": result.observed.get("emulated") is True,
        "cached": result.cache == "warm",
        "cold": result.cache == "cold",
    }
    return [caveat for caveat, holds in applies.items() if holds]


def explanation(result: Result) -> str:
    """A result's message. A shared result has none, and gets the fixed text of its reason."""
    return result.message or (REASON_TEXTS[result.reason] if result.reason else "")


def describe_cache(result: Result) -> str:
    """Both figures of a result that may fit a cache: `cached 5 TB/s (the value), cold 3 TB/s`."""
    figures = {"warm": ("cached", result.warm_value), "cold": ("cold", result.cold_value)}
    parts = []
    for kind, (word, figure) in figures.items():
        if kind == result.cache and result.value:
            parts.append(f"{word} {format_value(result.value, result.unit)} (the value)")
        elif result.cache and figure:
            parts.append(f"{word} {format_value(figure, result.unit)}")
    return ", ".join(parts)


def other_cache_figure(result: Result) -> str:
    """The figure that is not the value, where there is little room: `cold: 3 TB/s`."""
    if result.cache == "warm" and result.cold_value:
        return f"cold: {format_value(result.cold_value, result.unit)}"
    if result.cache == "cold" and result.warm_value:
        return f"cached: {format_value(result.warm_value, result.unit)}"
    return ""


def checked_briefly(result: Result) -> str:
    """The share of the output that was compared, and how often: `all x3` or `1.5% x3`."""
    checked = result.checked
    if not (checked and checked.of):
        return ""
    # Rounded down, so that a part never reads as the whole.
    thousandths = 1000 * checked.elements // checked.of
    if thousandths >= 1000:
        share = "all"
    elif thousandths >= 100:
        share = f"{thousandths // 10}%"
    else:
        share = f"{thousandths / 10}%" if thousandths else "<0.1%"
    return f"{share} x{checked.iterations}"


def describe_checked(result: Result) -> str:
    """How much was compared: `checked 16,384 of 1,048,576 elements, 3 times`."""
    checked = result.checked
    if not (checked and checked.of):
        return ""
    part = "all" if checked.elements >= checked.of else f"{checked.elements:,} of"
    times = "once" if checked.iterations == 1 else f"{checked.iterations:,} times"
    elements = "1 element" if checked.of == 1 else f"{part} {checked.of:,} elements"
    return f"checked {elements}, {times}"


def describe_failed_iterations(result: Result) -> str:
    failed = result.checked.failed if result.checked else 0
    return f"{failed:,} of the iterations of --verify failed" if failed else ""


def describe_observed(result: Result) -> str:
    """What the check found out about the device: `observed subgroup_size=32`."""
    observed = dict(result.observed)
    if "emulated" in caveats(result):
        del observed["emulated"]
    return one_line(f"observed {format_settings(observed, ())}") if observed else ""


def result_notes(result: Result) -> list[str]:
    """All that a page says under a result, a line for each."""
    notes = [
        explanation(result),
        describe_failed_iterations(result),
        describe_cache(result),
        describe_bound(result),
        describe_observed(result),
        describe_checked(result),
    ]
    return [note for note in notes if note]


def byte_axes(run: Run, benchmark: str) -> Sequence[str]:
    """The axes of a benchmark that are sizes in bytes: `size`, if the run does not describe it."""
    info = run.benchmarks.get(benchmark)
    return info.byte_axes if info else ["size"]


def _program(platform: Platform) -> str:
    """The browser, or Dawn where it runs without one. Native wgpu is the usual, and goes unsaid."""
    if platform.host == "native" and platform.implementation == "dawn":
        return "Dawn"
    return platform.browser or ""


def way_to_device(platform: Platform) -> str:
    """What tells two runs on one device apart: `Vulkan`, `Dawn` or `Firefox 153`."""
    return one_line(_program(platform) or platform.backend)


def describe_platform(platform: Platform) -> str:
    """The device and the way to it: `NVIDIA H100, Vulkan`."""
    return ", ".join(filter(None, [one_line(platform.name), way_to_device(platform)]))


def platform_details(platform: Platform) -> str:
    """What stands beside a device's name in a heading: `Vulkan, 580.95, discrete, Linux`."""
    kind = "" if platform.adapter_type == "unknown" else platform.adapter_type
    details = [_program(platform), platform.backend, platform.driver, kind, platform.os]
    return one_line(", ".join(filter(None, details)))


def platform_caveats(platform: Platform) -> list[str]:
    """What a reader must know of a platform before trusting its figures, as whole sentences."""
    notes = []
    if platform.adapter_type == "software":
        notes.append("This is a software adapter: the figures are a CPU's, not a GPU's.")
    elif platform.host == "browser" and not platform.device:
        notes.append("This browser does not reveal the GPU's model.")
    if platform.host == "browser" and "timestamp-query" not in platform.features:
        notes.append("This browser gives no GPU timestamps, so the wall clock does the timing.")
    return notes


def platform_facts(platform: Platform) -> dict[str, str]:
    """Each one-line fact about a platform, by its name. What is not known is empty."""
    facts = platform.model_dump(exclude={"features", "limits"})
    return {name.replace("_", " "): one_line(fact or "") for name, fact in facts.items()}


def label_runs(runs: Sequence[Run], names: Sequence[str] | None = None) -> list[str]:
    """A distinct label for each run: its name if one is given, or else its platform."""
    labels = [one_line(name) for name in names or [describe_platform(r.platform) for r in runs]]
    if max(Counter(labels).values(), default=1) > 1:
        return [f"{number}: {label}" for number, label in enumerate(labels, 1)]
    return labels
