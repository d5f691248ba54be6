"""Keeps every figure that a page has shown, however its run ends."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from uwgpu_api_types import SCHEMA_VERSION, Result, Value

from ..catalog.selection import Point
from ..measurement import events
from ..options import Options
from ..results import Collector, Results

CUT_SHORT = "unverified: the run ended before this point's last check"


class PageCollector(Collector):
    """A collector in which a point that is being sampled has a provisional, unverified result."""

    def __init__(self, points: Sequence[Point], options: Options) -> None:
        super().__init__(points)
        self._options = options
        self._resolved: dict[int, dict[str, Value]] = {}
        self._provisional: set[int] = set()

    @property
    def is_sampling(self) -> bool:
        """Whether some point has a figure and no final result."""
        return bool(self._provisional)

    def add(self, event: events.Event) -> None:
        super().add(event)
        match event:
            case events.Started():
                self._resolved[event.index] = event.resolved
            case events.Sampled():
                # What a result cannot hold becomes the point's error when it ends.
                with suppress(ValidationError):
                    self.finished[event.index] = self._so_far(event)
                    self._provisional.add(event.index)
            case events.Finished():
                self._provisional.discard(event.index)
            case events.Working(phase="calibrating" | "warming"):
                # The point begins anew, on another device or with another candidate.
                if event.index in self._provisional:
                    self._provisional.remove(event.index)
                    del self.finished[event.index]

    def run(self) -> Results:
        gathered = super().run()
        gathered.complete = gathered.complete and not self._provisional
        return gathered

    def backup(self, event: events.Event) -> dict[str, Any] | None:
        """What the page stores of an event that was added, in case the worker dies.

        Runs and results stay text, as JavaScript would turn 1.0 into 1.
        """
        if isinstance(event, events.Opened):
            # Not through `Run`, whose validator the first result would have to wait for.
            head = {
                "schema_version": SCHEMA_VERSION,
                "id": self._id,
                "created_at": self._created_at,
                "complete": False,
                "platform": event.platform,
            }
            return {"kind": "backup", "head": to_json(head).decode()}
        if not isinstance(event, events.Working | events.Sampled | events.Finished):
            return None
        result = self.finished.get(event.index)
        if result and isinstance(event, events.Working):
            return None
        return {
            "kind": "backup",
            "index": event.index,
            "result": result.model_dump_json() if result else None,
            "shaders": event.shaders if isinstance(event, events.Finished) else {},
        }

    def _so_far(self, event: events.Sampled) -> Result:
        point = self._points[event.index]
        return Result(
            benchmark=point.benchmark.name,
            version=point.benchmark.version,
            params=dict(point.params),
            quick=self._options.quick,
            resolved=self._resolved.get(event.index, {}),
            status="unverified",
            message=CUT_SHORT,
            unit=point.benchmark.unit,
            amount=event.amount,
            samples=[event.seconds],
            timer=event.timer,
            stop_reason="interrupted",
        )
