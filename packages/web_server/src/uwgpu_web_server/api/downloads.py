"""Large replies. Each takes a thread for as long as the client reads, so few run at a time."""

import itertools
import threading
from collections.abc import Generator

from flask import Response

from .problems import HttpRefusal


class Downloads:
    def __init__(self, at_once: int) -> None:
        self._slots = threading.Semaphore(at_once)

    def send(self, chunks: Generator[bytes, None, None], name: str, mimetype: str) -> Response:
        """A fault before the first chunk is an error reply; a later one cuts the connection."""
        if not self._slots.acquire(blocking=False):
            raise HttpRefusal(429, "too many downloads are running; try again", retry_after=10)
        try:
            response = Response(itertools.chain([next(chunks)], chunks), mimetype=mimetype)
        except BaseException:
            self._slots.release()
            raise
        response.headers.set("Content-Disposition", "attachment", filename=name)
        response.call_on_close(self._slots.release)
        response.call_on_close(chunks.close)
        return response
