"""The operations. Their docstrings go into the OpenAPI document."""

import functools
import hmac
import json
import re

from flask import Blueprint, Response, request
from pydantic import BaseModel, Field

from uwgpu_api_types import Run
from uwgpu_api_types.http import (
    API,
    SECRET_HEADER,
    SECRET_PATTERN,
    BenchmarkEntry,
    BenchmarkFilters,
    BenchmarkStats,
    Choices,
    Curves,
    Devices,
    Entries,
    ExportQuery,
    Filters,
    Health,
    Profile,
    Rank,
    RankQuery,
    Ranks,
    Receipt,
    RecentQuery,
    RecentRuns,
    Recommendation,
    RecommendationQuery,
    StatsQuery,
    Upload,
    new_secret,
)

from ..errors import Forbidden, Invalid
from ..rankings.export import Export
from ..service import Service
from ..storage.backup import snapshot
from ..storage.rows import Access, hash_secret
from .downloads import Downloads
from .operations import Operations, body_reader
from .problems import HttpRefusal

_EXPORTS = 3
"""At one time, as each holds a thread and a page of results."""
_BEARER: dict[str, list[str]] = {"bearer": []}
_OPTIONAL_BEARER = [{}, _BEARER]
_CSV, _PARQUET, _BINARY = "text/csv", "application/vnd.apache.parquet", "application/octet-stream"
_TABLES = {"json": "application/json", "ts": "text/plain", "rs": "text/plain"}


class UploadHeaders(BaseModel):
    """The headers of an upload."""

    secret: str = Field(
        default_factory=new_secret,
        alias=SECRET_HEADER,
        pattern=SECRET_PATTERN,
        description="The run's secret, if the client makes it. A retry then gets it back.",
    )


def blueprint(service: Service, admin_token: str | None) -> Blueprint:
    operation = Operations(Blueprint("api", __name__))
    _runs(operation, service, admin_token)
    _rankings(operation, service)
    _files(operation, service, admin_token)

    @operation("GET /healthz")
    def health() -> Health:
        """Whether the server is up, and its database answers."""
        with service.database.cursor():
            return Health()

    @operation.blueprint.after_request
    def keep_private(response: Response) -> Response:
        if _has_bearer():
            response.cache_control.no_store = True
        return response

    @functools.cache
    def described() -> str:
        from .openapi import document  # Late, as few servers are ever asked for it.

        return json.dumps(document(operation.declared))

    @operation.blueprint.get("/openapi.json")
    def openapi() -> Response:
        return Response(described(), mimetype="application/json")

    return operation.blueprint


def _access(admin_token: str | None) -> Access:
    """What the request's `Authorization` header, which it must have, allows."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    token = token.strip()
    if scheme.lower() != "bearer" or not token:
        raise HttpRefusal(401, "send `Bearer` and the secret", "Authorization")
    admin = bool(admin_token and hmac.compare_digest(token.encode(), admin_token.encode()))
    return Access(hash_secret(token), admin)


def _has_bearer() -> bool:
    """A proxy's own `Authorization`, such as `Basic`, is not meant for this server."""
    return bool(request.authorization and request.authorization.type == "bearer")


def _runs(operation: Operations, service: Service, admin_token: str | None) -> None:
    @operation(
        f"POST {API}/runs",
        {201: "Stored.", 200: "It was stored already.", 409: "The id has other content."},
        headers=UploadHeaders,
        reply=Receipt,
        body=Upload,
    )
    def add_run() -> Response:
        """Stores a run, whole. The reply comes once it is committed."""
        secret = request.headers.get(SECRET_HEADER) or new_secret()
        if not re.match(SECRET_PATTERN, secret):
            raise Invalid("it must be 32 to 128 letters, digits, - or _", SECRET_HEADER)
        created, receipt = service.add(body_reader(Upload), secret)
        headers = {"Location": f"{API}/runs/{receipt.id}", "Cache-Control": "no-store"}
        status = 201 if created else 200
        return Response(receipt.model_dump_json(), status, headers, "application/json")

    @operation(f"GET {API}/runs")
    def recent_runs(query: RecentQuery) -> RecentRuns:
        """The runs, newest first."""
        return service.queries.recent(query)

    @operation(f"GET {API}/runs/<id>", security=_OPTIONAL_BEARER)
    def get_run(id: str) -> Run:
        """A run with its raw samples. Saved, it is a run file.

        Messages that an earlier release stored come only with the run's secret or the admin token.
        """
        if _has_bearer():
            return service.queries.own_run(id, _access(admin_token))
        return service.queries.run(id)

    @operation(f"DELETE {API}/runs/<id>", {204: "Deleted."}, security=_BEARER)
    def delete_run(id: str) -> Response:
        """Deletes a run, given its secret or the admin token."""
        service.delete(id, _access(admin_token))
        return Response(status=204)


