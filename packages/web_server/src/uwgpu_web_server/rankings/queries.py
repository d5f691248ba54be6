"""The queries by name, with their cache. Answers are shared: copy one before changing it."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar
from uuid import UUID

from uwgpu import Benchmark
from uwgpu.analysis import headline_benchmarks
from uwgpu.errors import unknown
from uwgpu_api_types import Result, Run
from uwgpu_api_types.http import (
    AxisInfo,
    BenchmarkEntry,
    BenchmarkFilters,
    BenchmarkStats,
    Choices,
    Curves,
    Devices,
    Entries,
    Entry,
    ExportQuery,
    Filters,
    Profile,
    Rank,
    RecentRuns,
    Recommendation,
)

from ..errors import Invalid, NotFound
from ..storage.database import Database
from ..storage.rows import Access, PointRow, StoredRun, load
from . import runs, statistics
from .cache import Cache
from .export import Export
from .placement import REPEAT, Placement, Placer, params_text, why_unranked
from .positions import find_ranks
from .recommendation import recommend
from .scope import chosen_params

T = TypeVar("T")

_LATE = Rank(reason="this server did not know the benchmark when the run arrived")
_REPEAT = Rank(reason=REPEAT)


class Queries:
    """Reads the stored results, for the API and the pages alike.

    A method raises `NotFound` for an unknown name or id, and `Invalid` for a filter that does not
    fit.
    """

    def __init__(
        self,
        database: Database,
        benchmarks: Mapping[str, Benchmark],
        placer: Placer,
        cache: Cache,
    ) -> None:
        self.benchmarks = benchmarks
        self._database, self._placer, self._cache = database, placer, cache

    def benchmark(self, name: str) -> Benchmark:
        if name not in self.benchmarks:
            raise NotFound(str(unknown("benchmark", name[:80], self.benchmarks)), "name")
        return self.benchmarks[name]

    def catalog(self) -> list[BenchmarkEntry]:
        return [
            BenchmarkEntry(
                name=b.name,
                version=b.version,
                unit=b.unit,
                params={
                    name: AxisInfo(default=axis.default, sweep=axis.sweep, help=axis.help)
                    for name, axis in b.axes.items()
                },
                **dict(b.info),
            )
            for b in self.benchmarks.values()
        ]

    def stats(self, name: str, filters: BenchmarkFilters, limit: int = 500) -> BenchmarkStats:
        return self._ask(statistics.stats, self.benchmark(name), filters, limit)

    def choices(self, name: str | None, filters: Filters) -> Choices:
        """The filter values among one benchmark's results, or among all runs."""
        benchmark = None if name is None else self.benchmark(name)
        return self._ask(statistics.choices, benchmark, filters)

    def recommendation(
        self, name: str, filters: BenchmarkFilters, axis: str = "workgroup"
    ) -> Recommendation:
        return self._ask(recommend, self.benchmark(name), filters, axis)

    def curves(self, name: str, filters: BenchmarkFilters) -> Curves:
        benchmark = self.benchmark(name)
        return self._cache.get(
            ("curves", name, repr(filters)),
            lambda: runs.curves(self._database, self.benchmarks, benchmark, filters),
        )

    def devices(self, filters: Filters, names: Sequence[str] | None = None) -> Devices:
        """Devices across the named benchmarks, or by default across the headline ones."""
        names = headline_benchmarks() if names is None else names
        chosen = tuple(self.benchmarks[name] for name in names if name in self.benchmarks)
        return self._ask(statistics.devices, chosen, filters)

    def profile(self, filters: Filters) -> Profile:
        return self._ask(statistics.profile, tuple(self.benchmarks.values()), filters)

    def recent(self, limit: int = 20) -> RecentRuns:
        return self._ask(runs.recent, limit)

    def run(self, run_id: UUID | str) -> Run:
        """A run as anyone may see it: without messages."""
        return self._stored(run_id).run

    def own_run(self, run_id: UUID | str, access: Access) -> Run:
        """A run with any messages that an earlier release stored. Raises `Forbidden`."""
        stored = self._stored(run_id, with_messages=True)
        access.require(stored.secret_hash)
        return stored.run

    def run_ranks(self, run_id: UUID | str, filters: Filters) -> list[Rank]:
        """A rank for each result of a stored run, among the results of other runs."""

        def compute() -> list[Rank]:
            stored = self._stored(run_id)
            software = stored.run.platform.adapter_type == "software"
            found = self._ranks(stored.run.results, software, filters, stored.number)
            placed = {r.key for r in itertools.compress(stored.run.results, stored.ranked)}
            for index, result in enumerate(stored.run.results):
                if not stored.ranked[index] and not found[index].reason:
                    found[index] = _REPEAT if result.key in placed else _LATE
            return found

        return self._cache.get(("ranks", str(run_id), repr(filters)), compute)

    def ranks(self, entries: Entries, filters: Filters) -> list[Rank]:
        """Ranks for values that are not stored."""
        return self._ranks(entries.entries, entries.software, filters)

    def rank(self, name: str, value: float, filters: BenchmarkFilters) -> Rank:
        """Where one value stands. An axis that the filters do not name is at its default."""
        benchmark = self.benchmark(name)
        params = params_text(benchmark.defaults | chosen_params(benchmark, filters))
        version = filters.version or benchmark.version
        point = PointRow(name, version, params, filters.unchecked, False, False, "")
        return find_ranks(self._database, self.benchmarks, [(point, value)], filters)[0]

    def export(self, query: ExportQuery, access: Access) -> Export:
        name = query.benchmark or ""
        # Results of benchmarks that are not ranked here are stored all the same.
        if name and name not in self.benchmarks and not self._ask(runs.any_of, name):
            raise Invalid(str(unknown("benchmark", name, self.benchmarks)), "benchmark")
        return Export(self._database, query, self.benchmarks.get(name), access)

    def _ranks(
        self, results: Sequence[Result | Entry], software: bool, filters: Filters, run: int = 0
    ) -> list[Rank]:
        values: list[tuple[Placement, float | None]] = []
        for result in results:
            placement = self._placer.place(result)
            reason = why_unranked(result, placement, software, filters)
            values.append((reason or placement, result.value))
        return find_ranks(self._database, self.benchmarks, values, filters, run)

    def _stored(self, run_id: UUID | str, with_messages: bool = False) -> StoredRun:
        if stored := load(self._database, parse_id(run_id), with_messages=with_messages):
            return stored
        raise NotFound("there is no such run", "id")

    def _ask(self, question: Callable[..., T], *arguments: object) -> T:
        key = (question, *(repr(a) if isinstance(a, Filters) else a for a in arguments))
        return self._cache.get(key, lambda: question(self._database, *arguments))


def parse_id(run_id: UUID | str) -> UUID:
    try:
        return UUID(str(run_id))
    except ValueError:
        raise NotFound("there is no such run: an id is a UUID", "id") from None
