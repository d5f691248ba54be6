"""Keeps stored results in the right rankings when the server's benchmarks change.

The table `served` says under which definition of each benchmark its results were given their
points. An upload does not say which of its axes are sizes in bytes, so `axis_units` records what
the server's own definition said, from each change on.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from uwgpu_api_types.http import Entry

from .rows import PointRow
from .sql import from_json


class Definition(NamedTuple):
    """What decides whether a benchmark's result is ranked, and where."""

    version: int
    unit: str
    in_bytes: Mapping[str, bool]
    """For each axis, whether it is a size in bytes."""
    fingerprint: str


@dataclass
class Period:
    """A time during which one version of a benchmark had the same kinds of axes."""

    benchmark: str
    version: int
    in_bytes: Mapping[str, bool]
    since: datetime
    until: datetime = datetime.max


@dataclass(frozen=True)
class Placing:
    """How results get their points."""

    definitions: Mapping[str, Definition]
    place: Callable[[Entry], PointRow | str]
    small_amount: int
    """Of a result's amount, `place` minds only whether it is below this."""


Numbering = Callable[[Iterable[PointRow]], Mapping[PointRow, int]]

_CHANGED = {"benchmark": "VARCHAR", "version": "INTEGER", "unit": "VARCHAR"}
_OUTDATED = {
    "benchmark": "VARCHAR",
    "version": "INTEGER",
    "since": "TIMESTAMP",
    "until": "TIMESTAMP",
}
_PLACED = {"kind": "INTEGER", "point": "INTEGER", "ranking": "VARCHAR", "small": "BOOLEAN"}
_KIND = "benchmark, version, unit, params, resolved, unchecked, quick, status, cached, little"

# Results that are alike in all that `place` minds are of one kind.
_CANDIDATES = """
    SELECT results.rowid AS row, results.*, coalesce(cache, '') AS cached,
           coalesce(amount < $small_amount, false) AS little
    FROM results SEMI JOIN changed USING (benchmark, version, unit)
    ANTI JOIN outdated USING (benchmark, version, run)
"""

# As at an upload, one result of a run counts in each ranking.
_GIVE_POINTS = f"""
    UPDATE results SET point = chosen.point FROM (
        SELECT row, c.point AS before, CASE WHEN row_number() OVER (
            PARTITION BY run, ranking ORDER BY value IS NULL, quick, small, position
        ) = 1 THEN placed.point END AS point
        FROM ({_CANDIDATES}) c JOIN kinds USING ({_KIND})
        JOIN {from_json("$placed", _PLACED)} placed USING (kind)
    ) chosen
    WHERE results.rowid = row AND before IS DISTINCT FROM chosen.point
"""

_TAKE_POINTS = """
    UPDATE results SET point = NULL FROM changed
    WHERE results.benchmark = changed.benchmark AND results.unit <> changed.unit
      AND point IS NOT NULL;
    UPDATE results SET point = NULL FROM outdated o
    WHERE (results.benchmark, results.version, results.run) = (o.benchmark, o.version, o.run)
      AND point IS NOT NULL;
"""


def adopt(cursor: DuckDBPyConnection, placing: Placing, number: Numbering) -> list[Period]:
    """Places anew the results of each benchmark that is new or has changed. Returns all periods."""
    served = dict(cursor.execute("SELECT benchmark, fingerprint FROM served").fetchall())
    wanted = {name: definition.fingerprint for name, definition in placing.definitions.items()}
    if served == wanted:
        return _periods(cursor)
    changed = {n: d for n, d in placing.definitions.items() if served.get(n) != d.fingerprint}
    _begin_periods(cursor, changed)
    periods = _periods(cursor)
    if changed and cursor.execute("SELECT 1 FROM runs LIMIT 1").fetchall():
        _list_changes(cursor, changed, periods)
        cursor.execute(_TAKE_POINTS)
        _give_points(cursor, placing, number)
        cursor.execute("DROP TABLE changed; DROP TABLE outdated; DROP TABLE kinds")
    cursor.execute("DELETE FROM served")
    rows = [{"benchmark": name, "fingerprint": text} for name, text in wanted.items()]
    _insert(cursor, "served", rows, benchmark="VARCHAR", fingerprint="VARCHAR")
    return periods


