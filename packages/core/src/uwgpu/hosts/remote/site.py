"""What a link serves, and to whom.

Everything lies below the link's secret path. While there is room, its holder sees what will run,
and may join. Only a device that has joined, and so has a cookie, gets code or reaches a mailbox.
"""

import html
import json
import secrets
import string
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from ..browser.mailbox import Mailbox
from ..browser.server import NOT_FOUND, Response, as_application
from ..web_build.assets import HEADERS, Assets

_PAGE = Path(__file__).with_name("page")
_PAGE_FILES = {"remote.js": "text/javascript", "remote.css": "text/css"}
_MOST_LISTED = 100


class Job(NamedTuple):
    """A worker that a device's page is to run."""

    mailbox: Mailbox
    assets: Assets


@dataclass
class Device:
    """A browser that has joined. It stays the same when its page is loaded again."""

    cookie: str = field(default_factory=lambda: f"uwgpu-device={secrets.token_urlsafe()}")
    visit: str = ""
    """Names the one page of it that may work: the latest."""
    jobs: dict[str, Job] = field(default_factory=dict)
    last_contact: float = field(default_factory=time.monotonic)
    finished: bool = False
    knows_it_finished: threading.Event = field(default_factory=threading.Event)


class Site:
    """The WSGI application of one link."""

    def __init__(
        self, room: int, seconds: float, command: str, benchmarks: Mapping[str, str]
    ) -> None:
        self.path = f"/{secrets.token_urlsafe(16)}/"
        self.devices: list[Device] = []
        self._room, self._expires = room, time.monotonic() + seconds
        self._command, self._benchmarks = command, benchmarks
        self._lock = threading.Lock()

    @property
    def has_expired(self) -> bool:
        return time.monotonic() > self._expires

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if not _equal(path[: len(self.path)], self.path):
            return as_application(lambda _: NOT_FOUND)(environ, start_response)
        environ["PATH_INFO"] = path[len(self.path) - 1 :]
        cookies = [cookie.strip() for cookie in environ.get("HTTP_COOKIE", "").split(";")]
        known = (d for d in self.devices if any(_equal(d.cookie, cookie) for cookie in cookies))
        device = next(known, None)
        return self._application(environ, device)(environ, start_response)

    def _application(self, environ: WSGIEnvironment, device: Device | None) -> WSGIApplication:
        for job in list(device.jobs.values()) if device else ():
            if job.assets.has(environ["PATH_INFO"]):
                return job.assets.middleware(as_application(lambda _: NOT_FOUND))

        def answer(environ: WSGIEnvironment) -> Response:
            response = self._answer(environ, device)
            return response._replace(headers=[*response.headers, *HEADERS.items()])

        return as_application(answer)

    def _answer(self, environ: WSGIEnvironment, device: Device | None) -> Response:
        method, name = environ["REQUEST_METHOD"], environ["PATH_INFO"][1:]
        with self._lock:
            if device is None and (self.has_expired or len(self.devices) == self._room):
                return Response("403 Forbidden", "This link has expired, or has all its devices.")
            if (method, name) == ("POST", "join"):
                return self._join(device)
        if (method, name) == ("GET", ""):
            return Response(body=self._page(has_joined=device is not None), type="text/html")
        if method == "GET" and name in _PAGE_FILES:
            return Response(body=(_PAGE / name).read_text("utf-8"), type=_PAGE_FILES[name])
        if device is None:
            return NOT_FOUND
        device.last_contact = time.monotonic()
        if name == "jobs":
            return self._jobs(device, parse_qs(environ["QUERY_STRING"]).get("visit") or [""])
        job = device.jobs.get(name)
        return job.mailbox.answer(environ) if job else NOT_FOUND

    def _page(self, has_joined: bool) -> str:
        rows = [
            f"<li><b>{html.escape(name)}</b> {html.escape(summary)}"
            for name, summary in list(self._benchmarks.items())[:_MOST_LISTED]
        ]
        if (more := len(self._benchmarks) - len(rows)) > 0:
            rows.append(f"<li>and {more:,} more")
        return string.Template((_PAGE / "index.html").read_text("utf-8")).substitute(
            command=html.escape(self._command), rows="\n".join(rows), joined=json.dumps(has_joined)
        )

    def _join(self, device: Device | None) -> Response:
        if device is None:
            device = Device()
            self.devices.append(device)
        else:
            for job in list(device.jobs.values()):
                job.mailbox.close()  # Its worker has gone with the earlier page.
        device.visit = secrets.token_urlsafe()
        cookie = f"{device.cookie}; Path={self.path}; HttpOnly; SameSite=Lax; Max-Age=86400"
        return Response(body=device.visit, headers=[("Set-Cookie", cookie)])

    def _jobs(self, device: Device, visits: list[str]) -> Response:
        if device.finished:
            device.knows_it_finished.set()
            return Response("410 Gone", "Finished. The results are in the terminal.")
        if visits != [device.visit]:
            return Response("409 Conflict", "The run goes on in another tab.")
        scripts = {
            name: "." + job.assets.url("uwgpu/relay.js")
            for name, job in list(device.jobs.items())
            if not job.mailbox.closed
        }
        return Response(body=json.dumps(scripts), type="application/json")


def _equal(one: str, other: str) -> bool:
    return secrets.compare_digest(one.encode(), other.encode())
