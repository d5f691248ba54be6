"""The plans that go to a worker in a page, and the messages that come back.

Both are numbered, so that a page can repeat any request whose answer it did not get. The page's
side is `web_build/client/relay.js`.
"""

import json
import queue
import threading
import time
from urllib.parse import parse_qs
from wsgiref.types import WSGIEnvironment

from ...quantities import MiB
from ..protocol import Message, OnPrint
from .server import Response

_POLL_SECONDS = 10
"""How long a request for the next plan is held open. After an empty answer the page asks again."""
_LARGEST_POST = 64 * MiB


class Mailbox:
    """One worker's. Requests may come on any thread."""

    def __init__(self, on_print: OnPrint) -> None:
        self._on_print = on_print
        self.messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self.hidden = False
        """Whether the page's tab is hidden."""
        self.last_post: float | None = None
        self.closed = False
        self._changed = threading.Condition()
        self._plan, self._plans_sent, self._messages_taken = "", 0, 0

    def send(self, plan: str) -> None:
        """Hands over the next plan. The one before it must have been answered."""
        with self._changed:
            self._plan, self._plans_sent = plan, self._plans_sent + 1
            self._changed.notify_all()

    def close(self) -> None:
        """Tells the page to end the worker."""
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def answer(self, environ: WSGIEnvironment) -> Response:
        """`GET ?after=N` waits for the plan after N others. `POST ?after=N` brings messages."""
        try:
            (after,) = map(int, parse_qs(environ["QUERY_STRING"]).get("after", ()))
            if environ["REQUEST_METHOD"] != "POST":
                return self._plan_after(after)
            if not 0 <= (length := int(environ["CONTENT_LENGTH"])) <= _LARGEST_POST:
                return Response("413 Content Too Large")
            return self._take(after, json.loads(environ["wsgi.input"].read(length)))
        except (ValueError, TypeError):
            return Response("400 Bad Request")

    def _plan_after(self, count: int) -> Response:
        with self._changed:
            self._changed.wait_for(lambda: self.closed or self._plans_sent > count, _POLL_SECONDS)
            if self.closed:
                return Response("410 Gone")
            return Response(body=self._plan if self._plans_sent > count else "")

    def _take(self, after: int, posted: list[Message]) -> Response:
        with self._changed:
            if self.closed:
                return Response("410 Gone")
            if not 0 <= after <= self._messages_taken:
                return Response("409 Conflict")
            self.last_post = time.monotonic()
            for message in posted[self._messages_taken - after :]:
                self._messages_taken += 1
                if "hidden" in message:
                    self.hidden = message["hidden"]
                elif "print" in message:
                    self._on_print(str(message["print"]))
                else:
                    self.messages.put(message)
        return Response()
