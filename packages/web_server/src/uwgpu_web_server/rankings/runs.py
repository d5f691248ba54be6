"""Choosing runs: the latest ones, and those that a benchmark's plots are drawn from."""

from collections.abc import Mapping
from datetime import UTC

from uwgpu import Benchmark
from uwgpu_api_types.http import BenchmarkFilters, Curves, RecentRuns, RunSummary

from ..storage.database import Database
from ..storage.rows import load
from .scope import Scope

MAX_CURVES = 6


def recent(database: Database, limit: int) -> RecentRuns:
    names = [name for name in RunSummary.model_fields if name != "id"]
    rows = database.rows(
        f"""SELECT (SELECT count(*) FROM runs), r.id, {", ".join(names)}
            FROM (FROM runs ORDER BY run DESC LIMIT $limit) r JOIN platforms h ON platform = h.id
            ORDER BY run DESC""",
        {"limit": limit},
    )
    runs = [RunSummary(id=row[1], **dict(zip(names, row[2:], strict=True))) for row in rows]
    for run in runs:
        run.received_at = run.received_at.replace(tzinfo=UTC)
    return RecentRuns(total=rows[0][0] if rows else 0, runs=runs)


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

    Small sizes count here and `param` does not, as a plot runs along the axes.
    """
    filters = filters.model_copy(update={"small": True, "param": []})
    scope = Scope.of_benchmark(benchmark, filters)
    others = [n for plot in benchmark.plots for n in (*plot.also, *plot.landmarks) if n in known]
    versions = {name: known[name].version for name in others}
    versions[benchmark.name] = filters.version or benchmark.version
    runs = []
    for (run_id,) in database.rows(
        f"""WITH measured AS (
                SELECT r.run, r.platform, count(*) AS points FROM {scope.results}
                WHERE r.value IS NOT NULL GROUP BY ALL
            ), chosen AS (
                SELECT arg_max(run, (points, run)) AS run, max(points) AS points
                FROM measured JOIN platforms ON platform = id GROUP BY device, model_known
                ORDER BY 2 DESC, 1 DESC LIMIT {MAX_CURVES}
            )
            SELECT id FROM runs JOIN chosen USING (run) ORDER BY points DESC, run DESC""",
        scope.arguments,
    ):
        if stored := load(database, run_id, list(versions)):
            stored.run.benchmarks = {name: known[name].info for name in versions}
            stored.run.results = [
                result
                for result, ranked in zip(stored.run.results, stored.ranked, strict=True)
                if ranked
                and result.version == versions[result.benchmark]
                and result.unchecked == filters.unchecked
                and result.quick <= filters.quick
            ]
            runs.append(stored.run)
    return Curves(runs=runs)
