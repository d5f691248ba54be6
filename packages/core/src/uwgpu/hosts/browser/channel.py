"""The web server through which a browser that we have started gets its page."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from wsgiref.types import WSGIEnvironment

from ..protocol import OnPrint
from ..web_build.assets import Assets
from .mailbox import Mailbox
from .server import NOT_FOUND, Response, as_application, on_loopback

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>µwgpu</title>
<script type="module" src="{script}"></script>
<body data-mailbox="{mailbox}">
<p>µwgpu is measuring. Results appear in the terminal. Hiding this tab pauses the run.
"""


class Channel:
    """The server of one page.

    The page's address shows in the list of processes, so it is good for one visit. Only that
    page learns the address of the mailbox.
    """

    def __init__(self, assets: Assets, on_print: OnPrint) -> None:
        assets.add_pages(Path(__file__).with_name("loopback_page"))
        self._assets = assets
        self.mailbox = Mailbox(on_print)
        self._private = f"/{secrets.token_urlsafe()}"
        self._tickets: set[str] = set()

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Yields the page's address."""
        ticket = f"/{secrets.token_urlsafe()}"
        self._tickets.add(ticket)
        with on_loopback(self._assets.middleware(as_application(self._answer))) as origin:
            yield origin + ticket

    def _answer(self, environ: WSGIEnvironment) -> Response:
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        if path == self._private:
            return self.mailbox.answer(environ)
        if method == "GET" and path in self._tickets:
            self._tickets.remove(path)
            page = _PAGE.format(script=self._assets.url("loopback.js"), mailbox=self._private)
            return Response(body=page, type="text/html")
        return NOT_FOUND
