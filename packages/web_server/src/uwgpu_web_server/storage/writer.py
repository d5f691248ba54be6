"""The one writer. Whatever arrives during a commit goes into the next one together."""

import itertools
import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from queue import SimpleQueue
from typing import Any
from uuid import UUID

from duckdb import ConstraintException, DuckDBPyConnection

from ..errors import NotFound, Unavailable
from .database import Database
from .definitions import Period, Placing, adopt
from .rows import (
    PART_RESULTS,
    RESULT_COLUMNS,
    STATEMENT_BYTES,
    Access,
    NewRun,
    PlatformRow,
    PointRow,
)
from .sql import from_json

_BATCH_BYTES = 8 * 2**20
"""A commit takes no further run once it has this much JSON, which bounds its memory."""
_REMEMBERED = 50_000
"""Rows of `platforms` or `points` whose numbers are read back into memory."""
_SQL_TYPES = {str: "VARCHAR", int: "INTEGER", bool: "BOOLEAN"}

_RUN_COLUMNS = {
    "run": "INTEGER",
    "id": "UUID",
    "secret_hash": "VARCHAR",
    "platform": "INTEGER",
    "results": "INTEGER",
    "bytes": "INTEGER",
    "header": "VARCHAR",
}
_PART_COLUMNS = {
    "run": "INTEGER",
    "first": "INTEGER",
    "platform": "INTEGER",
    "points": "INTEGER[]",
    "results": [RESULT_COLUMNS],
}


class _Numbering:
    """Gives rows of `platforms` or `points` their numbers.

    A row that is not remembered is stored again under a new number. That is harmless, as
    queries select these rows by their content.
    """

    def __init__(self, table: str, row: type[Any]) -> None:
        self._known: dict[Any, int] = {}
        self._last = 0
        self._names = ("id", *row._fields)
        types = {"id": "INTEGER"} | {n: _SQL_TYPES[t] for n, t in row.__annotations__.items()}
        self._insert = f"INSERT INTO {table} BY NAME FROM {from_json('$1', types)}"
        self._latest = f"SELECT {', '.join(types)} FROM {table} ORDER BY id DESC LIMIT ?"

    def forget(self) -> None:
        self._known.clear()

    def number(self, cursor: DuckDBPyConnection, rows: Iterable[Any]) -> dict[Any, int]:
        """Stores those of the rows that are new, and returns a table of numbers with them all."""
        if not self._known or len(self._known) >= 2 * _REMEMBERED:
            latest = cursor.execute(self._latest, [_REMEMBERED]).fetchall()
            self._known = {row[1:]: row[0] for row in latest}
            self._last = latest[0][0] if latest else 0
        new = dict.fromkeys(row for row in rows if row and row not in self._known)
        if numbered := {row: number for number, row in enumerate(new, self._last + 1)}:
            given = [dict(zip(self._names, (n, *row), strict=True)) for row, n in numbered.items()]
            cursor.execute(self._insert, [json.dumps(given)])
            self._known |= numbered
            self._last += len(numbered)
        return self._known


