"""What the site's pages ask of the worker, beyond what any page can. Runs under Pyodide.

The HTTP models are imported late, as the first result does not need them.
"""

from collections.abc import Mapping
from typing import Any

from uwgpu import analysis
from uwgpu.errors import UsageError
from uwgpu.page import worker
from uwgpu.page.calls import call
from uwgpu.page.worker import current_run

from . import summary


def _accepted(status: int, body: str) -> str:
    from uwgpu_api_types import http

    if status not in (200, 201):
        raise UsageError(str(http.Problem.read(status, body)))
    return body


@call
def summarise() -> dict[str, Any]:
    run = current_run()
    return {
        "file": f"uwgpu-{run.id}.json",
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
    field = summary.describe_field(summary.rank_filters(run))
    return {"tiles": summary.tiles(run, ranks), "field": field}


@call
def share_request(secrets: Mapping[str, str]) -> dict[str, Any]:
    """`upload_request`, but a run that this browser has sent before keeps its secret."""
    from uwgpu_api_types import http

    try:
        upload = worker.upload_request()
    except http.NotShareable as error:
        raise UsageError(str(error)) from None
    secret = secrets.get(str(upload["id"]), upload["secret"])
    upload["request"].headers[http.SECRET_HEADER] = upload["secret"] = secret
    return upload | {"url": http.run_page(upload["id"])}


@call
def read_receipt(status: int, body: str) -> object:
    from uwgpu_api_types import http

    return http.Receipt.model_validate_json(_accepted(status, body))
