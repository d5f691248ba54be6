"""The server process: waitress, with errors as JSON and a shutdown that finishes what it began."""

import contextlib
import errno
import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
from typing import Any

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ErrorTask

from uwgpu.hosts.web_build.build import Progress
from uwgpu_api_types.http import MAX_BODY_BYTES, Problem

from .api.problems import TOO_LARGE
from .app import create_app, service_of
from .errors import CannotStart
from .settings import Settings

DRAIN_SECONDS = 20
IDLE_SECONDS = 60
_LINGER_SECONDS = 5
_STACK_BYTES = 2**20
"""For each thread. The usual 8 MiB would come to half of a memory limit of 1 GB."""
_READ_THREADS = 16
"""Beyond one for each upload that may wait, so that a full queue does not stop readers."""


class _ErrorTask(ErrorTask):
    """The reply to a request that waitress refuses before the app sees it."""

    def execute(self) -> None:
        error = self.request.error  # type: ignore[attr-defined]
        too_large = Problem(error=TOO_LARGE, field="body")
        problem = too_large if error.code == 413 else Problem(error=error.reason.lower())
        body = problem.model_dump_json().encode()
        self.status, self.content_length = f"{error.code} {error.reason}", len(body)
        self.response_headers = [("Content-Type", "application/json")]
        self.set_close_on_finish()
        self.channel.refused = error.code == 413  # type: ignore[attr-defined]
        self.write(body)


class _Lingering(wasyncore.dispatcher):
    """Discards the rest of a refused body. Closing on unread bytes would erase the reply."""

    def __init__(self, connection: socket.socket, map: Any) -> None:
        super().__init__(connection, map)
        self._until = time.monotonic() + _LINGER_SECONDS

    def handle_read(self) -> None:
        self.recv(2**20)

    def writable(self) -> bool:
        return time.monotonic() > self._until

    def handle_close(self) -> None:
        self.close()

    handle_write = handle_close


class _Channel(HTTPChannel):
    error_task_class = _ErrorTask
    refused = False

    def handle_close(self) -> None:
        if self.refused and self.socket:
            self.refused = False
            with contextlib.suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                _Lingering(self.socket.dup(), self._map)  # type: ignore[attr-defined]
        super().handle_close()

    def writable(self) -> bool:
        if not super().writable():
            return False
        # A worker that holds the output is sending it. Polling meanwhile would spin, and keep
        # the interpreter from that very worker.
        with self.outbuf_lock:
            if self.total_outbufs_len and time.time() - self.last_activity > IDLE_SECONDS:
                self.handle_close()  # A client that reads nothing would keep a download's slot.
                return False
            return super().writable()

    @property
    def busy(self) -> bool:
        return bool(self.request or self.requests or self.total_outbufs_len)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE:
            raise CannotStart(f"port {port} is in use; choose another by --port") from None
        cause = os.strerror(number) if number > 0 else "there is no such address"
        raise CannotStart(f"cannot listen on {host} port {port}: {cause}") from None


def serve(settings: Settings, progress: Progress) -> None:
    """Serves until SIGTERM or Ctrl-C, then answers the requests that have begun."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    listener = _listen(settings.host, settings.port)
    app = create_app(settings, progress)
    threading.stack_size(_STACK_BYTES)
    sockets: dict[int, Any] = {}
    server: Any = create_server(
        app,
        map=sockets,
        sockets=[listener],
        threads=settings.queue + _READ_THREADS,
        connection_limit=256,
        channel_timeout=IDLE_SECONDS,
        recv_bytes=2**18,
        max_request_body_size=MAX_BODY_BYTES + 1,
        max_request_header_size=2**15,
        # Ordinary requests and replies stay in memory, so that a full disk can be reported.
        inbuf_overflow=2**22,
        outbuf_overflow=2**26,
        outbuf_high_watermark=2**22,
        clear_untrusted_proxy_headers=False,  # The app reads them only if `proxies` is set.
        log_socket_errors=False,
        ident="uwgpu",
    )
    server.channel_class = _Channel
    stops: list[int] = []
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: stops.append(number))
    # An upload makes a thousand objects and no cycle, so frequent collections would find nothing.
    gc.freeze()
    gc.set_threshold(50_000)
    # The writer takes the GIL back after each statement, and waits this long each time.
    sys.setswitchinterval(0.0005)

    def poll(seconds: float) -> None:
        wasyncore.loop(seconds, use_poll=True, map=sockets, count=1)

    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    database = service_of(app).database.path
    print(f"Serving on http://{host}:{server.effective_port} with {database}", flush=True)
    while not stops:
        poll(0.2)

    wasyncore.dispatcher.close(server)  # The listener alone: workers still need the trigger.
    deadline = time.monotonic() + DRAIN_SECONDS
    while len(stops) < 2 and time.monotonic() < deadline:
        poll(0.05)
        channels = list(server.active_channels.values())
        if not any(channel.busy for channel in channels):
            break
    wasyncore.close_all(sockets)
    service_of(app).close()
