"""What the pages share: the list of groups, the reply with charts, and the templates' filters."""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from flask import Response, jsonify, request
from markupsafe import Markup, escape

from uwgpu import Benchmark, format_value
from uwgpu.analysis import Chart, text
from uwgpu.catalog import registry
from uwgpu.catalog.declarations import Group
from uwgpu.page.live import without_flags
from uwgpu.quantities import format_settings
from uwgpu.results import format_outcome
from uwgpu_api_types import Result, Run, Unit, Value, lower_is_better
from uwgpu_api_types.platforms import spelled

_WIDEST_CHART = 1200


@dataclass(frozen=True)
class ListedGroup:
    """A group with its benchmarks, as the pages list it."""

    name: str
    title: str
    about: str
    members: Sequence[Benchmark]

    @property
    def suite(self) -> list[Benchmark]:
        return [benchmark for benchmark in self.members if benchmark.in_default_suite]


def groups(benchmarks: Mapping[str, Benchmark]) -> list[ListedGroup]:
    """The benchmarks by group, each under the title that its collection declares."""
    declared = {group.name: group for group in registry.declared(Group)}
    listed = []
    for name, members in itertools.groupby(benchmarks.values(), lambda b: b.group):
        group = declared.get(name) or Group(name, name, "Added by this server's operator")
        listed.append(ListedGroup(name, group.title, group.about, list(members)))
    return listed


def charts_reply(charts: Iterable[Chart]) -> Response:
    """Specifications for the width that the page asked for."""
    width = min(request.args.get("width", 720, int), _WIDEST_CHART)
    return jsonify([{"title": chart.title, "spec": chart.spec(width)} for chart in charts])


def speed(value: float, unit: Unit) -> float:
    """A value, turned so that higher is always better."""
    return 1 / value if lower_is_better(unit) else value


def _moment(when: datetime) -> str:
    try:
        when = when.astimezone(UTC)
    except OverflowError:  # A run may claim the first or the last day of the calendar.
        return when.isoformat()
    return f"{when.day} {when:%b %Y, %H:%M} UTC"


def run_mark(run: Run) -> str:
    """What tells two runs of one device apart: `2 Jan 2027, 14:05 UTC, run 3f0c1c1e`."""
    return f"{_moment(run.created_at)}, run {run.id.hex[:8]}"


def _notes(result: Result) -> list[str]:
    return list(map(without_flags, text.result_notes(result)))


def _inline(words: str) -> Markup:
    """Escaped text, in which backticks mark code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(words))))


def _settings(settings: Mapping[str, Value], benchmark: Benchmark) -> str:
    return format_settings(settings, benchmark.info.byte_axes)


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


FILTERS: dict[str, Callable[..., Any]] = {
    "caveats": text.caveats,
    "counted": _counted,
    "inline": _inline,
    "lower_is_better": lower_is_better,
    "moment": _moment,
    "notes": _notes,
    "outcome": format_outcome,
    "platform_details": text.platform_details,
    "rate": format_value,
    "run_mark": run_mark,
    "settings": _settings,
    "speed": speed,
    "spelled": spelled,
    "way_to_device": text.way_to_device,
}
