"""Which value of an axis to ship: the one that is seldom far from a device's own best."""

import json
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from uwgpu import Benchmark
from uwgpu.analysis.text import value_order
from uwgpu.catalog.axes import Choice
from uwgpu.errors import unknown
from uwgpu.quantities import format_settings
from uwgpu_api_types import Value, lower_is_better
from uwgpu_api_types.http import BenchmarkFilters, DeviceShares, Recommendation
from uwgpu_api_types.platforms import DeviceClass

from ..errors import Invalid
from ..storage.database import Database
from .scope import Scope, chosen_params
from .vote import Sweep, safest, scores_of, voting_sweeps

_MAX_VALUES = 256
"""Of an axis's values, only so many are scored: those that the most sweeps tried."""


class Voter(NamedTuple):
    name: str
    model_known: bool


@dataclass
class Ballot:
    """The sweeps along some axes, and what each value in them stands for."""

    sweeps: list[Sweep] = field(default_factory=list)
    classes: dict[Sweep, DeviceClass] = field(default_factory=dict)
    configs: dict[Value, dict[str, Value]] = field(default_factory=dict)
    """With one axis a value is that axis's own. With several it reads `tile=8 unroll=2`."""


@dataclass(frozen=True)
class Advice:
    """A recommendation, with what it was drawn from."""

    recommendation: Recommendation
    voting: Sequence[Sweep]
    configs: dict[Value, dict[str, Value]]


def advise(
    database: Database, benchmark: Benchmark, filters: BenchmarkFilters, asked: Sequence[str]
) -> Advice:
    """Scores the values of some axes, by default the tuning axes, and picks one.

    A `Choice` picks another kernel, with values of its own, so it is held at its default unless
    `param` names it. A `param` filter on the axes themselves is ignored, as it would leave nothing
    to compare.
    """
    for axis in asked or benchmark.tuning_axes or ["workgroup"]:
        if axis not in benchmark.axes:
            raise Invalid(str(unknown("axis", axis, benchmark.axes)), "axis")
    axes = [name for name in benchmark.axes if name in (asked or benchmark.tuning_axes)]
    allowed = {name: [a.default] for name, a in benchmark.axes.items() if isinstance(a, Choice)}
    allowed |= chosen_params(benchmark, filters)
    allowed = {name: values for name, values in allowed.items() if name not in axes}
    scope = Scope.of_benchmark(benchmark, filters.model_copy(update={"param": []}))
    scope.require_params(allowed)
    ballot = _ballot(database, benchmark, scope, axes)
    grid = {
        value
        for value, config in ballot.configs.items()
        if all(config[name] in benchmark.axes[name].sweep for name in axes)
    }
    voting = voting_sweeps(ballot.sweeps, grid)
    scores = scores_of(voting)
    recommended = safest(scores)
    scores.sort(key=lambda score: list(map(value_order, ballot.configs[score.value].values())))
    runs: dict[Hashable, int] = {}
    for sweep in voting:
        runs[sweep.device] = max(runs.get(sweep.device, 0), *sweep.runs.values())
    recommendation = Recommendation(
        benchmark=benchmark.name,
        axis=",".join(axes),
        held={name: values[0] for name, values in allowed.items() if len(values) == 1},
        runs=sum(runs.values()),
        devices=len(runs),
        scores=scores,
        recommended=recommended,
    )
    if recommended is not None:
        values = [score.value for score in scores]
        recommendation.config = ballot.configs[recommended]
        recommendation.by_class = _by_class(ballot, grid)
        recommendation.by_device = _by_device(ballot, voting, values, values.index(recommended))
    return Advice(recommendation, voting, ballot.configs)


def _by_class(ballot: Ballot, grid: set[Value]) -> dict[DeviceClass, Value]:
    kinds: tuple[DeviceClass, ...] = ("phone", "desktop")
    groups = {kind: [s for s in ballot.sweeps if ballot.classes[s] == kind] for kind in kinds}
    if not all(groups.values()):
        return {}
    chosen = {kind: safest(scores_of(voting_sweeps(own, grid))) for kind, own in groups.items()}
    return {kind: value for kind, value in chosen.items() if value is not None}


