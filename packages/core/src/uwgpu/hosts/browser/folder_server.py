"""Serves a user's page and the folder around it, as modules and workers do not load from files."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit


@contextmanager
def serving_folder(folder: Path, page: str) -> Iterator[str]:
    """Yields the address of a file in a folder.

    Its host name is a secret below `localhost`, which browsers take for this machine. Whoever
    else finds the port gets nothing.
    """
    host = f"{secrets.token_hex(16)}.localhost"
    with _Server(("127.0.0.1", 0), partial(_Handler, host, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{host}:{server.server_port}/{quote(page)}"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    request_queue_size = 32

    def handle_error(self, *_: object) -> None:
        """A browser that is being ended drops its connections."""


class _Handler(SimpleHTTPRequestHandler):
    # `mimetypes` asks the Windows registry, where scripts are often plain text.
    extensions_map = {
        ".html": "text/html; charset=utf-8",
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }

    def __init__(self, host: str, *args: Any, **kwargs: Any) -> None:
        self._host = host
        super().__init__(*args, **kwargs)

    def send_head(self) -> Any:
        host = self.headers.get("Host", "").partition(":")[0]
        parts = unquote(urlsplit(self.path).path).split("/")
        # pnpm and Vite keep packages in hidden folders of node_modules.
        outside_packages = (
            parts[: parts.index("node_modules")] if "node_modules" in parts else parts
        )
        is_hidden = ".." in parts or any(part.startswith(".") for part in outside_packages)
        if is_hidden or not secrets.compare_digest(host.encode(), self._host.encode()):
            self.send_error(404)
            return None
        return super().send_head()

    def log_message(self, *_: object, **__: object) -> None:
        pass
