"""Counts, quartiles and bests: by parameters, by device, and across benchmarks."""

import functools
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from uwgpu import Benchmark
from uwgpu.analysis import in_order
from uwgpu.analysis.text import value_order
from uwgpu_api_types import Value, lower_is_better
from uwgpu_api_types.http import (
    BenchmarkFilters,
    BenchmarkStats,
    Choices,
    Device,
    Devices,
    DeviceStats,
    Filters,
    ParamsStats,
    Profile,
    Summary,
)

from ..storage.database import Database
from .placement import params_text
from .scope import BROWSER_NAME, PLATFORM_FILTERS, Scope

MAX_CHOICES = 2_000
MAX_DEVICES = 2_000
_MAX_SIZES = 64
"""Choices of `auto` that a summary lists."""
_FIGURES = """count(*) AS n, quantile_cont(r.value, [0.25, 0.5, 0.75]) AS quartiles,
              min(r.value) AS least, max(r.value) AS most"""
_ONCE_A_DEVICE = """
    QUALIFY card IS NULL OR row_number() OVER (
        PARTITION BY card
        ORDER BY params <> (
            SELECT params FROM named ORDER BY params <> $defaults, -popularity, params LIMIT 1
        ), $sign * quartiles[2], params
    ) = 1"""


def _summary(benchmark: Benchmark, figures: Sequence[Any]) -> dict[str, Any]:
    count, (q1, median, q3), least, most = figures
    best = least if lower_is_better(benchmark.unit) else most
    return {"count": count, "q1": q1, "median": median, "q3": q3, "best": best}


def _by_size(sizes: dict[str, Value]) -> list[tuple[float, ...]]:
    return [value_order(value) for value in sizes.values()]


def stats(
    database: Database,
    benchmark: Benchmark,
    filters: BenchmarkFilters,
    limit: int,
    once_a_device: bool,
) -> BenchmarkStats:
    """A summary of each ranking of a benchmark, and of each device in each ranking.

    With `once_a_device`, a device is listed in the first ranking only, or else in its fastest.
    """
    scope = Scope.of_benchmark(benchmark, filters)
    # Known in advance, these bounds let the scan pass over other points sooner than the join does.
    ((first, last),) = database.rows(
        f"SELECT min(id), max(id) FROM {scope.points}", scope.arguments
    )
    # The results are grouped by numbers, and only the groups are given their text.
    rows = database.rows(
        f"""
        WITH p AS MATERIALIZED (
            SELECT *, min(id) OVER (PARTITION BY params) AS ranking FROM {scope.points}
        ), h AS MATERIALIZED (
            SELECT *, min(id) OVER (PARTITION BY device, model_known) AS card FROM {scope.platforms}
        ), groups AS (
            SELECT ranking, card, {_FIGURES}, list(DISTINCT point) AS points
            FROM results r JOIN p ON point = p.id JOIN h ON platform = h.id
            WHERE point BETWEEN $first AND $last AND r.value IS NOT NULL
            GROUP BY GROUPING SETS ((ranking), (ranking, card))
        ), named AS (
            SELECT groups.*, params, device, model_known,
                   max(n) OVER (PARTITION BY groups.ranking) AS popularity
            FROM groups JOIN p ON groups.ranking = p.id LEFT JOIN h ON groups.card = h.id
        ), listed AS (
            SELECT *, sum(n) OVER (PARTITION BY card IS NULL) AS total FROM named
            {_ONCE_A_DEVICE if once_a_device else ""}
        ), ordered AS (
            SELECT *, row_number() OVER (
                PARTITION BY card IS NULL
                ORDER BY params <> $defaults, -popularity, params, $sign * quartiles[2], device
            ) AS place FROM listed
        )
        SELECT total, params, device, model_known,
               [chosen[id] FOR id IN points[:{_MAX_SIZES}]], n, quartiles, least, most
        FROM ordered, (SELECT map(list(id), list(sizes)) AS chosen FROM p)
        WHERE place <= $limit + 1 ORDER BY place""",
        scope.arguments
        | {
            "defaults": params_text(benchmark.defaults),
            "sign": 1 if lower_is_better(benchmark.unit) else -1,
            "limit": limit,
            "first": first,
            "last": last,
        },
    )
    by_params, by_device, read = [], [], functools.cache(json.loads)
    for _, params, device, known, sizes, *figures in rows:
        chosen = [read(text) for text in set(sizes) if text != "{}"]
        chosen.sort(key=_by_size)
        fields = _summary(benchmark, figures) | {"params": read(params), "sizes": chosen}
        if device is None:
            by_params.append(ParamsStats(**fields))
        else:
            by_device.append(DeviceStats(device=device, model_known=known, **fields))
    return BenchmarkStats(
        benchmark=benchmark.name,
        version=filters.version or benchmark.version,
        unit=benchmark.unit,
        count=rows[0][0] if rows else 0,
        by_params=by_params[:limit],
        by_device=by_device[:limit],
        truncated=len(by_device) > limit,
    )


