"""The positions of given values in their rankings."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from uwgpu import Benchmark
from uwgpu_api_types import lower_is_better
from uwgpu_api_types.http import Filters, Rank

from ..storage.database import Database
from ..storage.sql import from_json
from .placement import Placement
from .scope import Scope

MAX_REPEATS = 8
"""Values placed in one ranking at a time: each costs a pass over that ranking."""

_ASKED = {
    "place": "INTEGER",
    "benchmark": "VARCHAR",
    "version": "INTEGER",
    "params": "VARCHAR",
    "unchecked": "BOOLEAN",
    "own": "DOUBLE",
}


def find_ranks(
    database: Database,
    benchmarks: Mapping[str, Benchmark],
    values: Sequence[tuple[Placement, float | None]],
    filters: Filters,
    without_run: int = 0,
) -> list[Rank]:
    """A rank for each point and value. A reason in place of a point is passed on."""
    answers, asked, repeats = [], [], Counter[object]()
    for place, (point, value) in enumerate(values):
        if isinstance(point, str):
            answers.append(Rank(reason=point))
            continue
        repeats[point.ranking] += 1
        if repeats[point.ranking] > MAX_REPEATS:
            answers.append(Rank(reason=f"only {MAX_REPEATS} results of one point are placed"))
            continue
        answers.append(Rank(position=1, out_of=1))
        asked.append(dict(zip(_ASKED, (place, *point.ranking, value), strict=True)))
    if not asked:
        return answers
    scope = Scope.of(filters)
    for place, others, below, above in database.rows(
        f"""WITH wanted AS MATERIALIZED (
                SELECT id, place, own FROM {scope.points}
                JOIN {from_json("$asked", _ASKED)} USING (benchmark, version, params, unchecked)
            )
            SELECT place, count(value), sum((value < own)::INTEGER), sum((value > own)::INTEGER)
            FROM results JOIN wanted ON point = wanted.id
            WHERE platform IN (SELECT id FROM {scope.platforms}) AND run <> $without_run
            GROUP BY place HAVING count(value) > 0""",
        scope.arguments | {"asked": json.dumps(asked), "without_run": without_run},
    ):
        point, _ = values[place]
        assert not isinstance(point, str)
        latency = lower_is_better(benchmarks[point.benchmark].unit)
        faster, slower = (below, above) if latency else (above, below)
        answers[place] = Rank(position=faster + 1, out_of=others + 1, beats=slower / others)
    return answers
