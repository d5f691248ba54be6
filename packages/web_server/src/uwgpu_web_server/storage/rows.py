"""A run as rows, and rows as a run."""

import hashlib
import hmac
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from pydantic import TypeAdapter

from uwgpu_api_types import Platform, Result, Run
from uwgpu_api_types.http import UPLOADED_RUN_FIELDS
from uwgpu_api_types.platforms import device_class_of

from ..errors import Forbidden
from .database import Database

RESULT_COLUMNS = {
    "benchmark": "VARCHAR",
    "version": "INTEGER",
    "params": "JSON",
    "quick": "BOOLEAN",
    "unchecked": "BOOLEAN",
    "resolved": "JSON",
    "status": "VARCHAR",
    "unit": "VARCHAR",
    "value": "DOUBLE",
    "amount": "DOUBLE",
    "samples": "DOUBLE[]",
    "throttled_samples": "DOUBLE[]",
    "cpu_samples": "DOUBLE[]",
    "timer": "VARCHAR",
    "stop_reason": "VARCHAR",
    "passes": "JSON",
    "observed": "JSON",
    "reason": "VARCHAR",
    "work": "JSON",
    "checked": "JSON",
    "cache": "VARCHAR",
    "cold_samples": "DOUBLE[]",
    "warm_samples": "DOUBLE[]",
}
"""The fields of a result that are stored, and public.

The table also has `message`, which only rows from before format 2 fill. It may quote source code.
"""

PART_RESULTS = 128
STATEMENT_BYTES = 2**20
"""DuckDB takes some 30 times the size of JSON text to parse it. So a run goes in
as parts of `PART_RESULTS` results, and a statement takes no further part once it has this much."""

_RESULTS = TypeAdapter(list[Result])


class PointRow(NamedTuple):
    """A row of the `points` table: a ranking, and what the filters know of a result in it."""

    benchmark: str
    version: int
    params: str
    unchecked: bool
    quick: bool
    small: bool
    """Whether it is a peak bandwidth on buffers that a cache may hold."""
    sizes: str
    """What each `auto` became, as JSON."""

    @property
    def ranking(self) -> tuple[str, int, str, bool]:
        """Results are ranked against each other if this is equal."""
        return self.benchmark, self.version, self.params, self.unchecked


class PlatformRow(NamedTuple):
    """A row of the `platforms` table: what results are filtered and grouped by."""

    device: str
    model_known: bool
    vendor: str
    backend: str
    os: str
    browser: str
    host: str
    software: bool
    device_class: str

    @classmethod
    def of(cls, platform: Platform) -> "PlatformRow":
        unsaid = platform.device_class == "unknown"
        return cls(
            platform.name,
            bool(platform.device),
            platform.vendor,
            platform.backend,
            platform.os,
            platform.browser or "",
            platform.host,
            platform.adapter_type == "software",
            device_class_of(platform.os) if unsaid else platform.device_class,
        )


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


@dataclass(frozen=True)
class Access:
    """Whose runs a caller may delete, and read the messages of. By default, nobody's."""

    secret_hash: str = ""
    admin: bool = False

    def require(self, secret_hash: str) -> None:
        """Raises `Forbidden` unless the caller may act for the run that has this secret."""
        if not (self.admin or hmac.compare_digest(self.secret_hash, secret_hash)):
            raise Forbidden("this is not the run's secret", "Authorization")


@dataclass(frozen=True)
class NewRun:
    """A run ready to be written. Making it is the request's work, and not the writer's."""

    id: UUID
    secret_hash: str
    platform: PlatformRow
    points: list[PointRow | None]
    header: str
    parts: list[str]
    """The results, as JSON arrays of up to `PART_RESULTS`."""

    @classmethod
    def of(cls, run: Run, points: list[PointRow | None], secret: str) -> "NewRun":
        return cls(
            run.id,
            hash_secret(secret),
            PlatformRow.of(run.platform),
            points,
            run.model_dump_json(include=set(UPLOADED_RUN_FIELDS)),
            [
                _RESULTS.dump_json(
                    run.results[first : first + PART_RESULTS], exclude_none=True
                ).decode()
                for first in range(0, len(run.results), PART_RESULTS)
            ],
        )

    @property
    def size(self) -> int:
        """The length of the results as JSON."""
        return sum(map(len, self.parts))

    def as_run(self) -> Run:
        results = [result for part in self.parts for result in json.loads(part)]
        return _assemble(self.header, results)


@dataclass(frozen=True)
class StoredRun:
    """A run as the database has it."""

    number: int
    received_at: datetime
    """In UTC, without a zone."""
    secret_hash: str
    run: Run
    ranked: list[bool]
    """For each result, whether it has a point."""


def _assemble(header: str, results: Sequence[object]) -> Run:
    return Run.model_validate({**json.loads(header), "results": results})


def load(
    database: Database, run_id: UUID, only: Sequence[str] = (), with_messages: bool = False
) -> StoredRun | None:
    """A stored run: whole, or with `only` the results of some benchmarks."""
    columns = RESULT_COLUMNS | ({"message": "VARCHAR"} if with_messages else {})
    with database.cursor() as cursor:
        cursor.begin()
        found = cursor.execute(
            "SELECT run, received_at, secret_hash, header FROM runs WHERE id = ?", [run_id]
        ).fetchall()
        if not found:
            return None
        number, received_at, secret_hash, header = found[0]
        cursor.execute(
            f"""SELECT point IS NOT NULL, {", ".join(columns)} FROM results
                WHERE run = $run AND (len($only::VARCHAR[]) = 0 OR benchmark IN $only::VARCHAR[])
                ORDER BY position""",
            {"run": number, "only": list(only)},
        )
        results, ranked = [], []
        while row := cursor.fetchone():
            ranked.append(row[0])
            results.append(_fields_of(columns, row[1:]))
    return StoredRun(number, received_at, secret_hash, _assemble(header, results), ranked)


def _fields_of(columns: Mapping[str, str], row: Sequence[Any]) -> dict[str, Any]:
    return {
        name: json.loads(value) if kind == "JSON" else value
        for (name, kind), value in zip(columns.items(), row, strict=True)
        if value is not None
    }
