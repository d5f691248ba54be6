"""The tables, as a list of migrations. A released migration is never edited."""

import logging

from duckdb import DuckDBPyConnection

from ..errors import CannotStart
from .format_2 import to_format_2

log = logging.getLogger(__name__)

_FORMAT_1 = """
    CREATE TABLE uwgpu_schema (version INTEGER NOT NULL);
    INSERT INTO uwgpu_schema VALUES (0);

    -- What results are filtered and grouped by. Results refer to these by small numbers, so
    -- that a ranking scans integers and one value.
    CREATE TABLE platforms (
        id INTEGER NOT NULL, device VARCHAR NOT NULL, model_known BOOLEAN NOT NULL,
        vendor VARCHAR NOT NULL, backend VARCHAR NOT NULL, os VARCHAR NOT NULL,
        browser VARCHAR NOT NULL, host VARCHAR NOT NULL, software BOOLEAN NOT NULL
    );
    CREATE TABLE points (
        id INTEGER NOT NULL, benchmark VARCHAR NOT NULL, version INTEGER NOT NULL,
        params VARCHAR NOT NULL, unchecked BOOLEAN NOT NULL, quick BOOLEAN NOT NULL,
        small BOOLEAN NOT NULL, sizes VARCHAR NOT NULL
    );

    -- `header` is the run as JSON without its results, and `bytes` their length as JSON.
    -- `received_at` is in UTC.
    CREATE TABLE runs (
        run INTEGER NOT NULL, id UUID PRIMARY KEY, received_at TIMESTAMP NOT NULL,
        secret_hash VARCHAR NOT NULL, platform INTEGER NOT NULL, results INTEGER NOT NULL,
        bytes INTEGER NOT NULL, header VARCHAR NOT NULL
    );

    -- `point` is null for a result that is never ranked. `params`, `resolved` and `passes` are
    -- JSON.
    CREATE TABLE results (
        run INTEGER NOT NULL, position INTEGER NOT NULL, platform INTEGER NOT NULL, point INTEGER,
        value DOUBLE, benchmark VARCHAR, version INTEGER, params VARCHAR, quick BOOLEAN,
        unchecked BOOLEAN, resolved VARCHAR, status VARCHAR, message VARCHAR, unit VARCHAR,
        amount DOUBLE, samples DOUBLE[], throttled_samples DOUBLE[], cpu_samples DOUBLE[],
        timer VARCHAR, stop_reason VARCHAR, passes VARCHAR
    );
"""


def _create_tables(connection: DuckDBPyConnection) -> None:
    connection.execute(_FORMAT_1)


MIGRATIONS = [_create_tables, to_format_2]


def supported_version(connection: DuckDBPyConnection) -> int:
    """The schema's version, 0 for an empty database. Refuses what this release cannot use."""
    listed = connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
    if not listed:
        return 0
    if ("uwgpu_schema",) not in listed:
        raise CannotStart("it is a database of another program")
    version: int = connection.execute("SELECT version FROM uwgpu_schema").fetchall()[0][0]
    if version > len(MIGRATIONS):
        raise CannotStart(
            f"it comes from a newer release (schema {version}; this one reads up to "
            f"{len(MIGRATIONS)}): upgrade µwgpu"
        )
    return version


def migrate(connection: DuckDBPyConnection) -> None:
    """Applies each missing migration, whole or not at all."""
    start = supported_version(connection)
    for version in range(start, len(MIGRATIONS)):
        if start > 0:
            log.warning("Migrating the database to schema %d. This may take minutes.", version + 1)
        connection.begin()
        MIGRATIONS[version](connection)
        connection.execute("UPDATE uwgpu_schema SET version = ?", [version + 1])
        connection.commit()
