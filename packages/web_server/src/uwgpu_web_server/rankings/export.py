"""CSV and Parquet, a page at a time: a slow download holds no query open and little memory."""

import io
from collections.abc import Generator
from typing import Any

from uwgpu import Benchmark
from uwgpu_api_types.http import ExportQuery
from uwgpu_api_types.spreadsheet import AS_TEXT, FORMULA_START

from ..errors import Invalid
from ..storage.database import Database
from ..storage.rows import RESULT_COLUMNS, Access
from ..storage.sql import literal, mentioned
from .scope import Scope, chosen_params

_PAGE_BYTES = 6 * 2**20
"""Of the runs' results as JSON, which is more than they take as columns."""

_PLATFORM_TEXT = (
    "host",
    "device",
    "vendor",
    "architecture",
    "backend",
    "adapter_type",
    "driver",
    "os",
    "browser",
    "runtime",
)
_NEWER_PLATFORM_TEXT = ("implementation", "compiler")


def _columns(csv: bool) -> tuple[str, str]:
    """What to select of each run, and then all the columns of a row.

    In CSV, lists are JSON and text is defused. A new column goes at the end, for readers who take
    columns by their position.
    """

    def text(value: str) -> str:
        defused = f"regexp_replace({value}, {literal(FORMULA_START)}, {literal(AS_TEXT)})"
        return defused if csv else value

    def platform(names: tuple[str, ...]) -> dict[str, str]:
        return {name: text(f"header ->> '/platform/{name}'") for name in names}

    leading = {
        "run_id": "runs.id::VARCHAR",
        "created_at": "TRY_CAST(header ->> 'created_at' AS TIMESTAMPTZ)",
        "received_at": "timezone('UTC', received_at)",
        **platform(_PLATFORM_TEXT),
    }
    leading["device"] = text("h.device")
    trailing = {
        "complete": "(header ->> 'complete')::BOOLEAN",
        **platform(_NEWER_PLATFORM_TEXT),
        "device_class": "h.device_class",
        "model_known": "h.model_known",
    }
    of_result = []
    for name, kind in RESULT_COLUMNS.items():
        as_json = csv and kind == "DOUBLE[]"
        of_result.append(f"to_json({name})::VARCHAR AS {name}" if as_json else name)
        if name == "status":
            of_result.append(f"CASE WHEN owned THEN {text('message')} END AS message")
    of_run = [f"{value} AS {name}" for name, value in (leading | trailing).items()]
    return ", ".join(of_run), ", ".join([*leading, "position", *of_result, *trailing])


class Export:
    """The stored results that a query selects, one row each, in the order of their arrival.

    `message` is empty but for the runs that `access` covers.
    """

    def __init__(
        self, database: Database, query: ExportQuery, known: Benchmark | None, access: Access
    ) -> None:
        if query.param and not known:
            raise Invalid("it needs `benchmark` to name one that is ranked here", "param")
        self._database = database
        given = query.model_fields_set
        # Without `ranked`, only what is said narrows the export.
        unsaid = [n for n in ("software", "quick", "small") if not query.ranked and n not in given]
        self._scope = scope = Scope.of(query.model_copy(update=dict.fromkeys(unsaid, True)))
        if query.benchmark:
            scope.require(benchmark=query.benchmark)
        if version := query.version or (query.ranked and known and known.version):
            scope.require(version=version)
        if query.ranked or "unchecked" in given:
            scope.require(unchecked=query.unchecked)
        if query.ranked:
            scope.on_points.append("point IS NOT NULL AND value IS NOT NULL")
        self._owns = "true" if access.admin else f"secret_hash = {scope.bind(access.secret_hash)}"
        if known:
            scope.require_params(chosen_params(known, query))

    def csv(self) -> Generator[bytes, None, None]:
        from pyarrow.csv import CSVWriter

        return self._stream(CSVWriter, csv=True)

    def parquet(self) -> Generator[bytes, None, None]:
        from pyarrow.parquet import ParquetWriter

        def writer(sink: io.BytesIO, schema: Any) -> Any:
            texts = [field.name for field in schema if field.type == "string"]
            return ParquetWriter(sink, schema, compression="zstd", use_dictionary=texts)

        return self._stream(writer, csv=False)

    def _stream(self, open_writer: Any, csv: bool) -> Generator[bytes, None, None]:
        sink = io.BytesIO()

        def written() -> bytes:
            data = sink.getvalue()
            sink.seek(0)
            sink.truncate()
            return data

        with open_writer(sink, self._page(0, 0, csv).schema) as writer:
            for first, last in self._pages():
                if page := self._page(first, last, csv):
                    writer.write_table(page)
                    yield written()
        yield written()

    def _pages(self) -> list[tuple[int, int]]:
        """Ranges of the runs that are stored now."""
        return self._database.rows(
            f"""SELECT min(run), max(run) FROM (
                    SELECT run, sum(bytes) OVER (ORDER BY run) // {_PAGE_BYTES} AS page FROM runs
                ) GROUP BY page ORDER BY page"""
        )

    def _page(self, first: int, last: int, csv: bool) -> Any:
        scope = self._scope
        of_run, columns = _columns(csv)
        sql = f"""
            SELECT {columns}
            FROM (
                SELECT *, coalesce(point IN (SELECT id FROM points WHERE small), false) AS small
                FROM results
            ) JOIN (
                SELECT run, {self._owns} AS owned, {of_run}
                FROM runs JOIN {scope.platforms} h ON platform = h.id
                WHERE run BETWEEN {first} AND {last}
            ) head USING (run)
            WHERE run BETWEEN {first} AND {last} AND {" AND ".join(scope.on_points)}
            ORDER BY run, position"""
        with self._database.cursor() as cursor:
            cursor.execute("SET TimeZone = 'UTC'")
            return cursor.sql(sql, params=mentioned(sql, scope.arguments)).to_arrow_table()
