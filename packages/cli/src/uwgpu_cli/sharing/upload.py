"""Sends an upload until the server has it, or until trying again makes no sense."""

import urllib.request
from collections.abc import Callable
from contextlib import suppress
from time import sleep
from urllib.parse import unquote, urlsplit

import urllib3
from pydantic import ValidationError
from urllib3.exceptions import HTTPError, InvalidHeader

from uwgpu_api_types.http import RETRY_STATUSES, Problem, Receipt, Request

RETRIES = 3
LONGEST_PAUSE_SECONDS = 120
TIMEOUT_SECONDS = 60


class UploadFailed(Exception):
    """The server has not confirmed the run. The message says why."""


def send(request: Request, server: str, note: Callable[[str], None]) -> Receipt:
    """Sends a run's upload, and tells `note` of each further try."""
    host = urlsplit(server).netloc
    try:
        with _connections(server) as connections:
            reply = connections.request(
                request.method,
                server + request.path,
                body=(request.body or "").encode(),
                headers=request.headers,
                timeout=TIMEOUT_SECONDS,
                retries=_retries(host, note),
                # A redirect would turn the POST into a GET, and hand the secret to another address.
                redirect=False,
            )
    except HTTPError as error:
        raise UploadFailed(_no_answer(host, error)) from None
    if location := reply.get_redirect_location():
        raise UploadFailed(f"the server has moved to {location}")
    if reply.status >= 400:
        raise UploadFailed(str(Problem.read(reply.status, reply.data)))
    try:
        return Receipt.model_validate_json(reply.data, extra="ignore")
    except ValidationError:
        raise UploadFailed(f"{host} does not answer as a µwgpu server does") from None


def _retries(host: str, note: Callable[[str], None]) -> urllib3.Retry:
    """urllib3 decides what to try again and when. This announces each pause, or gives up on it."""

    class AnnouncedRetry(urllib3.Retry):
        def sleep(self, response: urllib3.BaseHTTPResponse | None = None) -> None:
            pause = self.get_backoff_time()
            if response:
                cause = f"the server answered with status {response.status}"
                with suppress(InvalidHeader):
                    pause = max(pause, self.get_retry_after(response) or 0)
            else:
                cause = _no_answer(host, self.history[-1].error)
            if pause > LONGEST_PAUSE_SECONDS:
                raise UploadFailed(f"{cause}, and asks to wait {pause:.0f} s")
            note(f"{cause}; trying again in {pause:.3g} s")
            sleep(pause)

    # A repeated upload is stored once, so even a POST may be sent again.
    return AnnouncedRetry(
        RETRIES,
        allowed_methods=None,
        status_forcelist=RETRY_STATUSES,
        backoff_factor=0.75,
        raise_on_status=False,
    )


def _connections(server: str) -> urllib3.PoolManager:
    """Direct, or through the system's proxy, which urllib3 does not look up by itself."""
    address = urlsplit(server)
    proxy = urllib.request.getproxies().get(address.scheme)
    if not proxy or urllib.request.proxy_bypass(address.netloc):
        return urllib3.PoolManager()
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers)


def _no_answer(host: str, error: BaseException | None) -> str:
    """Names the innermost cause, such as `Connection refused`."""
    while error and error.__cause__:
        error = error.__cause__
    return f"no answer from {host}: {getattr(error, 'strerror', None) or error}"
