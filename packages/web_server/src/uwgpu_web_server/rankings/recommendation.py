"""Which value of an axis to ship: the one that is seldom far from a device's own best."""

import functools
import json
from collections.abc import Hashable

from uwgpu import Benchmark
from uwgpu.catalog.axes import Choice
from uwgpu.errors import unknown
from uwgpu_api_types import lower_is_better
from uwgpu_api_types.http import BenchmarkFilters, Recommendation

from ..errors import Invalid
from ..storage.database import Database
from .scope import Scope, chosen_params
from .vote import Sweep, safest, scores_of, voting_sweeps

_MAX_VALUES = 256
"""Of an axis's values, only so many are scored: those that the most sweeps tried."""


def recommend(
    database: Database, benchmark: Benchmark, filters: BenchmarkFilters, axis: str
) -> Recommendation:
    """Scores the values of an axis, and picks one.

    A `Choice` picks another kernel, with values of its own, so it is held at its default unless
    `param` names it. The axis's own `param` filter is ignored, as it would leave nothing to
    compare.
    """
    if axis not in benchmark.axes:
        raise Invalid(str(unknown("axis", axis, benchmark.axes)), "axis")
    scope = Scope.of_benchmark(benchmark, filters.model_copy(update={"param": []}))
    held = {name: a.default for name, a in benchmark.axes.items() if isinstance(a, Choice)}
    held |= chosen_params(benchmark, filters)
    held.pop(axis, None)
    scope.require_params(held)
    sweeps = voting_sweeps(_sweeps(database, benchmark, scope, axis), benchmark.axes[axis].sweep)
    scores = scores_of(sweeps)
    runs: dict[Hashable, int] = {}
    for sweep in sweeps:
        runs[sweep.device] = max(runs.get(sweep.device, 0), *sweep.runs.values())
    return Recommendation(
        benchmark=benchmark.name,
        axis=axis,
        held=held,
        runs=sum(runs.values()),
        devices=len(runs),
        scores=scores,
        recommended=safest(scores),
    )


def _sweeps(database: Database, benchmark: Benchmark, scope: Scope, axis: str) -> list[Sweep]:
    """Merges the runs of each device, backend and host, at each setting of the other axes.

    A value's speed is the median of its distinct results, which neither a copy of a run nor one
    wild run moves. Runs that tried a single value are left out: most runs try only the default,
    which would then be judged on other machines than the values beside it.
    """
    rows = database.rows(
        f"""
        WITH p AS MATERIALIZED (
            SELECT id, json_extract(params, $path)::VARCHAR AS text,
                   min(id) OVER (PARTITION BY text) AS choice,
                   min(id) OVER (PARTITION BY json_merge_patch(params, $drop), quick) AS rest
            FROM {scope.points}
        ), h AS MATERIALIZED (
            SELECT id, min(id) OVER (PARTITION BY device, model_known) AS card,
                   min(id) OVER (PARTITION BY device, model_known, backend, host) AS setup
            FROM {scope.platforms}
        ), tried AS MATERIALIZED (
            SELECT run, setup, rest, choice, value, status = 'skipped' AS skipped
            FROM results JOIN p ON point = p.id JOIN h ON platform = h.id
        ), merged AS (
            SELECT setup, rest, choice, median(DISTINCT value) AS value,
                   bool_or(skipped) AS skipped, count(*) AS runs
            FROM tried
            WHERE run IN (SELECT run FROM tried GROUP BY run HAVING min(choice) < max(choice))
            GROUP BY ALL
        )
        SELECT card, list((text, value, skipped, runs))
        FROM merged JOIN p ON merged.choice = p.id JOIN h ON merged.setup = h.id
        WHERE merged.choice IN (
            SELECT choice FROM merged GROUP BY ALL ORDER BY count(*) DESC, choice
            LIMIT {_MAX_VALUES}
        )
        GROUP BY card, merged.setup, merged.rest""",
        scope.arguments | {"path": f"/{axis}", "drop": json.dumps({axis: None})},
    )
    sweeps, read, latency = [], functools.cache(json.loads), lower_is_better(benchmark.unit)
    for device, outcomes in rows:
        sweep = Sweep(device)
        for text, measured, skipped, runs in outcomes:
            value = read(text)
            sweep.runs[value] = runs
            if measured:
                sweep.speeds[value] = 1 / measured if latency else measured
            else:
                (sweep.skips if skipped else sweep.faults).add(value)
        sweeps.append(sweep)
    return sweeps