class Writer:
    """Makes every change to the database. Uploads queue for its thread, and share commits."""

    def __init__(self, database: Database, queue: int) -> None:
        self._database = database
        self._room = threading.Semaphore(queue)
        self._queue: SimpleQueue[tuple[NewRun, Future[bool]] | None] = SimpleQueue()
        self._writing = threading.Lock()
        self._platforms = _Numbering("platforms", PlatformRow)
        self._points = _Numbering("points", PointRow)
        ((last,),) = database.rows("SELECT coalesce(max(run), 0) FROM runs")
        self._numbers = itertools.count(last + 1)
        self._thread = threading.Thread(target=self._work, name="writer", daemon=True)
        self._thread.start()

    def add(self, run: NewRun) -> bool:
        """Returns once a run of this id is committed: True if it is this one."""
        if not self._room.acquire(blocking=False):
            raise Unavailable("too many runs are waiting to be stored; try again", 1)
        try:
            outcome: Future[bool] = Future()
            self._queue.put((run, outcome))
            return outcome.result()
        finally:
            self._room.release()

    def delete(self, run_id: UUID, access: Access) -> None:
        """Removes a run, and its platform if no other run has it."""
        with self._transaction() as cursor:
            found = cursor.execute(
                "SELECT run, platform, secret_hash FROM runs WHERE id = ?", [run_id]
            ).fetchall()
        if not found:
            raise NotFound("there is no such run", "id")
        number, platform, secret_hash = found[0]
        access.require(secret_hash)
        with self._transaction() as cursor:
            cursor.execute("DELETE FROM results WHERE run = ?", [number])
            cursor.execute("DELETE FROM runs WHERE run = ?", [number])
            cursor.execute(
                "DELETE FROM platforms WHERE id = ? AND id NOT IN (SELECT platform FROM runs)",
                [platform],
            )
            self._platforms.forget()

    def adopt(self, placing: Placing) -> list[Period]:
        """Brings the stored results in line with the benchmarks that the server has now."""
        with self._transaction() as cursor:
            return adopt(cursor, placing, lambda points: self._points.number(cursor, points))

    def close(self) -> None:
        """Commits what is waiting."""
        self._queue.put(None)
        self._thread.join()

    @contextmanager
    def _transaction(self, for_inserts: bool = False) -> Iterator[DuckDBPyConnection]:
        with self._writing, self._database.cursor(for_inserts) as cursor:
            try:
                cursor.begin()
                yield cursor
                cursor.commit()
            except BaseException:
                # Closing the cursor rolls back, and takes the new numbers with it.
                self._platforms.forget()
                self._points.forget()
                raise

    def _work(self) -> None:
        while first := self._queue.get():
            batch, size = [first], first[0].size
            while size < _BATCH_BYTES and not self._queue.empty():
                if (waiting := self._queue.get()) is None:
                    self._queue.put(None)
                    break
                batch.append(waiting)
                size += waiting[0].size
            self._commit(batch)

    def _commit(self, batch: Sequence[tuple[NewRun, Future[bool]]]) -> None:
        try:
            written = self._store([run for run, _ in batch])
        except Exception as error:
            if len(batch) > 1 and not isinstance(error, Unavailable):
                for alone in batch:  # One run's fault must not fail the others.
                    self._commit([alone])
            else:
                for _, outcome in batch:
                    outcome.set_exception(error)
        else:
            for run, outcome in batch:
                outcome.set_result(written.get(run.id) is run)

    def _store(self, runs: Sequence[NewRun]) -> dict[UUID, NewRun]:
        """Commits the first run of each id that is not stored yet, and returns those."""
        new: dict[UUID, NewRun] = {}
        for run in runs:
            new.setdefault(run.id, run)
        # Repeats are rare, so the primary key looks for them first, and a query only then.
        with suppress(ConstraintException):
            with self._transaction(for_inserts=True) as cursor:
                self._insert(cursor, new)
            return new
        with self._transaction() as cursor:
            ids = ", ".join(f"'{run_id}'" for run_id in new)
            for (stored,) in cursor.execute(f"SELECT id FROM runs WHERE id IN ({ids})").fetchall():
                del new[stored]
            if new:
                self._insert(cursor, new)
        return new

    def _insert(self, cursor: DuckDBPyConnection, new: dict[UUID, NewRun]) -> None:
        platforms = self._platforms.number(cursor, (run.platform for run in new.values()))
        points = self._points.number(cursor, (p for run in new.values() for p in run.points))
        heads, parts = [], []
        for run, number in zip(new.values(), self._numbers, strict=False):
            platform = platforms[run.platform]
            sizes = len(run.points), run.size
            head = (number, str(run.id), run.secret_hash, platform, *sizes, run.header)
            heads.append(dict(zip(_RUN_COLUMNS, head, strict=True)))
            for index, results in enumerate(run.parts):
                first = index * PART_RESULTS
                numbers = [points.get(point) for point in run.points[first : first + PART_RESULTS]]
                parts.append(
                    f'{{"run":{number},"first":{first},"platform":{platform},'
                    f'"points":{json.dumps(numbers)},"results":{results}}}'
                )
        cursor.execute(
            f"""INSERT INTO runs BY NAME
                SELECT *, $2 AS received_at FROM {from_json("$1", _RUN_COLUMNS)}""",
            [json.dumps(heads), datetime.now(UTC).replace(tzinfo=None)],
        )
        for text in _json_arrays(parts):
            cursor.execute(
                f"""INSERT INTO results BY NAME
                    SELECT run, platform, first + unnest(range(len(points))) AS position,
                           unnest(points) AS point, unnest(results, max_depth := 2)
                    FROM {from_json("$1", _PART_COLUMNS)}""",
                [text],
            )


def _json_arrays(items: Sequence[str]) -> Iterator[str]:
    """JSON texts, joined into arrays that are each a statement's worth."""
    group, size = [], 0
    for count, item in enumerate(items, 1):
        group.append(item)
        size += len(item)
        if size >= STATEMENT_BYTES or count == len(items):
            yield f"[{','.join(group)}]"
            group, size = [], 0
