"""What the site's pages ask of the worker, beyond what any page can. Runs under Pyodide.

The HTTP models and the analysis are imported late, as the first result does not need them.
"""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any

from uwgpu.errors import UsageError
from uwgpu.page import worker
from uwgpu.page.calls import call
from uwgpu.page.live import rows_of, without_flags
from uwgpu.page.worker import current_run
from uwgpu_api_types import RunFileError

from . import summary, wording


class NeverShareable(UsageError):
    """The run was refused for what it holds, so that a retry cannot help."""


def _accepted(status: int, body: str) -> str:
    from uwgpu_api_types import http

    if status not in (200, 201):
        raise UsageError(http.Problem.read(status, body).error)
    return body


@call
async def run_form(**selection: Any) -> AsyncGenerator[dict[str, Any], None]:
    """`run`, with a mistake in the form explained in the page's own words."""
    try:
        async with aclosing(worker.run(**selection)) as items:
            async for item in items:
                yield item
    except UsageError as error:
        raise UsageError(without_flags(str(error))) from None


@call
def open_file(data: bytes) -> dict[str, Any]:
    """`open_run`, with a fault of the file explained in the page's own words."""
    try:
        return worker.open_run(data)
    except RunFileError as error:
        raise UsageError(wording.file_problem(str(error))) from None


@call
def summarise() -> dict[str, Any]:
    from uwgpu import analysis

    run = current_run()
    best = summary.best_results(run)
    return {
        "rows": [row | {"best": "best" if row["index"] in best else ""} for row in rows_of(run)],
        "rated": any(result.value for result in run.results),
        "tiles": summary.tiles(run),
        "portrait": analysis.portrait(run),
    }


@call
def ranks_request(shared: bool) -> object:
    """A shared run is asked about by its id, or it would be counted against itself."""
    from uwgpu_api_types import http

    run = current_run()
    filters = summary.rank_filters(run)
    if shared:
        return http.Request("GET", f"{http.API}/runs/{run.id}/ranks?{filters.to_query()}", {})
    return http.ranks_request(run, filters)


@call
def read_ranks(status: int, body: str) -> dict[str, Any]:
    from uwgpu_api_types import http

    run, ranks = current_run(), http.Ranks.model_validate_json(_accepted(status, body)).ranks
    return {
        "tiles": summary.tiles(run, ranks),
        "ranks": [
            summary.describe_rank(rank) if result.value else ""
            for result, rank in zip(run.results, ranks, strict=True)
        ],
        "field": summary.describe_field(summary.rank_filters(run)),
    }


@call
def share_request(secrets: Mapping[str, str]) -> dict[str, Any]:
    """`upload_request`, but a run that this browser has sent before keeps its secret."""
    from uwgpu_api_types import http

    try:
        upload = worker.upload_request()
    except UsageError as error:
        raise NeverShareable(str(error)) from None
    secret = secrets.get(str(upload["id"]), upload["secret"])
    upload["request"].headers[http.SECRET_HEADER] = upload["secret"] = secret
    return upload | {"url": http.run_page(upload["id"])}


@call
def read_receipt(status: int, body: str) -> object:
    from uwgpu_api_types import http

    if status == 409:
        raise NeverShareable("it was shared before, and has been edited since")
    if status in (413, 422):
        raise NeverShareable(http.Problem.read(status, body).error)
    return http.Receipt.model_validate_json(_accepted(status, body))
