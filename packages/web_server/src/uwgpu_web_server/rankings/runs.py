"""Choosing runs: the latest ones, and those that a benchmark's plots are drawn from."""

from collections.abc import Mapping, Sequence
from datetime import UTC

from uwgpu import Benchmark
from uwgpu_api_types import Value
from uwgpu_api_types.http import BenchmarkFilters, Curves, RecentQuery, RecentRuns, RunSummary

from ..storage.database import Database
from ..storage.rows import load
from .scope import Scope, chosen_params

MAX_CURVES = 6


def recent(database: Database, query: RecentQuery) -> RecentRuns:
    scope = Scope.of_platforms(query)
    selected = f"runs WHERE platform IN (SELECT id FROM {scope.platforms})"
    ((total,),) = database.rows(f"SELECT count(*) FROM {selected}", scope.arguments)
    names = [name for name in RunSummary.model_fields if name != "id"]
    rows = database.rows(
        f"""SELECT r.id, {", ".join(names)}
            FROM (
                SELECT run, id, received_at, platform, results FROM {selected}
                ORDER BY run DESC LIMIT $limit OFFSET $offset
            ) r JOIN platforms h ON platform = h.id
            ORDER BY run DESC""",
        scope.arguments | {"limit": query.limit, "offset": query.offset},
    )
    runs = [RunSummary(id=row[0], **dict(zip(names, row[1:], strict=True))) for row in rows]
    for run in runs:
        run.received_at = run.received_at.replace(tzinfo=UTC)
    return RecentRuns(total=total, runs=runs)


def any_of(database: Database, benchmark: str) -> bool:
    """Whether some run has a result of this name."""
    found = "SELECT run FROM results WHERE benchmark = $name LIMIT 1"
    return bool(database.rows(found, {"name": benchmark}))


def curves(
    database: Database,
    known: Mapping[str, Benchmark],
    benchmark: Benchmark,
    filters: BenchmarkFilters,
) -> Curves:
    """For each of a few devices, the newest of the runs that measured the most points.

    Small sizes count here, as a plot may run along them.
    """
    filters = filters.model_copy(update={"small": True})
    params = chosen_params(benchmark, filters)
    scope = Scope.of_benchmark(benchmark, filters)
    others = [n for plot in benchmark.plots for n in (*plot.also, *plot.landmarks) if n in known]
    versions = {name: known[name].version for name in others}
    versions[benchmark.name] = filters.version or benchmark.version
    chosen = database.rows(
        f"""WITH measured AS (
                SELECT r.run, r.platform, count(*) AS points FROM {scope.results}
                WHERE r.value IS NOT NULL GROUP BY ALL
            ), chosen AS (
                SELECT arg_max(run, (points, run)) AS run, max(points) AS points,
                       count(*) OVER () AS devices
                FROM measured JOIN platforms ON platform = id GROUP BY device, model_known
                ORDER BY 2 DESC, 1 DESC LIMIT {MAX_CURVES}
            )
            SELECT id, devices FROM runs JOIN chosen USING (run) ORDER BY points DESC, run DESC""",
        scope.arguments,
    )
    runs = []
    for run_id, _ in chosen:
        if stored := load(database, run_id, list(versions)):
            stored.run.benchmarks = {name: known[name].info for name in versions}
            stored.run.results = [
                result
                for result, ranked in zip(stored.run.results, stored.ranked, strict=True)
                if ranked
                and result.version == versions[result.benchmark]
                and result.unchecked == filters.unchecked
                and result.quick <= filters.quick
                and _allows(params, result.params)
            ]
            runs.append(stored.run)
    return Curves(runs=runs, devices=chosen[0][1] if chosen else 0)


def _allows(allowed: Mapping[str, Sequence[Value]], params: Mapping[str, Value]) -> bool:
    return all(value in allowed[name] for name, value in params.items() if name in allowed)
