"""Events as the text of a live table, so that a page only has to draw."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from uwgpu_api_types import Platform, Result, Run, Value
from uwgpu_api_types.result import settings_of

from ..analysis.text import platform_caveats, platform_details, result_notes
from ..catalog.selection import Point
from ..measurement import events
from ..quantities import format_settings, format_value
from ..results import describe_point, format_outcome

_ABOUT_FLAGS = re.compile(
    r" \(--[a-z-]+\)|; use --timer cpu|, and repeat -w for several| of --verify"
)


def without_flags(message: str) -> str:
    """A message less what it says of the command line's options, which a page does not have."""
    message = message.replace("narrow it with -p", "give some fields fewer values")
    return _ABOUT_FLAGS.sub("", message)


def describe_device(platform: Platform) -> dict[str, Any]:
    """What a page says of the device above its table."""
    return {
        "name": platform.name,
        "details": platform_details(platform),
        "notes": platform_caveats(platform),
        "platform": platform,
    }


def rows_of(run: Run) -> list[dict[str, Any]]:
    """A finished run, as the rows that its live table ended with."""
    return [
        {
            "index": index,
            "benchmark": result.benchmark,
            "group": info.group if (info := run.benchmarks.get(result.benchmark)) else "",
            "parameters": describe_point(run, result),
            **_finished_row(result),
        }
        for index, result in enumerate(run.results)
    ]


def _finished_row(result: Result) -> dict[str, Any]:
    outcome, note = format_outcome(result), without_flags("\n".join(result_notes(result)))
    return {"state": result.status, "outcome": outcome, "note": note, "finished": True}


class Table:
    """A row for each point. Every row that it gives is whole."""

    def __init__(self, points: Sequence[Point]) -> None:
        self._points, self._done = points, 0
        self.rows: list[dict[str, Any]] = [
            {
                "index": index,
                "benchmark": point.benchmark.name,
                "group": point.benchmark.group,
                "parameters": self._parameters(index, {}),
                "state": "waiting",
                "outcome": "",
                "note": "",
                "finished": False,
            }
            for index, point in enumerate(points)
        ]

    def _parameters(self, index: int, resolved: Mapping[str, Value]) -> str:
        point = self._points[index]
        return format_settings(settings_of(point.params, resolved), point.benchmark.info.byte_axes)

    def update(self, event: events.Event) -> dict[str, Any] | None:
        """What a page should show of an event, if anything."""
        match event:
            case events.Opened():
                return {"kind": "device", **describe_device(event.platform)}
            case events.Cooldown():
                text = f"The GPU is slowing down. Letting it cool for {event.seconds:g} s."
                return {"kind": "notice", "text": text}
            case events.GaveUp():
                return {"kind": "notice", "text": "The GPU stays hot, so some results stop early."}
            case events.Working() if self.rows[event.index]["state"] != event.phase:
                if event.phase in ("calibrating", "warming"):  # Any earlier figure is void.
                    return self._row(event.index, state=event.phase, outcome="")
                return self._row(event.index, state=event.phase)
            case events.Started():
                return self._row(
                    event.index, parameters=self._parameters(event.index, event.resolved)
                )
            case events.Sampled():
                value = format_value(event.value, self._points[event.index].benchmark.unit)
                outcome = value if event.verified else f"{value} (unverified)"
                return self._row(event.index, outcome=outcome)
            case events.Finished(result=result):
                self._done += 1
                parameters = self._parameters(event.index, result.resolved)
                return self._row(event.index, parameters=parameters, **_finished_row(result))
        return None

    def _row(self, index: int, **changes: object) -> dict[str, Any]:
        self.rows[index] |= changes
        return {"kind": "row", **self.rows[index], "done": self._done, "total": len(self.rows)}
