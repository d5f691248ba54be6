"""Sends a run until the server has it, or until trying again makes no sense."""

import hmac
import os
import secrets
import urllib.request
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from time import sleep, time
from urllib.error import HTTPError

import platformdirs
from pydantic import ValidationError

from uwgpu import Run
from uwgpu_api_types.http import (
    MAX_BODY_BYTES,
    RETRY_STATUSES,
    NotShareable,
    Problem,
    Receipt,
    new_secret,
    upload_request,
)

PAUSES = (0.5, 1, 2)
"""Seconds before each further try, unless the server names its own."""
LONGEST_PAUSE = 120
TIMEOUT = 60


class UploadFailed(Exception):
    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
        """None if trying again would not help."""


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET, and hand the secret to another address."""

    def redirect_request(self, *_: object) -> None:
        return None


def secret_for(run: Run, server: str) -> str:
    """The same for this user, run and server each time, so a lost reply loses nothing."""
    file = platformdirs.user_data_path("uwgpu", appauthor=False) / "upload.key"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(file, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+") as kept:
            if not os.fstat(kept.fileno()).st_size:
                kept.write(secrets.token_hex(32))
            kept.seek(0)
            key = kept.read(64).encode()
    except (OSError, UnicodeError):
        return new_secret()
    return hmac.new(key, f"{server} {run.id}".encode(), "sha256").hexdigest()[:32]


def send(run: Run, server: str, note: Callable[[str], None]) -> Receipt:
    try:
        made = upload_request(run, secret_for(run, server))
    except NotShareable as error:
        raise UploadFailed(str(error)) from None
    body = (made.body or "").encode()
    if len(body) > MAX_BODY_BYTES:
        raise UploadFailed(f"the run is larger than a server's limit of {MAX_BODY_BYTES >> 20} MiB")
    request = urllib.request.Request(server + made.path, body, made.headers, method=made.method)
    for pause in PAUSES:
        try:
            return _try(request)
        except UploadFailed as failure:
            if failure.retry_after is None:
                raise
            wait = max(pause, failure.retry_after)
            if wait > LONGEST_PAUSE:
                raise UploadFailed(f"{failure}; the server asks to wait {wait:.0f} s") from None
            note(f"{failure}; trying again in {wait:.3g} s")
        sleep(wait)
    return _try(request)


def _try(request: urllib.request.Request) -> Receipt:
    try:
        try:
            with urllib.request.build_opener(_NoRedirect).open(request, timeout=TIMEOUT) as reply:
                return Receipt.model_validate_json(reply.read(MAX_BODY_BYTES), extra="ignore")
        except HTTPError as error:
            with error:
                raise _refused(error) from None
    except ValidationError:
        raise UploadFailed(f"{request.host} does not answer as a µwgpu server does") from None
    except (OSError, HTTPException, UnicodeError) as error:
        cause = getattr(error, "reason", error)
        reason = getattr(cause, "strerror", None) or cause
        raise UploadFailed(f"no answer from {request.host}: {reason}", retry_after=0) from None


def _refused(error: HTTPError) -> UploadFailed:
    if error.code < 400:
        return UploadFailed(f"the server has moved to {error.headers.get('Location')}")
    problem = str(Problem.read(error.code, error.read(2**16)))
    if error.code not in RETRY_STATUSES:
        return UploadFailed(problem)
    asked = error.headers.get("Retry-After", "").strip()
    try:
        wait = (
            float(asked) if asked.isdigit() else parsedate_to_datetime(asked).timestamp() - time()
        )
    except (ValueError, OverflowError):
        wait = 0
    return UploadFailed(problem, retry_after=wait)