def choices(
    database: Database, benchmark: Benchmark | None, filters: Filters, device: str | None
) -> Choices:
    """What there is to choose from. Only the filters that widen or switch the rankings count."""
    widening = filters.model_dump(include={"software", "quick", "small"})
    scope = Scope.of(Filters(**widening, device=[device] if device else []))
    scope.require(unchecked=filters.unchecked)
    columns = ", ".join(BROWSER_NAME if name == "browser" else name for name in PLATFORM_FILTERS)
    points = []
    if benchmark is not None:
        scope.require(benchmark=benchmark.name)
        ((platform_ids, point_ids),) = database.rows(
            f"""SELECT list(platform) FILTER (point IS NULL), list(point) FILTER (platform IS NULL)
                FROM (
                    SELECT r.platform, r.point FROM {scope.results} WHERE r.value IS NOT NULL
                    GROUP BY GROUPING SETS ((r.platform), (r.point))
                )""",
            scope.arguments,
        )
        points = database.rows(
            "SELECT version, params FROM points WHERE id IN (SELECT unnest($ids::JSON::INTEGER[]))",
            {"ids": json.dumps(point_ids or [])},
        )
        used = scope.bind(json.dumps(platform_ids or []))
        scope.on_platforms.append(f"id IN (SELECT unnest({used}::JSON::INTEGER[]))")
    platforms = database.rows(f"SELECT {columns} FROM {scope.platforms}", scope.arguments)
    labels = [{row[place] for row in platforms} for place in range(len(PLATFORM_FILTERS))]
    wanted_version = getattr(filters, "version", None) or (benchmark and benchmark.version)
    values: dict[str, set[Value]] = defaultdict(set)
    for version, params in points:
        if version == wanted_version:
            for name, value in json.loads(params).items():
                values[name].add(value)
    return Choices(
        **{
            name: sorted(filter(None, texts), key=str.casefold)[:MAX_CHOICES]
            for name, texts in zip(PLATFORM_FILTERS, labels, strict=True)
        },
        version=sorted({version for version, _ in points}),
        params={
            name: in_order(sorted(seen, key=str))[:MAX_CHOICES] for name, seen in values.items()
        },
    )


def _slowness(benchmark: Benchmark, summary: Summary | None) -> float:
    """Sorts the fastest median first, and a device with no result last."""
    if summary is None:
        return math.inf
    return summary.median if lower_is_better(benchmark.unit) else -summary.median


def devices(database: Database, benchmarks: Sequence[Benchmark], filters: Filters) -> Devices:
    """Each device's results at the default points of these benchmarks, the fastest device first."""
    scope, by_name = Scope.of_defaults(benchmarks, filters), {b.name: b for b in benchmarks}
    found: dict[tuple[str, bool], Device] = {}
    for device, known, kind, name, *figures in database.rows(
        f"""WITH h AS MATERIALIZED (
                SELECT *, min(id) OVER (PARTITION BY device, model_known) AS card
                FROM {scope.platforms}
            ), groups AS (
                SELECT card, p.benchmark, {_FIGURES}
                FROM results r JOIN {scope.points} p ON point = p.id JOIN h ON platform = h.id
                WHERE r.value IS NOT NULL GROUP BY card, p.benchmark
            )
            SELECT device, model_known, device_class, groups.* EXCLUDE (card)
            FROM groups JOIN h ON groups.card = h.id ORDER BY device, model_known, benchmark""",
        scope.arguments,
    ):
        if (device, known) not in found:
            row = Device(device=device, model_known=known, device_class=kind, benchmarks={})
            found[device, known] = row
        found[device, known].benchmarks[name] = Summary(**_summary(by_name[name], figures))

    def slowness(device: Device) -> list[float]:
        return [_slowness(b, device.benchmarks.get(b.name)) for b in benchmarks]

    listed = sorted(found.values(), key=slowness)[:MAX_DEVICES]
    return Devices(benchmarks=list(by_name), devices=listed)


def profile(database: Database, benchmarks: Sequence[Benchmark], filters: Filters) -> Profile:
    """The selected platforms taken together, at the default point of each benchmark."""
    scope = Scope.of_defaults(benchmarks, filters)
    rows = database.rows(
        f"""SELECT p.benchmark, {_FIGURES} FROM {scope.results}
            WHERE r.value IS NOT NULL GROUP BY ALL""",
        scope.arguments,
    )
    found = {name: figures for name, *figures in rows}
    return Profile(
        benchmarks={
            b.name: Summary(**_summary(b, found[b.name])) for b in benchmarks if b.name in found
        }
    )


def absences(database: Database, benchmark: Benchmark, filters: BenchmarkFilters) -> dict[str, int]:
    """How many of a benchmark's results are in none of its rankings, by the kind of reason."""
    scope = Scope.of_platforms(filters)
    given = {"name": benchmark.name, "unit": benchmark.unit}
    rows = database.rows(
        f"""SELECT CASE WHEN unit <> $unit THEN 'unit'
                        WHEN version <> $version THEN 'version'
                        WHEN status = 'unverified' THEN 'unverified'
                        WHEN value IS NULL THEN 'failed'
                        WHEN cache = 'cold' THEN 'cold'
                        ELSE 'axes' END, count(*)
            FROM results
            WHERE benchmark = $name AND (point IS NULL OR value IS NULL OR version <> $version)
              AND platform IN (SELECT id FROM {scope.platforms})
            GROUP BY ALL ORDER BY 2 DESC, 1""",
        scope.arguments | given | {"version": filters.version or benchmark.version},
    )
    return dict(rows)
