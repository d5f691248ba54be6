"""The web server through which a page gets its plans and posts its messages."""

import json
import queue
import secrets
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from ..protocol import Message, OnPrint
from ..web_build.assets import Assets

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>µwgpu</title>
<script type="module" src="{script}"></script>
<body data-channel="{channel}">
<p>µwgpu is measuring. Results appear in the terminal. Hiding this tab pauses the run.
"""
_POLL_SECONDS = 10
"""How long a request for the next plan is held open. After an empty answer the page asks again."""


class Channel:
    """The server of one page.

    The page's address shows in the list of processes, so it is good for one visit. Only that
    page learns the address that gives plans and takes messages.
    """

    def __init__(self, assets: Assets, on_print: OnPrint) -> None:
        assets.add_pages(Path(__file__).with_name("loopback_page"))
        self._assets, self._on_print = assets, on_print
        self._private = f"/{secrets.token_urlsafe()}"
        self._tickets: set[str] = set()
        self.plans: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self.hidden = False
        """Whether the page's tab is hidden."""
        self.last_post: float | None = None

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Yields the page's address."""
        ticket = f"/{secrets.token_urlsafe()}"
        self._tickets.add(ticket)
        with on_loopback(self._assets.middleware(self._answer)) as origin:
            yield origin + ticket

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        status, body = "200 OK", ""
        if (method, path) == ("POST", self._private):
            self._take(json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))))
        elif (method, path) == ("GET", self._private):
            body = self._next_plan()
        elif method == "GET" and path in self._tickets:
            self._tickets.remove(path)
            body = _PAGE.format(script=self._assets.url("loopback.js"), channel=self._private)
        else:
            status = "404 Not Found"
        start_response(
            status, [("Content-Type", "text/html; charset=utf-8"), ("Cache-Control", "no-store")]
        )
        return [body.encode()]

    def _take(self, posted: list[Message]) -> None:
        self.last_post = time.monotonic()
        for message in posted:
            if "hidden" in message:
                self.hidden = message["hidden"]
            elif "print" in message:
                self._on_print(message["print"])
            else:
                self.messages.put(message)

    def _next_plan(self) -> str:
        try:
            return self.plans.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            return ""


@contextmanager
def on_loopback(application: WSGIApplication) -> Iterator[str]:
    """Serves on a free port of 127.0.0.1, and yields the origin."""
    with _Server(("127.0.0.1", 0), _QuietHandler) as server:
        server.set_app(application)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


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


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *_: object) -> None:
        pass
