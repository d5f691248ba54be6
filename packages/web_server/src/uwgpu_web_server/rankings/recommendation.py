"""Which value of an axis to ship: the one that is seldom far from a device's own best."""

import json
from collections.abc import Sequence

from uwgpu import Benchmark
from uwgpu.analysis import in_order
from uwgpu.catalog.axes import AUTO, Choice
from uwgpu.errors import unknown
from uwgpu_api_types import Value
from uwgpu_api_types.http import BenchmarkFilters, Recommendation, Score

from ..errors import Invalid
from ..storage.database import Database
from .scope import Scope, chosen_params

_MAX_SCORES = 256


def recommend(
    database: Database, benchmark: Benchmark, filters: BenchmarkFilters, axis: str
) -> Recommendation:
    """Scores are shares of the best value in the same run, at the same other parameters.

    A `Choice` picks another kernel, with values of its own, so it is held at its default unless
    `param` names it. A run that sweeps the remaining axes has one score for a value, the mean of
    its shares, and one share of points at which it failed. The axis's own `param` filter is
    ignored, as it would leave nothing to compare.
    """
    if axis not in benchmark.axes:
        raise Invalid(str(unknown("axis", axis, benchmark.axes)), "axis")
    scope = Scope.of_benchmark(benchmark, filters.model_copy(update={"param": []}))
    held = {name: a.default for name, a in benchmark.axes.items() if isinstance(a, Choice)}
    held |= chosen_params(benchmark, filters)
    held.pop(axis, None)
    scope.require_params(held)
    speed = "1 / value" if benchmark.unit == "s" else "value"
    rows = database.rows(
        f"""
        WITH split AS MATERIALIZED (
            SELECT id, json_extract(params, $path)::VARCHAR AS text,
                   dense_rank() OVER (ORDER BY text) AS choice,
                   dense_rank() OVER (ORDER BY json_merge_patch(params, $drop), quick) AS rest
            FROM {scope.points}
        ), tried AS MATERIALIZED (
            SELECT run, rest, choice, max({speed}) AS speed, bool_or(value IS NULL) AS failed
            FROM results JOIN split ON point = id
            WHERE platform IN (SELECT id FROM {scope.platforms}) GROUP BY ALL
        ), sweeps AS (
            SELECT run, rest, max(speed) AS best FROM tried GROUP BY ALL
            HAVING count(*) > 1 AND best IS NOT NULL
        ), scores AS MATERIALIZED (
            SELECT run, choice, avg(speed / best) AS score, avg(failed::INTEGER) AS failures
            FROM tried JOIN sweeps USING (run, rest) GROUP BY ALL
        )
        SELECT text, median, p10, skipped, runs, (SELECT count(DISTINCT run) FROM scores)
        FROM (
            SELECT choice, median(score) AS median, quantile_cont(score, 0.1) AS p10,
                   avg(failures) AS skipped, count(*) AS runs
            FROM scores GROUP BY choice
        ) JOIN (SELECT DISTINCT choice, text FROM split) USING (choice)
        ORDER BY runs DESC, text LIMIT {_MAX_SCORES}""",
        scope.arguments | {"path": f"/{axis}", "drop": json.dumps({axis: None})},
    )
    found = {
        score.value: score
        for text, median, p10, skipped, runs, _ in rows
        for score in [
            Score(value=json.loads(text), median=median, p10=p10, skipped=skipped, runs=runs)
        ]
    }
    scores = [found[value] for value in in_order(found)]
    return Recommendation(
        benchmark=benchmark.name,
        axis=axis,
        held=held,
        runs=rows[0][-1] if rows else 0,
        scores=scores,
        recommended=_safest(scores),
    )


def _safest(scores: Sequence[Score]) -> Value | None:
    """Of the values that are widely tried and fail least, that with the best 10th percentile."""
    ran = [score for score in scores if score.p10 is not None and score.value != AUTO]
    if not ran:
        return None
    most = max(score.runs for score in ran)
    tried = [score for score in ran if 2 * score.runs >= most]
    fewest = min(score.skipped for score in tried)
    reliable = [score for score in tried if score.skipped <= fewest + 0.01]
    return max(reliable, key=lambda score: (score.p10, score.median)).value
