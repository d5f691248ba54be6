"""Turns every failure into a `Problem`: JSON for the API, and a page for everything else."""

import logging
from collections.abc import Callable

from flask import Flask, Response, make_response, request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from uwgpu_api_types import first_problem
from uwgpu_api_types.http import MAX_BODY_BYTES, MAX_UPLOAD_RESULTS, Problem

from ..errors import Conflict, Forbidden, Invalid, NotFound, Refusal, Unavailable

log = logging.getLogger(__name__)

TOO_LARGE = f"the body is larger than the limit of {MAX_BODY_BYTES >> 20} MiB"
_PAGE = "uwgpu.error_page"
_STATUSES = {Forbidden: 403, NotFound: 404, Conflict: 409, Invalid: 422, Unavailable: 503}


class HttpRefusal(Refusal):
    """A refusal that concerns HTTP itself, such as a missing header, and so names its status."""

    def __init__(
        self, status: int, error: str, field: str | None = None, retry_after: int = 0
    ) -> None:
        super().__init__(error, field, retry_after)
        self.status = status


def status_of(refusal: Refusal) -> int:
    return refusal.status if isinstance(refusal, HttpRefusal) else _STATUSES[type(refusal)]


def invalid(error: ValidationError) -> Refusal:
    """What a client is told when its body or its query does not fit a model."""
    field, complaint = first_problem(error)
    kind = error.errors(include_url=False, include_input=False)[0]["type"]
    if kind == "json_invalid":
        return HttpRefusal(400, complaint, "body")
    if kind == "too_long" and field in ("results", "entries"):
        return HttpRefusal(413, f"a run may have up to {MAX_UPLOAD_RESULTS:,} results", field)
    return Invalid("unknown field" if kind == "extra_forbidden" else complaint, field or "body")


def show_errors_with(app: Flask, page: Callable[[int, Problem], ResponseReturnValue]) -> None:
    """Has `page(status, problem)` render the errors of paths outside the API."""
    app.extensions[_PAGE] = page


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException) and error.code:
        if error.code == 413:
            return HttpRefusal(413, TOO_LARGE, "body")
        return HttpRefusal(error.code, error.name.lower())
    log.error("%s %r failed", request.method, request.path, exc_info=error)
    return HttpRefusal(500, "the server failed; its log has the cause")


def handle_errors(app: Flask) -> None:
    @app.errorhandler(Exception)
    def reply(error: Exception) -> Response:
        refusal, page = _as_refusal(error), app.extensions.get(_PAGE)
        status = status_of(refusal)
        if page and request.blueprint != "api" and not request.path.startswith("/api/"):
            response = make_response(page(status, refusal.problem))
        else:
            response = Response(refusal.problem.model_dump_json(), mimetype="application/json")
        response.status_code = status
        if refusal.retry_after:
            response.headers["Retry-After"] = str(refusal.retry_after)
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        if isinstance(error, MethodNotAllowed):
            response.allow.update(error.valid_methods or ())
        return response