def _rankings(operation: Operations, service: Service) -> None:
    queries = service.queries
    one = f"GET {API}/benchmarks/<name>"

    @operation(f"GET {API}/benchmarks")
    def list_benchmarks() -> list[BenchmarkEntry]:
        """The benchmarks that this server ranks."""
        return queries.catalog()

    @operation(f"{one}/stats")
    def stats(name: str, query: StatsQuery) -> BenchmarkStats:
        """Count, quartiles and best, by parameters and by device."""
        return queries.stats(name, query, query.limit)

    @operation(f"{one}/choices")
    def benchmark_choices(name: str, query: BenchmarkFilters) -> Choices:
        """The values that each filter has among this benchmark's results."""
        return queries.choices(name, query)

    @operation(f"{one}/rank")
    def rank(name: str, query: RankQuery) -> Rank:
        """Where a value ranks. An axis that `param` does not name is at its default."""
        return queries.rank(name, query.value, query)

    @operation(f"{one}/recommendation")
    def recommendation(name: str, query: RecommendationQuery) -> Recommendation:
        """Which workgroup size, or value of another swept axis, to ship."""
        return queries.recommendation(name, query, query.axis)

    for suffix, media_type in _TABLES.items():
        _configs(operation, service, suffix, media_type)

    @operation(f"{one}/curves")
    def curves(name: str, query: BenchmarkFilters) -> Curves:
        """The runs that the benchmark's plots are drawn from."""
        return queries.curves(name, query)

    @operation(f"GET {API}/choices")
    def choices(query: Filters) -> Choices:
        """The values that each filter has among all runs."""
        return queries.choices(None, query)

    @operation(f"GET {API}/devices")
    def devices(query: Filters) -> Devices:
        """Devices across the headline benchmarks."""
        return queries.devices(query)

    @operation(f"GET {API}/profile")
    def profile(query: Filters) -> Profile:
        """Every benchmark at its default point, for the selected platforms together."""
        return queries.profile(query)

    @operation(f"GET {API}/runs/<id>/ranks")
    def run_ranks(id: str, query: Filters) -> Ranks:
        """Where each result of a stored run ranks."""
        return Ranks(ranks=queries.run_ranks(id, query))

    @operation(f"POST {API}/ranks", body=Entries)
    def ranks(query: Filters) -> Ranks:
        """Where values rank. Nothing is stored."""
        return Ranks(ranks=service.rank(body_reader(Entries), query))


def _configs(operation: Operations, service: Service, suffix: str, media_type: str) -> None:
    def configs(name: str, query: RecommendationQuery) -> Response:
        """Each device's best configuration and the recommended one, as `uwgpu configs` writes."""
        text = service.queries.configs(name, query, query.axis, suffix)
        headers = {"Content-Disposition": f'attachment; filename="{name}-configs.{suffix}"'}
        return Response(text, headers=headers, mimetype=media_type)

    configs.__name__ = f"configs_{suffix}"
    route = f"GET {API}/benchmarks/<name>/configs.{suffix}"
    operation(route, {200: f"A file of {media_type}."})(configs)


def _files(operation: Operations, service: Service, admin_token: str | None) -> None:
    exports, backups = Downloads(_EXPORTS), Downloads(1)

    def export(query: ExportQuery) -> Export:
        return service.queries.export(query, _access(admin_token) if _has_bearer() else Access())

    @operation(f"GET {API}/export.csv", {200: f"A file of {_CSV}."}, security=_OPTIONAL_BEARER)
    def export_csv(query: ExportQuery) -> Response:
        """A row for each result, with its platform and its raw samples."""
        name = f"{query.benchmark or 'results'}.csv"
        return exports.send(export(query).csv(), name, _CSV)

    @operation(
        f"GET {API}/export.parquet", {200: f"A file of {_PARQUET}."}, security=_OPTIONAL_BEARER
    )
    def export_parquet(query: ExportQuery) -> Response:
        """The same rows as the CSV, typed, and with text exactly as it was sent."""
        name = f"{query.benchmark or 'results'}.parquet"
        return exports.send(export(query).parquet(), name, _PARQUET)

    @operation(f"GET {API}/backup", {200: "A DuckDB file."}, security=_BEARER)
    def backup() -> Response:
        """The whole database as of one moment, as a DuckDB file. Needs the admin token."""
        if not _access(admin_token).admin:
            raise Forbidden("this is not the admin token, or none is set", "Authorization")
        return backups.send(snapshot(service.database), "results.duckdb", _BINARY)
