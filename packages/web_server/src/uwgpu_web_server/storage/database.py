"""Owns the file, lends cursors, and opens the file again after DuckDB has given up on it."""

import logging
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from ..errors import CannotStart, Unavailable
from .schema import migrate, supported_version
from .sql import literal, mentioned

log = logging.getLogger(__name__)

_READERS = 4
"""Queries at one time. They share the memory limit, and more would only take turns."""
_FAULTS = (duckdb.OperationalError, duckdb.FatalException, duckdb.InternalError)


def _connect(path: Path, read_only: bool, memory_mib: int) -> DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "memory_limit": f"{memory_mib}MiB",
            "temp_directory": f"{path}.tmp",
            # Merging row groups would hold up every upload for half a second at a time.
            "max_vacuum_tasks": 0,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
    )
    try:
        options = "READ_ONLY" if read_only else "READ_WRITE"
        connection.execute(f"ATTACH {literal(path)} AS db (TYPE duckdb, {options}); USE db")
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def _explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError, CannotStart) as error:
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        if re.search("set lock on file|already open in|used by another process", str(error)):
            cause = "another process has it open; stop that server, or choose another file by --db"
        raise CannotStart(f"cannot use {path}: {cause}") from None


def verify(path: Path, called: str) -> int:
    """Reads every row of a file, which checks its blocks' checksums. Returns its count of runs."""
    with _explained(called), _connect(path, True, 512) as connection:
        if not supported_version(connection):
            raise CannotStart("it is empty")
        for (table,) in connection.execute("SHOW TABLES").fetchall():
            connection.execute("SELECT max(hash(t)) FROM query_table(?) t", [table]).fetchall()
        count: int = connection.execute("SELECT count(*) FROM runs").fetchall()[0][0]
        return count


class Database:
    """The open file, migrated to this release's schema. Threads borrow cursors from it."""

    def __init__(self, path: Path, memory_mib: int = 512) -> None:
        self.path, self._memory_mib = path.expanduser().absolute(), memory_mib
        self._readers = threading.Semaphore(_READERS)
        self._state = threading.Condition()
        self._kept: list[DuckDBPyConnection] = []
        self._lent, self._suspect, self._closed = 0, False, False
        with _explained(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if self.path.is_file() and not self.path.stat().st_size:
                self.path.unlink()  # DuckDB takes an empty file for a damaged one.
            if self.path.exists():
                # Only read at first: opening to write folds the log into the file.
                with _connect(self.path, True, memory_mib) as connection:
                    supported_version(connection)
            self._connection = _connect(self.path, False, memory_mib)
            migrate(self._connection)

    @contextmanager
    def cursor(self, for_inserts: bool = False) -> Iterator[DuckDBPyConnection]:
        """A connection for one thread. A fault of the disk or of memory raises `Unavailable`.

        With `for_inserts` it is the same one each time, until something fails.
        """
        lent = False
        try:
            with self._state:
                self._recover()
                cursor = self._insert_cursor() if for_inserts else self._new_cursor()
                self._lent, lent = self._lent + 1, True
            with ExitStack() as stack:
                yield stack.enter_context(cursor)
                if for_inserts:
                    stack.pop_all()
                    self._kept.append(cursor)
        except _FAULTS as error:
            log.error("The database failed: %s", str(error).splitlines()[0])
            self._suspect = True
            raise Unavailable("the server's storage is full or failing; try later", 30) from None
        finally:
            with self._state:
                self._lent -= lent
                self._state.notify_all()

    def rows(self, sql: str, arguments: Mapping[str, object] | None = None) -> list[Any]:
        """The rows of a query. Of the `$name` arguments, it takes those that it mentions."""
        with self._readers, self.cursor() as cursor:
            return cursor.execute(sql, mentioned(sql, arguments or {})).fetchall()

    def _new_cursor(self) -> DuckDBPyConnection:
        return self._connection.cursor().execute("USE db")

    def _insert_cursor(self) -> DuckDBPyConnection:
        if self._kept:
            return self._kept.pop()
        # The optimizer finds nothing to improve in an insert, and takes a fifth of its time.
        return self._new_cursor().execute("PRAGMA disable_optimizer")

    def _recover(self) -> None:
        # After a checkpoint has failed, as on a full disk, DuckDB refuses until it is reopened.
        while self._suspect and not self._closed:
            try:
                self._connection.execute("FROM db.uwgpu_schema").fetchall()
                self._suspect = False
            except duckdb.Error:
                if self._lent:
                    self._state.wait()
                    continue
                self._kept.clear()
                self._connection.close()
                self._connection = _connect(self.path, False, self._memory_mib)
                self._suspect = False
        if self._closed:
            raise Unavailable("the server is shutting down")

    def close(self) -> None:
        with self._state:
            self._closed = True
            if self._state.wait_for(lambda: not self._lent, timeout=5):
                self._connection.close()
