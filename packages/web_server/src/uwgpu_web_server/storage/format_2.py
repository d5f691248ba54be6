"""The migration to run format 2. Queries and exports then see one kind of row."""

import json

from duckdb import DuckDBPyConnection

from uwgpu_api_types import Platform, Result
from uwgpu_api_types.upgrade import upgrade_platform, upgrade_result

from .sql import from_json

# `observed`, `work` and `checked` are JSON. No later row fills `message`.
_NEW_COLUMNS = """
    ALTER TABLE results ADD COLUMN observed VARCHAR DEFAULT '{}';
    ALTER TABLE results ADD COLUMN reason VARCHAR;
    ALTER TABLE results ADD COLUMN work VARCHAR;
    ALTER TABLE results ADD COLUMN checked VARCHAR;
    ALTER TABLE results ADD COLUMN cache VARCHAR;
    ALTER TABLE results ADD COLUMN cold_samples DOUBLE[] DEFAULT [];
    ALTER TABLE results ADD COLUMN warm_samples DOUBLE[] DEFAULT [];
"""

# Format 1 let a run count in one ranking once for each size that it resolved. The result that
# keeps its point is the one that an upload would choose now.
_COUNT_EACH_RUN_ONCE = """
    UPDATE results SET point = NULL FROM (
        WITH rankings AS (
            SELECT id, quick, small, min(id) OVER same AS ranking FROM points
            WINDOW same AS (PARTITION BY benchmark, version, params, unchecked)
            QUALIFY count(*) OVER same > 1
        )
        SELECT run, position FROM results JOIN rankings ON point = id
        QUALIFY row_number() OVER (
            PARTITION BY run, ranking ORDER BY value IS NULL, rankings.quick, small, position
        ) > 1
    ) repeats
    WHERE results.run = repeats.run AND results.position = repeats.position
"""


def to_format_2(connection: DuckDBPyConnection) -> None:
    connection.execute(_NEW_COLUMNS)
    connection.execute(_COUNT_EACH_RUN_ONCE)
    _upgrade_headers(connection)
    _upgrade_results(connection)


def _upgrade_headers(connection: DuckDBPyConnection) -> None:
    patches = []
    for number, host, browser, os in connection.execute(
        "SELECT id, host, browser, os FROM platforms"
    ).fetchall():
        platform = Platform(host=host, browser=browser, os=os)
        upgrade_platform(platform)
        added = platform.model_dump(include={"implementation", "compiler", "device_class"})
        patch = {"schema_version": 2, "complete": True, "platform": added}
        patches.append({"platform": number, "patch": patch})
    connection.execute(
        f"""UPDATE runs SET header = json_merge_patch(header, patch)
            FROM {from_json("$1", {"platform": "INTEGER", "patch": "JSON"})} patches
            WHERE runs.platform = patches.platform""",
        [json.dumps(patches)],
    )


def _upgrade_results(connection: DuckDBPyConnection) -> None:
    """Many rows share their parameters, so each distinct set is upgraded once."""
    changes = []
    for params, resolved in connection.execute(
        "SELECT DISTINCT params, resolved FROM results WHERE resolved <> '{}'"
    ).fetchall():
        values = {"params": json.loads(params), "resolved": json.loads(resolved)}
        result = Result(benchmark="any", status="skipped", unit="s", **values)
        upgrade_result(result)
        if result.work or result.observed:
            upgraded = result.model_dump(include={"resolved", "observed", "work"})
            changes.append({"params": params, "before": resolved, **upgraded})
    columns = {"params": "VARCHAR", "before": "VARCHAR"}
    columns |= {"resolved": "JSON", "observed": "JSON", "work": "JSON"}
    connection.execute(
        f"""UPDATE results
            SET resolved = changes.resolved, observed = changes.observed, work = changes.work
            FROM {from_json("$1", columns)} changes
            WHERE results.params = changes.params AND results.resolved = changes.before""",
        [json.dumps(changes)],
    )