def _by_device(
    ballot: Ballot, voting: Sequence[Sweep], values: Sequence[Value], chosen: int
) -> list[DeviceShares]:
    """A device that has a vote is shown by the sweeps that count, and another by all of its own."""
    counted = set(voting)
    sweeps_of: dict[Hashable, list[Sweep]] = defaultdict(list)
    for sweep in ballot.sweeps:
        if len(sweep.runs) > 1:
            sweeps_of[sweep.device].append(sweep)
    rows = []
    for device, sweeps in sweeps_of.items():
        assert isinstance(device, Voter)
        votes = [sweep for sweep in sweeps if sweep in counted]
        row = DeviceShares(
            device=device.name,
            model_known=device.model_known,
            device_class=ballot.classes[sweeps[0]],
            voted=bool(votes),
            shares=_shares(votes or sweeps, values),
        )
        rows.append(row)

    def suitability(row: DeviceShares) -> tuple[bool, float, str]:
        share = row.shares[chosen]
        if isinstance(share, str):
            return False, 0, row.device
        return not row.voted, 2 if share is None else share, row.device

    return sorted(rows, key=suitability)


def _shares(
    sweeps: Sequence[Sweep], values: Sequence[Value]
) -> list[float | Literal["skipped", "failed"] | None]:
    rated: dict[Value, list[float]] = defaultdict(list)
    failures: dict[Value, Literal["skipped", "failed"]] = {}
    for sweep in sweeps:
        best = max(sweep.speeds.values(), default=1)
        for value, speed in sweep.speeds.items():
            rated[value].append(speed / best)
        failures |= dict.fromkeys(sweep.skips, "skipped")
        failures |= dict.fromkeys(sweep.faults, "failed")
    return [sum(rated[v]) / len(rated[v]) if v in rated else failures.get(v) for v in values]


def _ballot(database: Database, benchmark: Benchmark, scope: Scope, axes: Sequence[str]) -> Ballot:
    """Merges the runs of each device, backend and host, at each setting of the other axes.

    A value's speed is the median of its distinct results, which neither a copy of a run nor one
    wild run moves. Runs that tried a single value are left out: most runs try only the default,
    which would then be judged on other machines than the values beside it.
    """
    paths = [scope.bind(f"/{axis}") for axis in axes]
    picked = ", ".join(f"json_extract(params, {path})" for path in paths)
    # An earlier version of the benchmark may lack an axis.
    scope.on_points += [f"json_exists(params, {path})" for path in paths]
    rows = database.rows(
        f"""
        WITH p AS MATERIALIZED (
            SELECT id, json_array({picked})::VARCHAR AS text,
                   json_merge_patch(params, $drop)::VARCHAR AS problem,
                   min(id) OVER (PARTITION BY text) AS choice,
                   min(id) OVER (PARTITION BY problem, quick) AS rest
            FROM {scope.points}
        ), h AS MATERIALIZED (
            SELECT id, device, model_known, device_class, min(id) OVER (
                PARTITION BY device, model_known, device_class, backend, host
            ) AS setup
            FROM {scope.platforms}
        ), tried AS MATERIALIZED (
            SELECT run, setup, rest, choice, value, status = 'skipped' AS skipped
            FROM results JOIN p ON point = p.id JOIN h ON platform = h.id
        ), merged AS (
            SELECT setup, rest, choice, list_median(list_distinct(list(value))) AS value,
                   bool_or(skipped) AS skipped, count(*) AS runs
            FROM tried
            WHERE run IN (SELECT run FROM tried GROUP BY run HAVING min(choice) < max(choice))
            GROUP BY ALL
        ), sweeps AS (
            SELECT setup, merged.rest, list((text, value, skipped, runs)) AS outcomes
            FROM merged JOIN p ON merged.choice = p.id
            WHERE merged.choice IN (
                SELECT choice FROM merged GROUP BY ALL ORDER BY count(*) DESC, choice
                LIMIT {_MAX_VALUES}
            )
            GROUP BY setup, merged.rest
        )
        SELECT device, model_known, device_class, h.id, problem, outcomes
        FROM sweeps JOIN h ON sweeps.setup = h.id JOIN p ON sweeps.rest = p.id
        ORDER BY h.id, p.id""",
        scope.arguments | {"drop": json.dumps(dict.fromkeys(axes))},
    )
    ballot, latency = Ballot(), lower_is_better(benchmark.unit)
    values: dict[str, Value] = {}
    for device, model_known, device_class, platform, problem, outcomes in rows:
        sweep = Sweep(Voter(device, model_known), platform, problem)
        for text, measured, skipped, runs in outcomes:
            if text not in values:
                config = dict(zip(axes, json.loads(text), strict=True))
                joint = format_settings(config, benchmark.info.byte_axes)
                values[text] = joint if len(axes) > 1 else config[axes[0]]
                ballot.configs[values[text]] = config
            value = values[text]
            sweep.runs[value] = runs
            if measured:
                sweep.speeds[value] = 1 / measured if latency else measured
            else:
                (sweep.skips if skipped else sweep.faults).add(value)
        ballot.sweeps.append(sweep)
        ballot.classes[sweep] = device_class
    return ballot
