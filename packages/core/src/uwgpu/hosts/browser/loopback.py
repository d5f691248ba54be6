"""Measures a plan in an installed browser: serves the harness on loopback, and hears its events."""

import json
import queue
import secrets
import socketserver
import sys
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIEnvironment

from ...catalog.plan import Plan
from ...errors import NoAdapter, UsageError, UwgpuError
from ...measurement.events import Cooldown, Event, Working, parse_event
from ..web_build import build
from ..web_build.assets import Assets
from ..web_build.payload import Payload
from .launcher import Running, find_browser, launched, worth_forcing_gpu

__all__ = ["BrowserFailed", "events", "find_browser"]

PATIENCE = 120.0
"""Seconds without a word, beyond what the work is known to take, that mean a hang."""
PAGE_PATIENCE = 30.0
"""Seconds that the page may miss its pulse, or take to load under the flags that force a GPU."""

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>µwgpu</title>
<script type="module" src="{script}"></script>
<body data-channel="{channel}">
<p>µwgpu is measuring. Results appear in the terminal. Hiding this tab pauses the run.
"""


class BrowserFailed(UwgpuError):
    """The browser died or hung. What had finished before is sound."""


def events(
    plan: Plan, browser: str, headless: bool = True, progress: build.Progress | None = None
) -> Generator[Event, None, None]:
    """The events of `measure`, from a browser. Closing the generator ends the browser."""
    if plan.options.unchecked:
        raise UsageError("--unchecked is native only: a browser always checks bounds")
    program = find_browser(browser)
    payload = Payload.of(plan.files)
    assets = Assets(payload, build.libraries(progress))
    assets.add_pages(Path(__file__).with_name("loopback_page"))
    # The worker has run the files by the time that it reads the plan.
    plan = plan.model_copy(update={"files": []})

    def attempt(on_gpu: bool) -> Generator[Event, None, None]:
        channel = Channel(assets, plan)
        with channel.serving() as url, launched(program, url, headless, on_gpu) as running:
            time_to_load = PAGE_PATIENCE if on_gpu else PATIENCE
            yield from _listen(channel, running, program.name, plan, time_to_load)

    if worth_forcing_gpu(program):
        with closing(attempt(on_gpu=True)) as stream:
            try:
                opened = next(stream)
            except (NoAdapter, BrowserFailed) as error:
                if progress:
                    progress(f"No GPU was reached, so software is next: {error}")
            else:
                yield opened
                yield from stream
                return
    yield from attempt(on_gpu=False)


def _listen(
    channel: "Channel", running: Running, name: str, plan: Plan, time_to_load: float
) -> Iterator[Event]:
    hidden, allowed, heard = False, PATIENCE, time.monotonic()
    launch = heard
    while True:
        try:
            message = channel.messages.get(timeout=0.2)
        except queue.Empty:
            now = time.monotonic()
            if (status := running.process.poll()) is not None:
                problem = f"ended with status {status}\n{running.last_words()}".strip()
            elif channel.last_post is None and now - launch > time_to_load:
                problem = f"did not load the page in {time_to_load:.0f} s"
            elif not hidden and now - (channel.last_post or now) > PAGE_PATIENCE:
                problem = "lost the page: its tab has crashed"
            elif not hidden and now - heard > allowed:
                problem = f"has hung: no progress for {allowed:.0f} s"
            else:
                continue
            raise BrowserFailed(f"{name} {problem}") from None
        match message:
            case {"event": line}:
                event = parse_event(line)
                allowed = PATIENCE + _expected_seconds(event, plan)
                yield event
            case {"hidden": hidden}:
                pass
            case {"print": text}:
                print(text, file=sys.stderr)
            case {"error": {"name": kind, "message": text}}:
                known = {"UsageError": UsageError, "NoAdapter": NoAdapter}
                raise known[kind](text) if kind in known else BrowserFailed(f"{name}: {text}")
            case {"done": True}:
                return
        heard = time.monotonic()


def _expected_seconds(event: Event, plan: Plan) -> float:
    if isinstance(event, Working):
        slowest = max(event.iteration_seconds, plan.options.watchdog or 0)
        return 20 * slowest + (plan.options.idle_ms or 0) / 1000
    return event.seconds if isinstance(event, Cooldown) else 0


class _Server(socketserver.ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 32

    def server_bind(self) -> None:
        # The inherited method looks the host's name up, which can take seconds.
        socketserver.TCPServer.server_bind(self)
        self.server_name, self.server_port = self.socket.getsockname()
        self.setup_environ()

    def handle_error(self, *_: object) -> None:
        """A browser that is being ended drops its connections."""


class _Handler(WSGIRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


class Channel:
    """The server of one run.

    The page's address shows in the list of processes, so it is good for one visit. Only that
    page learns the address that gives the plan and takes events.
    """

    def __init__(self, assets: Assets, plan: Plan) -> None:
        self._assets, self._plan = assets, plan
        self._private = f"/{secrets.token_urlsafe()}"
        self._tickets: set[str] = set()
        self.messages: queue.Queue[dict[str, Any]] = queue.Queue()
        self.last_post: float | None = None

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Yields the page's address."""
        self._tickets.add(ticket := f"/{secrets.token_urlsafe()}")
        with _Server(("127.0.0.1", 0), _Handler) as server:
            server.set_app(self._assets.middleware(self._answer))
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}{ticket}"
            finally:
                server.shutdown()

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        status, body = "200 OK", ""
        if (method, path) == ("POST", self._private):
            self.last_post = time.monotonic()
            for message in json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))):
                self.messages.put(message)
        elif (method, path) == ("GET", self._private):
            body = self._plan.model_dump_json()
        elif method == "GET" and path in self._tickets:
            self._tickets.remove(path)
            body = _PAGE.format(script=self._assets.url("loopback.js"), channel=self._private)
        else:
            status = "404 Not Found"
        start_response(
            status, [("Content-Type", "text/html; charset=utf-8"), ("Cache-Control", "no-store")]
        )
        return [body.encode()]
