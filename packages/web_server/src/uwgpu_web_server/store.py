"""The stored results as a whole: what changes them, and the queries that read them."""

import hmac
import threading
from collections.abc import Callable, Mapping
from uuid import UUID

from uwgpu import Benchmark
from uwgpu_api_types import Run
from uwgpu_api_types.http import Receipt, Unranked, run_page

from .admission import Admission, unranked
from .errors import Refusal, Unavailable
from .rankings import Queries
from .rankings.cache import Cache
from .rankings.questions import parse_id
from .settings import Settings
from .storage.database import Database
from .storage.rows import NewRun, hash_secret, load
from .storage.writer import Writer


class Store:
    def __init__(self, settings: Settings, benchmarks: Mapping[str, Benchmark]) -> None:
        self.database = Database(settings.db, settings.memory_mib)
        self._admission = Admission(benchmarks)
        self._cache = Cache(settings.cache_seconds)
        self._reading = threading.Lock()
        self._writer = Writer(self.database, settings.queue)
        self.queries = Queries(self.database, benchmarks, self._admission, self._cache)

    def add(self, read: Callable[[], Run], secret: str) -> tuple[bool, Receipt]:
        """Reads and commits a run, unless it is stored already. Says whether it was new."""
        # Reading holds the GIL anyway. Threads that wait here instead leave it to the writer
        # sooner, so that a commit overlaps the reading of the next runs.
        with self._reading:
            new, left_out = self._prepare(read(), secret)
        owned = created = self._writer.add(new)
        if not created:
            stored = load(self.database, new.id)
            if stored is None:
                raise Unavailable("a run of this id was being deleted; try again", 1)
            if stored.run != new.as_run():
                raise Refusal(409, "a run of this id is stored, with other content", "id")
            # Anyone can fetch a run and send it again, so a repeat proves nothing by itself.
            owned = hmac.compare_digest(stored.secret_hash, new.secret_hash)
        self._cache.note_upload()
        return created, Receipt(
            id=new.id,
            url=run_page(new.id),
            secret=secret if owned else None,
            results=len(new.points),
            ranked=len(new.points) - sum(len(group.results) for group in left_out),
            unranked=left_out,
        )

    def _prepare(self, run: Run, secret: str) -> tuple[NewRun, list[Unranked]]:
        placements = self._admission.admit(run.results)
        new = NewRun.of(run, placements, secret)
        return new, unranked(run.results, placements, new.platform.software)

    def delete(self, run_id: UUID | str, secret: str | None) -> None:
        """Removes a run for the holder of its secret, or with None for the administrator."""
        self._writer.delete(parse_id(run_id), None if secret is None else hash_secret(secret))
        self._cache.clear()

    def close(self) -> None:
        self._writer.close()
        self.database.close()
