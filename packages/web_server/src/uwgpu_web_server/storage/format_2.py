"""The migration to run format 2. Queries and exports then see one kind of row.

It copies `runs` and `results` into new tables, which streams to disk. DuckDB would hold added
columns and updates in memory until the commit, at 100 MB for each million results.
"""

import json
from typing import Any

from duckdb import DuckDBPyConnection

from uwgpu_api_types import Platform, Result
from uwgpu_api_types.platforms import device_class_of, hidden_model_name, model_name
from uwgpu_api_types.upgrade import upgrade_platform, upgrade_result

from .sql import from_json

_COPY_RUNS = f"""
    CREATE TABLE new_runs (
        run INTEGER NOT NULL, id UUID PRIMARY KEY, received_at TIMESTAMP NOT NULL,
        secret_hash VARCHAR NOT NULL, platform INTEGER NOT NULL, results INTEGER NOT NULL,
        bytes INTEGER NOT NULL, header VARCHAR NOT NULL
    );
    INSERT INTO new_runs
    SELECT runs.* REPLACE (json_merge_patch(header, patch) AS header)
    FROM runs LEFT JOIN {from_json("$1", {"platform": "INTEGER", "patch": "JSON"})} USING (platform)
"""

# Format 1 let a run count in one ranking once for each size that it resolved. The result that
# keeps its point is the one that an upload would choose now.
_REPEATS = """
    WITH rankings AS (
        SELECT id, quick, small, min(id) OVER same AS ranking FROM points
        WINDOW same AS (PARTITION BY benchmark, version, params, unchecked)
        QUALIFY count(*) OVER same > 1
    )
    SELECT run, position FROM results JOIN rankings ON point = id
    QUALIFY row_number() OVER (
        PARTITION BY run, ranking ORDER BY value IS NULL, rankings.quick, small, position
    ) > 1
"""

_UPGRADE_COLUMNS = {
    "params": "VARCHAR",
    "before": "VARCHAR",
    "resolved": "JSON",
    "observed": "JSON",
    "work": "JSON",
}

# `observed`, `work` and `checked` are JSON. No later row fills `message`.
_COPY_RESULTS = """
    CREATE TABLE new_results AS
    SELECT r.* REPLACE (
               CASE WHEN repeats.run IS NULL THEN r.point END AS point,
               coalesce(u.resolved::VARCHAR, r.resolved) AS resolved
           ),
           coalesce(u.observed::VARCHAR, '{}') AS observed, NULL::VARCHAR AS reason,
           u.work::VARCHAR AS work, NULL::VARCHAR AS checked, NULL::VARCHAR AS cache,
           []::DOUBLE[] AS cold_samples, []::DOUBLE[] AS warm_samples
    FROM results r
    LEFT JOIN repeats ON r.run = repeats.run AND r.position = repeats.position
    LEFT JOIN upgrades u ON r.params = u.params AND r.resolved = u.before
"""

_PLATFORM_COLUMNS = {"id": "INTEGER", "name": "VARCHAR", "device_class": "VARCHAR"}
_COPY_PLATFORMS = f"""
    CREATE TABLE new_platforms AS
    SELECT platforms.* REPLACE (name AS device), device_class
    FROM platforms JOIN {from_json("$1", _PLATFORM_COLUMNS)} USING (id)
"""

# `definitions.py` explains these.
_CREATE_DEFINITIONS = """
    CREATE TABLE served (benchmark VARCHAR NOT NULL, fingerprint VARCHAR NOT NULL);
    CREATE TABLE axis_units (
        benchmark VARCHAR NOT NULL, version INTEGER NOT NULL, since TIMESTAMP NOT NULL,
        in_bytes VARCHAR NOT NULL
    );
"""

_REPLACE_TABLES = """
    DROP TABLE repeats; DROP TABLE upgrades; DROP TABLE runs; DROP TABLE results;
    DROP TABLE platforms; ALTER TABLE new_platforms RENAME TO platforms;
    ALTER TABLE new_runs RENAME TO runs;
    ALTER TABLE new_results RENAME TO results;
"""


def to_format_2(connection: DuckDBPyConnection) -> None:
    connection.execute(_COPY_RUNS, [json.dumps(_header_patches(connection))])
    connection.execute(f"CREATE TABLE repeats AS {_REPEATS}")
    connection.execute(
        f"CREATE TABLE upgrades AS FROM {from_json('$1', _UPGRADE_COLUMNS)}",
        [json.dumps(_result_upgrades(connection))],
    )
    connection.execute(_COPY_RESULTS)
    connection.execute(_COPY_PLATFORMS, [json.dumps(_renamed_platforms(connection))])
    connection.execute(_REPLACE_TABLES)
    connection.execute(_CREATE_DEFINITIONS)


def _renamed_platforms(connection: DuckDBPyConnection) -> list[dict[str, Any]]:
    """Format 1 called a hidden model by its vendor and architecture, or else `unknown GPU`."""
    renamed = []
    for number, device, model_known, vendor, os in connection.execute(
        "SELECT id, device, model_known, vendor, os FROM platforms"
    ).fetchall():
        if model_known:
            name = model_name(device)
        else:
            architecture = "" if device == "unknown GPU" else device.removeprefix(vendor).strip()
            name = hidden_model_name(vendor, architecture, os)
        renamed.append({"id": number, "name": name, "device_class": device_class_of(os)})
    return renamed


def _header_patches(connection: DuckDBPyConnection) -> list[dict[str, Any]]:
    """For each platform, what format 2 adds to the header of its runs."""
    patches = []
    for number, host, browser, os in connection.execute(
        "SELECT id, host, browser, os FROM platforms"
    ).fetchall():
        platform = Platform(host=host, browser=browser, os=os)
        upgrade_platform(platform)
        added = platform.model_dump(include={"implementation", "compiler", "device_class"})
        patch = {"schema_version": 2, "complete": True, "platform": added}
        patches.append({"platform": number, "patch": patch})
    return patches


def _result_upgrades(connection: DuckDBPyConnection) -> list[dict[str, Any]]:
    """Many rows share their parameters, so each distinct set is upgraded once."""
    upgrades = []
    for params, resolved in connection.execute(
        "SELECT DISTINCT params, resolved FROM results WHERE resolved <> '{}'"
    ).fetchall():
        values = {"params": json.loads(params), "resolved": json.loads(resolved)}
        result = Result(benchmark="any", status="skipped", unit="s", **values)
        upgrade_result(result)
        if result.work or result.observed:
            upgraded = result.model_dump(include={"resolved", "observed", "work"})
            upgrades.append({"params": params, "before": resolved, **upgraded})
    return upgrades
