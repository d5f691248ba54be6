"""Keeps every trial in a database: SQLite for one machine, or PostgreSQL for several."""

import hashlib
import json
import sqlite3
import time
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from pydantic import ValidationError

from uwgpu_api_types import Model, Trial, Value

from ..errors import UsageError, UwgpuError

_TABLES = (
    "CREATE TABLE IF NOT EXISTS uwgpu_sizes (search TEXT PRIMARY KEY, sizes TEXT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS uwgpu_trials (search TEXT, id TEXT, "
    "made_at DOUBLE PRECISION NOT NULL, record TEXT NOT NULL, PRIMARY KEY (search, id))",
)
_CONNECT_SECONDS = 10


class Record(Model):
    """A stored trial. It holds for as long as its point builds with the same fingerprint."""

    trial: Trial
    fingerprint: str


def search_key(*facts: object) -> str:
    """Names a search in a study. Searches with different facts never see each other's trials."""
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]


class Study:
    """A study in SQLite. Each trial is committed on its own, so a kill loses none."""

    def __init__(self, connection: Any, errors: type[Exception]) -> None:
        self._connection, self._errors = connection, errors
        self._seen: dict[str, set[str]] = {}
        """For each search, the ids of the records that this process has written or read."""

    def create_tables(self) -> None:
        for statement in _TABLES:
            self._execute(statement)

    def sizes(self, search: str) -> dict[str, Value] | None:
        """What `auto` chose when this search began."""
        rows = self._execute("SELECT sizes FROM uwgpu_sizes WHERE search = ?", search)
        return json.loads(rows[0][0]) if rows else None

    def agree_on_sizes(self, search: str, sizes: Mapping[str, Value]) -> dict[str, Value]:
        """Stores these sizes, unless another machine came first. Returns those that hold."""
        insert = "INSERT INTO uwgpu_sizes VALUES (?, ?) ON CONFLICT DO NOTHING"
        self._execute(insert, search, json.dumps(sizes))
        return self.sizes(search) or {}

    def add(self, search: str, record: Record) -> None:
        name = uuid4().hex
        self._seen.setdefault(search, set()).add(name)
        row = search, name, time.time(), record.model_dump_json()
        self._execute("INSERT INTO uwgpu_trials VALUES (?, ?, ?, ?)", *row)

    def news(self, search: str) -> list[Record]:
        """The records that this process has not seen yet, oldest first."""
        seen = self._seen.setdefault(search, set())
        ((count,),) = self._execute("SELECT COUNT(*) FROM uwgpu_trials WHERE search = ?", search)
        if count == len(seen):
            return []
        query = "SELECT id, record FROM uwgpu_trials WHERE search = ? ORDER BY made_at"
        new = {name: text for name, text in self._execute(query, search) if name not in seen}
        seen.update(new)
        try:
            return [Record.model_validate_json(text) for text in new.values()]
        except ValidationError:
            raise UsageError("the study holds a trial that this release cannot read") from None

    def claim(self, search: str, config: Mapping[str, Value]) -> bool:
        """Reserves a configuration until `release_claims`. False if another machine has it."""
        return True

    def release_claims(self) -> None:
        """Does nothing here, as a file is not shared."""

    def claims_of_others(self, search: str) -> int:
        """How many configurations other machines are measuring now."""
        return 0

    def close(self) -> None:
        self._connection.close()

    def _execute(self, statement: str, *values: object) -> list[Any]:
        try:
            cursor = self._connection.execute(statement, values)
            return list(cursor.fetchall()) if cursor.description else []
        except self._errors as error:
            raise UwgpuError(f"the study failed: {str(error).splitlines()[0]}") from None


class SharedStudy(Study):
    """A study in PostgreSQL. A claim is an advisory lock, so it ends when its machine dies."""

    def create_tables(self) -> None:
        # Two machines that start together would both find the tables missing.
        self._execute("SELECT pg_advisory_lock(?)", _lock_number("uwgpu"))
        super().create_tables()
        self.release_claims()

    def claim(self, search: str, config: Mapping[str, Value]) -> bool:
        lock = _lock_number(search), _lock_number(search_key(config))
        return bool(self._execute("SELECT pg_try_advisory_lock(?::int, ?::int)", *lock)[0][0])

    def release_claims(self) -> None:
        self._execute("SELECT pg_advisory_unlock_all()")

    def claims_of_others(self, search: str) -> int:
        query = (
            "SELECT COUNT(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid "
            "WHERE locktype = 'advisory' AND classid = ?::int AND pid <> pg_backend_pid() "
            "AND datname = current_database()"
        )
        return int(self._execute(query, _lock_number(search))[0][0])

    def _execute(self, statement: str, *values: object) -> list[Any]:
        return super()._execute(statement.replace("?", "%s"), *values)


def _lock_number(text: str) -> int:
    return zlib.crc32(text.encode()) >> 1


def open_study(where: str | Path | None) -> Study:
    """The study in a file, at a PostgreSQL URL, or for None in memory. Close it afterwards."""
    scheme, is_url, rest = str(where).partition("://")
    if not is_url:
        return _in_sqlite(None if where is None else Path(where))
    if scheme.partition("+")[0] in ("postgres", "postgresql"):
        return _in_postgresql(f"postgresql://{rest}")
    raise UsageError("a study is a file's name, or a URL that begins with postgresql://")


def _in_sqlite(file: Path | None) -> Study:
    try:
        connection = sqlite3.connect(file.absolute() if file else ":memory:", isolation_level=None)
    except sqlite3.Error as error:
        raise UsageError(f"cannot open the study {file}: {error}") from None
    study = Study(connection, sqlite3.Error)
    try:
        # With these, a commit outlives the process without waiting for the disk.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        study.create_tables()
    except (sqlite3.Error, UwgpuError) as error:
        study.close()
        raise UsageError(f"cannot open the study {file}: {error}") from None
    return study


def _in_postgresql(url: str) -> Study:
    try:
        import psycopg
    except ImportError:
        message = "a shared study needs the `postgres` extra: pip install 'psycopg[binary]'"
        raise UsageError(message) from None
    try:
        connection = psycopg.connect(url, autocommit=True, connect_timeout=_CONNECT_SECONDS)
    except psycopg.OperationalError as error:
        # A password with a bare @ is read as part of the host, which the message would quote.
        cause = "write an @ in a password as %40" if url.count("@") > 1 else str(error)
        raise UsageError(f"cannot reach the study: {cause.splitlines()[0]}") from None
    except psycopg.Error:  # Its message quotes the URL, which may hold a password.
        raise UsageError("the study's URL is not postgresql://USER@HOST:PORT/DATABASE") from None
    study = SharedStudy(connection, psycopg.Error)
    study.create_tables()
    return study
