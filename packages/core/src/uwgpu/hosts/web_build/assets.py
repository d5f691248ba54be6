"""Serves the web build from memory, under addresses that change with its content."""

import gzip
import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from . import bytecode, libraries
from .payload import Payload

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    # Together these isolate the page, which earns it a finer clock: 5 to 20 µs, not up to 1 ms.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
"""On every response."""

_CLIENT = Path(__file__).with_name("client")
# `mimetypes` asks the Windows registry, where scripts are often plain text.
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".wasm": "application/wasm",
    ".woff2": "font/woff2",
}
# An Accept-Encoding header that names gzip, and does not refuse it with a quality of 0.
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))")


def _read_folder(folder: Path) -> dict[str, bytes]:
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def _read_build(built: Path) -> dict[str, dict[str, bytes]]:
    """The compressed libraries, by their group and their name."""
    groups: dict[str, dict[str, bytes]] = {}
    for file in libraries.FILES:
        group, name = file.split("/")
        groups.setdefault(group, {})[name] = (built / f"{file}.gz").read_bytes()
    return groups


class Assets:
    """Folders of files. Each has a hash in its address, so its files can import each other."""

    def __init__(self, payload: Payload, built: Path | None, problem: str | None = None) -> None:
        self.problem = problem
        """Why benchmarks cannot run in a browser, nor charts be drawn."""
        self._payload = payload
        self._gzipped: dict[str, bytes] = {}
        self._pages: dict[str, str] = {}
        self._compiled = bytecode.read(built) if built else {}
        groups = _read_build(built) if built else {}
        self._libraries = {group: self._add(group, files) for group, files in groups.items()}

    def add_pages(
        self,
        folder: Path | None,
        calls: Sequence[str] = (),
        extra: Mapping[str, bytes] | None = None,
    ) -> None:
        """Adds the static files of pages, whose scripts can import `./uwgpu/client.js`.

        `calls` names further modules for the worker, and `extra` holds generated files.
        """
        payload = self._payload.with_modules(calls)
        config = {
            "libraries": {group: f"../../{name}/" for group, name in self._libraries.items()},
            "abi": libraries.TARGET["abi"],
            "start": payload.start_arguments,
        }
        files = {
            **(_read_folder(folder) if folder else {}),
            **(extra or {}),
            **{f"uwgpu/{name}": data for name, data in _read_folder(_CLIENT).items()},
            "uwgpu/config.js": f"export default {json.dumps(config)};\n".encode(),
            "uwgpu/python.zip": bytecode.archive_with(payload.contents, self._compiled),
        }
        hashed = self._add("pages", {n: gzip.compress(d, 6, mtime=0) for n, d in files.items()})
        self._pages |= {name: f"/assets/{hashed}/{name}" for name in files}

    def url(self, name: str) -> str:
        """The address of a file that `add_pages` added."""
        return self._pages[name]

    def has(self, path: str) -> bool:
        return path in self._gzipped

    def _add(self, group: str, gzipped: Mapping[str, bytes]) -> str:
        digest = hashlib.sha256()
        for name in sorted(gzipped):
            digest.update(name.encode())
            digest.update(gzipped[name])
        hashed = f"{group}-{digest.hexdigest()[:20]}"
        self._gzipped |= {f"/assets/{hashed}/{name}": data for name, data in gzipped.items()}
        return hashed

    def middleware(self, application: WSGIApplication) -> WSGIApplication:
        """Answers for the assets, leaves the rest to `application`, and adds `HEADERS` to all."""

        def wrapped(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None, /) -> Any:
                return start_response(status, [*headers, *HEADERS.items()], exc_info)

            reads = environ["REQUEST_METHOD"] in ("GET", "HEAD")
            is_asset = reads and environ.get("PATH_INFO") in self._gzipped
            return (self._serve if is_asset else application)(environ, start)

        return wrapped

    def _serve(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        path = environ["PATH_INFO"]
        body = self._gzipped[path]
        headers = {
            "Content-Type": _TYPES.get(PurePosixPath(path).suffix, "application/octet-stream"),
            "Cache-Control": "public, max-age=31536000, immutable",
            "Vary": "Accept-Encoding",
        }
        if _GZIP.search(environ.get("HTTP_ACCEPT_ENCODING", "")):
            headers["Content-Encoding"] = "gzip"
        else:
            body = gzip.decompress(body)
        start_response("200 OK", [*headers.items(), ("Content-Length", str(len(body)))])
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [body]
