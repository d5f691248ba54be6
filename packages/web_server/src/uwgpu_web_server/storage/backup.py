"""Consistent copies of the database. A copy of its file alone would miss what is in the log."""

import os
import shutil
from collections.abc import Generator
from http.client import HTTPException
from pathlib import Path
from typing import BinaryIO
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen
from uuid import uuid4

from uwgpu_api_types.http import API, Problem

from ..errors import CannotStart, Unavailable
from .database import Database, verify
from .sql import literal

_CHUNK = 2**20


def snapshot(database: Database) -> Generator[bytes, None, None]:
    """The bytes of a database file that holds everything committed until now."""
    folder = database.path.with_name(f"{database.path.name}.snapshot")
    shutil.rmtree(folder, ignore_errors=True)  # A server that was killed may have left one.
    if shutil.disk_usage(folder.parent).free < 1.5 * database.path.stat().st_size:
        raise Unavailable("the server's disk has no room for a copy of the database", 600)
    folder.mkdir()
    try:
        copy = folder / "copy.duckdb"
        with database.cursor() as cursor:
            name = f"copy_{uuid4().hex}"
            cursor.execute(f"ATTACH {literal(copy)} AS {name}")
            try:
                cursor.execute(f"BEGIN; COPY FROM DATABASE db TO {name}; COMMIT")
                cursor.execute(f"CHECKPOINT {name}")
            finally:
                with cursor.cursor() as other:
                    other.execute(f"DETACH {name}")
        with copy.open("rb") as file:
            while chunk := file.read(_CHUNK):
                yield chunk
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def download(server: str, admin_token: str, target: Path) -> int:
    """Saves a running server's snapshot. Returns its count of runs."""
    try:
        request = Request(f"{server.rstrip('/')}{API}/backup")
        request.add_unredirected_header("Authorization", f"Bearer {admin_token}")
        with urlopen(request, timeout=3600) as reply:
            return _install(reply, target, f"what {server} sent")
    except HTTPError as error:
        raise CannotStart(f"no backup: {Problem.read(error.code, error.read())}") from None
    except (URLError, HTTPException, ValueError) as error:
        raise CannotStart(f"no backup from {server}: {getattr(error, 'reason', error)}") from None


def restore(backup: Path, target: Path) -> int:
    """Makes a backup the database. Returns its count of runs."""
    if _log_of(backup).exists():
        raise CannotStart(f"{backup} is no backup: part of it is in {_log_of(backup).name}")
    with backup.open("rb") as file:
        return _install(file, target, str(backup))


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def _install(source: BinaryIO, target: Path, called: str) -> int:
    """Writes a database file that does not exist yet, once it has proved whole. Counts its runs."""
    for taken in (target, _log_of(target)):
        if taken.exists():
            raise CannotStart(f"{taken} exists; move it away, or name another file")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.resolve().with_name(f".{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            shutil.copyfileobj(source, file, _CHUNK)
            file.flush()
            os.fsync(file.fileno())
        runs = verify(draft, called)
        draft.replace(target)
    except CannotStart as error:
        # The draft's name means nothing to the reader.
        raise CannotStart(str(error).replace(str(draft), called)) from None
    except OSError as error:
        raise CannotStart(f"cannot copy {called} to {target}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)
    return runs
