"""What the server does, apart from HTTP: it takes runs, deletes them and answers queries."""

import hmac
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

from uwgpu import Benchmark
from uwgpu.catalog import registry
from uwgpu.catalog.declarations import MemoryPeak
from uwgpu_api_types import Run
from uwgpu_api_types.http import Entries, Filters, Rank, Receipt, Unranked, run_page, same_run

from .errors import Conflict, Unavailable
from .rankings import Queries
from .rankings.cache import Cache
from .rankings.placement import Placer, counted_points, unranked
from .rankings.plausibility import check_plausible
from .rankings.queries import parse_id
from .settings import Settings
from .storage.database import Database
from .storage.rows import Access, NewRun, load
from .storage.writer import Writer


class Service:
    """Joins the rankings to the storage. The API changes runs only through this."""

    def __init__(self, settings: Settings, benchmarks: Mapping[str, Benchmark]) -> None:
        self.database = Database(settings.db, settings.memory_mib)
        self._benchmarks = benchmarks
        self._memory_peaks = {peak.name for peak in registry.declared(MemoryPeak)}
        self._placer = Placer(benchmarks, self._memory_peaks)
        self._cache = Cache(settings.cache_seconds)
        self._writer = Writer(self.database, settings.queue)
        periods = self._writer.adopt(self._placer.placing())
        self.queries = Queries(self.database, benchmarks, self._placer, self._cache, periods)
        # A parsed body takes many times its size, so one thread handles them, one at a time.
        # With a lock instead, each thread's allocator would keep the memory that it had used.
        self._parser = ThreadPoolExecutor(1, thread_name_prefix="parser")
        self._ranking = threading.Lock()
        """Held while entries are in memory. Their query uses every core anyway."""

    def add(self, read: Callable[[], Run], secret: str) -> tuple[bool, Receipt]:
        """Reads and commits a run, unless it is stored already. Says whether it was new."""
        new, left_out = self._parser.submit(self._prepare, read, secret).result()
        created = self._writer.add(new)
        owned = created or self._parser.submit(self._check_repeat, new).result()
        self._cache.note_upload()
        return created, Receipt(
            id=new.id,
            url=run_page(new.id),
            secret=secret if owned else None,
            results=len(new.points),
            ranked=len(new.points) - sum(len(group.results) for group in left_out),
            unranked=left_out,
        )

    def _prepare(self, read: Callable[[], Run], secret: str) -> tuple[NewRun, list[Unranked]]:
        run = read()
        check_plausible(run.results, self._benchmarks, self._memory_peaks)
        placements = [self._placer.place(result) for result in run.results]
        counted = counted_points(run.results, placements)
        new = NewRun.of(run, counted, secret)
        return new, unranked(run.results, placements, counted, new.platform.software)

    def _check_repeat(self, new: NewRun) -> bool:
        """Raises `Conflict` unless the stored run is this one. Says whether the sender owns it."""
        stored = load(self.database, new.id)
        if stored is None:
            raise Unavailable("a run of this id was being deleted; try again", 1)
        if not same_run(stored.run, new.as_run()):
            raise Conflict("a run of this id is stored, with other content", "id")
        # Anyone can fetch a run and send it again, so a repeat proves nothing by itself.
        return hmac.compare_digest(stored.secret_hash, new.secret_hash)

    def rank(self, read: Callable[[], Entries], filters: Filters) -> list[Rank]:
        """Reads values that are not to be stored, and ranks them."""
        with self._ranking:
            return self.queries.ranks(self._parser.submit(read).result(), filters)

    def delete(self, run_id: UUID | str, access: Access) -> None:
        self._writer.delete(parse_id(run_id), access)
        self._cache.clear()

    def close(self) -> None:
        self._parser.shutdown()
        self._writer.close()
        self.database.close()
