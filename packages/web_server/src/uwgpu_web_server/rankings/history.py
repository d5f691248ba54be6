"""Which devices there are, and for one of them its drivers over time and its fullest run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from uwgpu import Benchmark
from uwgpu_api_types import Run
from uwgpu_api_types.http import Filters
from uwgpu_api_types.platforms import DeviceClass

from ..storage.database import Database
from ..storage.rows import load
from .scope import Scope

MAX_DRIVERS = 100


class KnownDevice(NamedTuple):
    name: str
    model_known: bool
    device_class: DeviceClass
    software: bool
    runs: int
    labels: str
    """Its vendor, class and operating systems, for a search."""


def known_devices(database: Database) -> list[KnownDevice]:
    """Every device that has a run, ranked or not. Those with the most runs come first."""
    rows = database.rows(
        """SELECT device, model_known, arg_min(device_class, id), bool_or(software), sum(runs),
                  string_agg(DISTINCT concat_ws(' ', vendor, os, device_class || 's'), ' ')
           FROM platforms
           JOIN (SELECT platform, count(*) AS runs FROM runs GROUP BY platform) ON platform = id
           GROUP BY device, model_known ORDER BY 5 DESC, 1"""
    )
    return [KnownDevice(*row) for row in rows]


@dataclass(frozen=True)
class Driver:
    """The runs on one driver, under one browser's version, backend and operating system."""

    name: str
    browser: str
    backend: str
    os: str
    first: datetime
    last: datetime
    runs: int
    medians: dict[str, float]
    """By benchmark, at its default point."""


def drivers(database: Database, benchmarks: Sequence[Benchmark], filters: Filters) -> list[Driver]:
    """The drivers of the selected platforms, in the order in which their first runs arrived."""
    scope = Scope.of_defaults(benchmarks, filters)
    rows = database.rows(
        f"""WITH own AS MATERIALIZED (
                SELECT run, received_at, browser, backend, os,
                       header ->> '/platform/driver' AS driver,
                       min(run) OVER (PARTITION BY driver, browser, backend, os) AS setup
                FROM runs JOIN {scope.platforms} h ON platform = h.id
            ), medians AS (
                SELECT setup, p.benchmark, median(value) AS value
                FROM results JOIN {scope.points} p ON point = p.id JOIN own USING (run)
                WHERE value IS NOT NULL AND platform IN (SELECT id FROM {scope.platforms})
                GROUP BY ALL
            ), setups AS (
                SELECT setup, driver, browser, backend, os, min(received_at) AS first,
                       max(received_at) AS last, count(*) AS runs
                FROM own GROUP BY ALL ORDER BY setup DESC LIMIT {MAX_DRIVERS}
            )
            SELECT driver, browser, backend, os, first, last, runs, figures
            FROM setups LEFT JOIN (
                SELECT setup, list((benchmark, value)) AS figures FROM medians GROUP BY setup
            ) USING (setup) ORDER BY setup""",
        scope.arguments,
    )
    found = []
    for driver, browser, backend, os, first, last, runs, figures in rows:
        times = first.replace(tzinfo=UTC), last.replace(tzinfo=UTC)
        found.append(Driver(driver, browser, backend, os, *times, runs, dict(figures or ())))
    return found


def fullest_run(database: Database, names: Sequence[str], filters: Filters) -> Run | None:
    """Of the runs with rates for the most of these benchmarks the latest, cut to their results."""
    if not names:
        return None
    scope = Scope.of(filters.model_copy(update={"small": True}))
    scope.require(unchecked=filters.unchecked)
    scope.on_points.append(f"benchmark IN ({', '.join(map(scope.bind, names))})")
    found = database.rows(
        f"""SELECT id FROM runs WHERE run = (
                SELECT r.run FROM {scope.results} WHERE r.value IS NOT NULL
                GROUP BY r.run ORDER BY count(DISTINCT p.benchmark) DESC, r.run DESC LIMIT 1
            )""",
        scope.arguments,
    )
    stored = load(database, found[0][0], names) if found else None
    return stored.run if stored else None
