"""The small web server behind the pages that measure."""

import socketserver
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

if TYPE_CHECKING:
    import ssl


class Response(NamedTuple):
    status: str = "200 OK"
    body: str = ""
    type: str = "text/plain"
    headers: Sequence[tuple[str, str]] = ()


NOT_FOUND = Response("404 Not Found")


def as_application(answer: Callable[[WSGIEnvironment], Response]) -> WSGIApplication:
    def application(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        status, body, type, headers = answer(environ)
        usual = [("Content-Type", f"{type}; charset=utf-8"), ("Cache-Control", "no-store")]
        start_response(status, [*usual, *headers])
        return [body.encode()]

    return application


@contextmanager
def on_loopback(application: WSGIApplication) -> Iterator[str]:
    """Serves on a free port of 127.0.0.1, and yields the origin."""
    with listening(application, "127.0.0.1", 0) as port:
        yield f"http://127.0.0.1:{port}"


@contextmanager
def listening(
    application: WSGIApplication, address: str, port: int, tls: "ssl.SSLContext | None" = None
) -> Iterator[int]:
    """Serves on a port, or for 0 on a free one, and yields it. Afterwards it is closed."""
    with _Server((address, port), _QuietHandler) as server:
        if tls:
            # Each handshake is left to its own thread, so that a silent client holds up no other.
            server.socket = tls.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        server.set_app(application)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 32
    allow_reuse_address = sys.platform != "win32"  # There it would share a port that is in use.

    def server_bind(self) -> None:
        # The inherited method looks the host's name up, which can take seconds.
        socketserver.TCPServer.server_bind(self)
        self.server_name, self.server_port = self.socket.getsockname()
        self.setup_environ()

    def handle_error(self, *_: object) -> None:
        """A browser drops connections as it ends, and when it first sees our certificate."""


class _Discarded:
    """Takes the tracebacks that wsgiref prints for a connection that breaks in mid-answer."""

    def write(self, _: str) -> None:
        pass

    def flush(self) -> None:
        pass


class _QuietHandler(WSGIRequestHandler):
    timeout = 120
    """Frees the thread of a connection that has gone silent."""

    def log_message(self, *_: object) -> None:
        pass

    def get_stderr(self) -> _Discarded:  # type: ignore[override]
        return _Discarded()
