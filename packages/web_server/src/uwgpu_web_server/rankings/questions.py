"""The questions by name, with their cache. Answers are shared: copy one before changing it."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar
from uuid import UUID

from uwgpu import Benchmark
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

from ..admission import REPEAT, Admission, Placement, Point, params_text, why_unranked
from ..errors import Refusal
from ..storage.database import Database
from ..storage.rows import StoredRun, load
from . import runs, statistics
from .cache import Cache
from .export import Export
from .ranks import ranks
from .recommendation import recommend
from .scope import chosen_params

T = TypeVar("T")

HEADLINES = (
    "buffer-to-buffer",
    "read-bandwidth",
    "flops-f32-scalar",
    "flops-f16-vec4",
    "matmul",
    "reduction",
    "scan",
    "dispatch-overhead",
)

_LATE = Rank(reason="this server did not know the benchmark when the run arrived")
_REPEAT = Rank(reason=REPEAT)


class Queries:
    """A method raises `Refusal` for an unknown name or id, or a filter that does not fit."""

    def __init__(
        self,
        database: Database,
        benchmarks: Mapping[str, Benchmark],
        admission: Admission,
        cache: Cache,
    ) -> None:
        self.benchmarks = benchmarks
        self._database, self._admission, self._cache = database, admission, cache

    def benchmark(self, name: str) -> Benchmark:
        if name not in self.benchmarks:
            raise Refusal(404, str(unknown("benchmark", name[:80], self.benchmarks)), "name")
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

    def devices(self, filters: Filters, names: Sequence[str] = HEADLINES) -> Devices:
        chosen = tuple(self.benchmarks[name] for name in names if name in self.benchmarks)
        return self._ask(statistics.devices, chosen, filters)

    def profile(self, filters: Filters) -> Profile:
        return self._ask(statistics.profile, tuple(self.benchmarks.values()), filters)

    def recent(self, limit: int = 20) -> RecentRuns:
        return self._ask(runs.recent, limit)

    def run(self, run_id: UUID | str) -> Run:
        return self._stored(run_id).run

    def run_ranks(self, run_id: UUID | str, filters: Filters) -> list[Rank]:
        """A rank for each result of a stored run, among the results of other runs."""

        def compute() -> list[Rank]:
            stored = self._stored(run_id)
            software = stored.run.platform.adapter_type == "software"
            found = self._ranks(stored.run.results, software, filters, stored.number)
            placed = {r.key for r in itertools.compress(stored.run.results, stored.ranked)}
            return [
                rank if ranked or rank.reason else _REPEAT if result.key in placed else _LATE
                for result, rank, ranked in zip(
                    stored.run.results, found, stored.ranked, strict=True
                )
            ]

        return self._cache.get(("ranks", str(run_id), repr(filters)), compute)

    def ranks(self, entries: Entries, filters: Filters) -> list[Rank]:
        """Ranks for values that are not stored."""
        return self._ranks(entries.entries, entries.software, filters)

    def rank(self, name: str, value: float, filters: BenchmarkFilters) -> Rank:
        """Where one value stands. An axis that the filters do not name is at its default."""
        benchmark = self.benchmark(name)
        params = params_text(benchmark.defaults | chosen_params(benchmark, filters))
        version = filters.version or benchmark.version
        point = Point(name, version, params, filters.unchecked, False, False, "")
        return ranks(self._database, self.benchmarks, [(point, value)], filters)[0]

    def export(self, query: ExportQuery) -> Export:
        name = query.benchmark or ""
        # Results of benchmarks that are not ranked here are stored all the same.
        if name and name not in self.benchmarks and not self._ask(runs.any_of, name):
            raise Refusal(422, str(unknown("benchmark", name, self.benchmarks)), "benchmark")
        return Export(self._database, query, self.benchmarks.get(name))

    def _ranks(
        self, results: Sequence[Result | Entry], software: bool, filters: Filters, run: int = 0
    ) -> list[Rank]:
        values: list[tuple[Placement, float | None]] = []
        for result in results:
            placement = self._admission.place(result)
            reason = why_unranked(result, placement, software, filters)
            values.append((reason or placement, result.value))
        return ranks(self._database, self.benchmarks, values, filters, run)

    def _stored(self, run_id: UUID | str) -> StoredRun:
        if stored := load(self._database, parse_id(run_id)):
            return stored
        raise Refusal(404, "there is no such run", "id")

    def _ask(self, question: Callable[..., T], *arguments: object) -> T:
        key = (question, *(repr(a) if isinstance(a, Filters) else a for a in arguments))
        return self._cache.get(key, lambda: question(self._database, *arguments))


def parse_id(run_id: UUID | str) -> UUID:
    try:
        return UUID(str(run_id))
    except ValueError:
        raise Refusal(404, "there is no such run: an id is a UUID", "id") from None
