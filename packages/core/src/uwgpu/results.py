"""A run as a program uses it: gathered from events, then as records, a best point or a table."""

import html
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from uwgpu_api_types import Context, Platform, Result, Run, RunFileError, parse_run
from uwgpu_api_types.files import MAX_FILE_BYTES

from .catalog.selection import Point
from .errors import UsageError
from .files import write_atomically
from .measurement.events import Event, Finished, Opened
from .quantities import format_settings, format_value


def format_outcome(result: Result) -> str:
    """The rate, labelled if it is unverified; or the status of a result without one."""
    if result.value is None:
        return result.status
    label = " (unverified)" if result.status == "unverified" else ""
    return format_value(result.value, result.unit) + label


def describe_point(run: Run, result: Result) -> str:
    """A result's parameters, with what `auto` chose: `size=1GiB workgroup=256`."""
    info = run.benchmarks.get(result.benchmark)
    return format_settings(result.settings, info.byte_axes if info else ("size",))


class Results(Run):
    """A `Run` with conveniences. Its JSON is a run file."""

    @classmethod
    def load(cls, path: str | Path) -> "Results":
        try:
            with Path(path).open("rb") as file:
                run = parse_run(file.read(MAX_FILE_BYTES + 1))
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        except RunFileError as error:
            raise UsageError(f"cannot read {path}: {error}") from None
        return cls.model_construct(**dict(run))

    def save(self, path: str | Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1).encode() + b"\n")

    def best(self, benchmark: str | None = None) -> Result:
        """The fastest point of a benchmark, which may go unnamed if it is the only one."""
        rated = [r for r in self.results if r.speed and benchmark in (None, r.benchmark)]
        if not rated:
            raise UsageError(f"no result{f' of {benchmark}' if benchmark else ''} has a rate")
        if len(names := dict.fromkeys(r.benchmark for r in rated)) > 1:
            raise UsageError(f"name one of {', '.join(names)}")
        return max(rated, key=lambda result: (result.status == "ok", result.speed))

    def records(self) -> list[dict[str, Any]]:
        """A flat dict for each result, all with the same keys, for pandas or DuckDB.

        Each parameter is a column, with what `auto` chose; one whose name is taken gets the
        prefix `param_`.
        """
        axes = dict.fromkeys(name for result in self.results for name in result.settings)
        records = []
        for result in self.results:
            outcome, settings = self._outcome_columns(result), result.settings
            record: dict[str, Any] = {"benchmark": result.benchmark}
            for axis in axes:
                is_taken = axis in outcome or axis == "benchmark"
                record[f"param_{axis}" if is_taken else axis] = settings.get(axis)
            records.append(record | outcome)
        return records

    def _outcome_columns(self, result: Result) -> dict[str, Any]:
        stats, checked, bound = result.stats, result.checked, result.bound
        return {
            "status": result.status,
            "value": result.value,
            "cold_value": result.cold_value,
            "roof": bound.roof if bound else None,
            "roof_share": bound.share if bound else None,
            "unit": result.unit,
            "seconds": stats.min if stats else None,
            "median_seconds": stats.median if stats else None,
            "stddev_seconds": stats.stddev if stats else None,
            "samples": len(result.all_samples),
            "checked": checked.elements if checked else None,
            "checked_of": checked.of if checked else None,
            "timer": result.timer,
            "reason": result.reason,
            "message": result.message,
            "device": self.platform.name,
            "backend": self.platform.backend,
        }

    def _rows(self) -> list[tuple[str, ...]]:
        return [
            (r.benchmark, describe_point(self, r), format_outcome(r), r.message or "")
            for r in self.results
        ]

    def __str__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([self.platform.name, *lines])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(c)}</{tag}>' for c in cells)}</tr>"

        head = row("th", ("benchmark", "parameters", "result", "note"))
        body = "".join(row("td", cells) for cells in self._rows())
        return f"<table><caption>{html.escape(self.platform.name)}</caption>{head}{body}</table>"


class Collector:
    """Gathers events into a run.

    It may be asked at any time, and any number of times. Each answer is the same run, with the
    same id and date, and holds whatever has finished by then.
    """

    def __init__(self, points: Sequence[Point], context: Context | None = None) -> None:
        self._points, self._context = points, context
        self._id, self._created_at = uuid4(), datetime.now(UTC)
        self.platform: Platform | None = None
        self.finished: dict[int, Result] = {}
        self._shaders: dict[str, str] = {}

    def add(self, event: Event) -> None:
        if isinstance(event, Opened):
            self.platform = event.platform
        elif isinstance(event, Finished):
            self.finished[event.index] = event.result
            self._shaders |= event.shaders

    def run(self) -> Results:
        """The finished results, in the order of their points. A device must have opened."""
        assert self.platform
        order = sorted(self.finished)
        measured = dict.fromkeys(self._points[index].benchmark for index in order)
        return Results(
            id=self._id,
            created_at=self._created_at,
            complete=len(self.finished) == len(self._points),
            platform=self.platform,
            results=[self.finished[index] for index in order],
            benchmarks={benchmark.name: benchmark.info for benchmark in measured},
            shaders=self._shaders,
            context=self._context,
        )
