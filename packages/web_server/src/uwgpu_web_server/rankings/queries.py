"""The queries by name, with their cache. Answers are shared: copy one before changing it."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar
from uuid import UUID

from uwgpu import Benchmark
from uwgpu.analysis import described, headline_benchmarks
from uwgpu.catalog import registry
from uwgpu.catalog.probes import Probe
from uwgpu.errors import unknown
from uwgpu.tuning.tables import write_table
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
    Query,
    Rank,
    RecentQuery,
    RecentRuns,
    Recommendation,
)

from ..errors import Invalid, NotFound
from ..storage.database import Database
from ..storage.definitions import Period
from ..storage.rows import Access, PointRow, StoredRun, load
from . import history, runs, shipping, statistics
from .cache import Cache
from .export import Export
from .placement import REPEAT, Placement, Placer, params_text, why_unranked
from .positions import find_ranks
from .recommendation import advise
from .scope import chosen_params

T = TypeVar("T")

_OUTDATED = Rank(reason="an axis of the benchmark has had another unit since")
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
        periods: Sequence[Period],
    ) -> None:
        self.benchmarks, self._periods = benchmarks, periods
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

    def stats(
        self, name: str, filters: BenchmarkFilters, limit: int = 500, once_a_device: bool = False
    ) -> BenchmarkStats:
        return self._ask(statistics.stats, self.benchmark(name), filters, limit, once_a_device)

    def absences(self, name: str, filters: BenchmarkFilters) -> dict[str, int]:
        return self._ask(statistics.absences, self.benchmark(name), filters)

    def choices(self, name: str | None, filters: Filters, device: str | None = None) -> Choices:
        """The filter values among all runs, or among one benchmark's or one device's."""
        benchmark = None if name is None else self.benchmark(name)
        return self._ask(statistics.choices, benchmark, filters, device)

    def known_devices(self) -> list[history.KnownDevice]:
        return self._ask(history.known_devices)

    def recommendation(
        self, name: str, filters: BenchmarkFilters, axes: Sequence[str] = ()
    ) -> Recommendation:
        return self._ask(advise, self.benchmark(name), filters, tuple(axes)).recommendation

    def configs(
        self, name: str, filters: BenchmarkFilters, axes: Sequence[str], format: str
    ) -> str:
        """The recommendation as a file that an application ships."""
        benchmark = self.benchmark(name)
        advice = self._ask(advise, benchmark, filters, tuple(axes))
        if advice.recommendation.recommended is None:
            raise NotFound("no shared sweep under these filters has tried several values")
        return write_table(shipping.entries(self._database, benchmark, advice), format)

    def curves(self, name: str, filters: BenchmarkFilters) -> Curves:
        benchmark = self.benchmark(name)
        return self._cache.get(
            ("curves", name, repr(filters)),
            lambda: runs.curves(self._database, self.benchmarks, benchmark, filters),
        )

    def devices(self, filters: Filters, names: Sequence[str] | None = None) -> Devices:
        """Devices across the named benchmarks, or by default across the headline ones."""
        return self._ask(statistics.devices, self._named(names), filters)

    def drivers(self, filters: Filters) -> list[history.Driver]:
        """The selected platforms' drivers, with their medians in the headline benchmarks."""
        return self._ask(history.drivers, self._named(None), filters)

    def probed_run(self, filters: Filters) -> Run | None:
        """The probes' results of the run that has the most of them."""
        names = tuple(name for probe in registry.declared(Probe) for name in probe.benchmarks)
        run = self._ask(history.fullest_run, names, filters)
        return described(run, self.benchmarks) if run else None

    def _named(self, names: Sequence[str] | None) -> tuple[Benchmark, ...]:
        names = headline_benchmarks() if names is None else names
        return tuple(self.benchmarks[name] for name in names if name in self.benchmarks)

    def profile(self, filters: Filters) -> Profile:
        return self._ask(statistics.profile, tuple(self.benchmarks.values()), filters)

    def recent(self, query: RecentQuery) -> RecentRuns:
        return self._ask(runs.recent, query)

    def described_run(self, run_id: UUID | str) -> Run:
        """A run with the declarations that its upload left out. Its axes keep their own units."""
        stored = self._stored(run_id)
        run = described(stored.run, self.benchmarks)
        measured = {(result.benchmark, result.version) for result in run.results}
        for period in self._periods:
            info = run.benchmarks.get(period.benchmark)
            applies = period.since <= stored.received_at < period.until
            if info and applies and (period.benchmark, period.version) in measured:
                sizes = [axis for axis, in_bytes in period.in_bytes.items() if in_bytes]
                run.benchmarks[period.benchmark] = info.model_copy(update={"byte_axes": sizes})
        return run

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
                    found[index] = _REPEAT if result.key in placed else _OUTDATED
            return found

        return self._cache.get(("ranks", str(run_id), repr(filters)), compute)

    def ranks(self, entries: Entries, filters: Filters) -> list[Rank]:
        """Ranks for values that are not stored."""
        return self._ranks(entries.entries, entries.software, filters)

    def rank(self, name: str, value: float, filters: BenchmarkFilters) -> Rank:
        """Where one value stands. An axis that the filters do not name is at its default."""
        benchmark = self.benchmark(name)
        chosen = chosen_params(benchmark, filters)
        for axis, values in chosen.items():
            if len(values) > 1:
                raise Invalid(f"a value is ranked at one {axis}, not at several", "param")
        params = params_text(benchmark.defaults | {axis: one for axis, (one,) in chosen.items()})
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
        key = (question, *(repr(a) if isinstance(a, Query) else a for a in arguments))
        return self._cache.get(key, lambda: question(self._database, *arguments))


def parse_id(run_id: UUID | str) -> UUID:
    try:
        return UUID(str(run_id))
    except ValueError:
        raise NotFound("there is no such run: an id is a UUID", "id") from None