def _insert(cursor: DuckDBPyConnection, table: str, rows: Sequence[Any], **columns: str) -> None:
    cursor.execute(f"INSERT INTO {table} BY NAME FROM {from_json('$1', columns)}", [_json(rows)])


def _json(rows: Sequence[Any]) -> str:
    return json.dumps(rows, default=str)


def _periods(cursor: DuckDBPyConnection) -> list[Period]:
    periods: list[Period] = []
    for benchmark, version, since, in_bytes in cursor.execute(
        "SELECT benchmark, version, since, in_bytes FROM axis_units ORDER BY ALL"
    ).fetchall():
        if periods and (periods[-1].benchmark, periods[-1].version) == (benchmark, version):
            periods[-1].until = since
        periods.append(Period(benchmark, version, json.loads(in_bytes), since))
    return periods


def _begin_periods(cursor: DuckDBPyConnection, changed: Mapping[str, Definition]) -> None:
    """A version's first period reaches back over the results that came before it was served."""
    latest = {(period.benchmark, period.version): period.in_bytes for period in _periods(cursor)}
    now, rows = datetime.now(UTC).replace(tzinfo=None), []
    for name, (version, _, in_bytes, _) in changed.items():
        before = latest.get((name, version))
        if before != in_bytes:
            since = datetime.min if before is None else now
            text = json.dumps(in_bytes)
            rows.append({"benchmark": name, "version": version, "since": since, "in_bytes": text})
    columns = {"benchmark": "VARCHAR", "version": "INTEGER", "since": "TIMESTAMP"}
    _insert(cursor, "axis_units", rows, **columns, in_bytes="VARCHAR")


def _list_changes(
    cursor: DuckDBPyConnection, changed: Mapping[str, Definition], periods: Sequence[Period]
) -> None:
    """Makes `changed`, and `outdated` with the runs in which an axis had another unit than now."""
    names = [{"benchmark": n, "version": d.version, "unit": d.unit} for n, d in changed.items()]
    cursor.execute(f"CREATE TEMP TABLE changed AS FROM {from_json('$1', _CHANGED)}", [_json(names)])
    outdated = []
    for period in periods:
        now = changed[period.benchmark].in_bytes if period.benchmark in changed else {}
        if any(now.get(axis, was) != was for axis, was in period.in_bytes.items()):
            outdated.append({name: getattr(period, name) for name in _OUTDATED})
    cursor.execute(
        f"""CREATE TEMP TABLE outdated AS SELECT benchmark, version, run
            FROM {from_json("$1", _OUTDATED)}
            JOIN runs ON received_at >= since AND received_at < until""",
        [_json(outdated)],
    )


def _give_points(cursor: DuckDBPyConnection, placing: Placing, number: Numbering) -> None:
    arguments = {"small_amount": placing.small_amount}
    cursor.execute(
        f"""CREATE TEMP TABLE kinds AS
            SELECT row_number() OVER () AS kind, {_KIND}, any_value(amount) AS example
            FROM ({_CANDIDATES}) GROUP BY {_KIND}""",
        arguments,
    )
    points: dict[int, PointRow | None] = {}
    for kind, benchmark, version, params, resolved, *how, amount in cursor.execute(
        """SELECT kind, benchmark, version, params, resolved, unchecked, quick, status,
                  nullif(cached, ''), example FROM kinds"""
    ).fetchall():
        entry = Entry.model_construct(
            benchmark=benchmark,
            version=version,
            params=json.loads(params),
            resolved=json.loads(resolved),
            amount=amount,
            value=None,
            **dict(zip(("unchecked", "quick", "status", "cache"), how, strict=True)),
        )
        placement = placing.place(entry)
        points[kind] = None if isinstance(placement, str) else placement
    numbers = number(point for point in points.values() if point)
    placed = [
        {
            "kind": kind,
            "point": point and numbers[point],
            "ranking": point and str(point.ranking),
            "small": point and point.small,
        }
        for kind, point in points.items()
    ]
    cursor.execute(_GIVE_POINTS, arguments | {"placed": _json(placed)})
