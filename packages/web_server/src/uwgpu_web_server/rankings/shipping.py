"""A recommendation as the table that `uwgpu configs` writes."""

import json
from collections import defaultdict
from collections.abc import Sequence

from uwgpu import Benchmark
from uwgpu.catalog.axes import AUTO
from uwgpu.tuning.tables import Adapter, Entry
from uwgpu_api_types import Platform, Value, lower_is_better

from ..storage.database import Database
from .recommendation import Advice
from .vote import Sweep


def entries(database: Database, benchmark: Benchmark, advice: Advice) -> list[Entry]:
    """Each voting device's best for each problem, and the recommended value as the fallback."""
    platforms = _platforms(database)
    sweeps_of: dict[str, list[Sweep]] = defaultdict(list)
    # Where a device has several sweeps of a problem, the fullest comes first and is the one kept.
    for sweep in sorted(advice.voting, key=lambda sweep: -len(sweep.speeds)):
        if sweep.platform in platforms:
            sweeps_of[sweep.problem].append(sweep)
    table: list[Entry] = []
    for text, sweeps in sorted(sweeps_of.items()):
        problem = {name: value for name, value in json.loads(text).items() if value != AUTO}
        winners: dict[tuple[str, str], Entry] = {}
        for sweep in sweeps:
            platform = platforms[sweep.platform]
            fixed = [value for value in sweep.speeds if AUTO not in advice.configs[value].values()]
            if fixed and (platform.name, platform.backend) not in winners:
                best = max(fixed, key=sweep.speeds.__getitem__)
                winners[platform.name, platform.backend] = Entry(
                    benchmark.name,
                    platform.name,
                    problem,
                    advice.configs[best],
                    _value(benchmark, sweep, best),
                    Adapter.of(platform),
                )
        table += [winners[key] for key in sorted(winners)]
        table += _fallback(benchmark, advice, problem, sweeps, platforms)
    return table


def _fallback(
    benchmark: Benchmark,
    advice: Advice,
    problem: dict[str, Value],
    sweeps: Sequence[Sweep],
    platforms: dict[int, Platform],
) -> list[Entry]:
    """One entry, or none if no device has a rate for the recommended value at this problem."""
    chosen = advice.recommendation.recommended
    measured = [sweep for sweep in sweeps if chosen in sweep.speeds]
    if chosen is None or not measured:
        return []
    worst = min(measured, key=lambda sweep: sweep.speeds[chosen] / max(sweep.speeds.values()))
    missing = {platforms[s.platform].name for s in advice.voting if s.platform in platforms}
    missing -= {platforms[sweep.platform].name for sweep in measured}
    value = _value(benchmark, worst, chosen)
    config = advice.configs[chosen]
    return [Entry(benchmark.name, None, problem, config, value, not_measured_on=sorted(missing))]


def _value(benchmark: Benchmark, sweep: Sweep, value: Value) -> float:
    speed = sweep.speeds[value]
    return 1 / speed if lower_is_better(benchmark.unit) else speed


def _platforms(database: Database) -> dict[int, Platform]:
    """Each row of `platforms` as its latest run reported it, which is what a look-up matches."""
    rows = database.rows(
        """SELECT platform, header -> 'platform' FROM runs
           WHERE run IN (SELECT max(run) FROM runs GROUP BY platform)"""
    )
    return {number: Platform.model_validate_json(text) for number, text in rows}
