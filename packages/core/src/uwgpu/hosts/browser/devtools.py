"""Chromium's DevTools protocol, over pipes. A port would let any user of the machine drive it."""

import itertools
import json
import os
import queue
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...errors import UwgpuError
from .launcher import DevToolsPipes, RunningBrowser, launched

_ANSWER_SECONDS = 60
_BACKLOG = 16
"""Messages that may wait to be handled. One can hold several megabytes."""


class BrowserClosed(UwgpuError):
    """The browser or its page has ended."""


class DevTools:
    """A connection to a browser. Events go to `on_event` during `call` and `wait`."""

    def __init__(self, browser: RunningBrowser, commands: int, replies: int) -> None:
        self.on_event: Callable[[str, dict[str, Any], str], None] = lambda *_: None
        """Gets an event's method, its parameters and its session."""
        self._browser = browser
        self._commands = os.fdopen(commands, "wb")
        self._ids = itertools.count(1)
        self._detached: set[str] = set()
        self._incoming: queue.Queue[bytes | None] = queue.Queue(_BACKLOG)
        threading.Thread(target=self._read, args=(replies,), daemon=True).start()

    def send(self, method: str, session: str | None = None, /, **params: object) -> int:
        id = next(self._ids)
        command = {"id": id, "method": method, "params": params}
        if session:
            command["sessionId"] = session
        with suppress(OSError):  # The reader finds that the browser has ended.
            self._commands.write(json.dumps(command).encode() + b"\0")
            self._commands.flush()
        return id

    def call(
        self,
        method: str,
        session: str | None = None,
        seconds: float = _ANSWER_SECONDS,
        /,
        **params: object,
    ) -> dict[str, Any]:
        """A command's result. Raises `TimeoutError`, or `LookupError` if its target has gone."""
        id, deadline = self.send(method, session, **params), time.monotonic() + seconds
        while time.monotonic() < deadline:
            if session in self._detached:
                raise LookupError(f"the target of {method} has gone")
            reply = self.wait(0.1)
            if reply.get("id") == id:
                if "error" in reply:
                    raise LookupError(f"{method} failed: {reply['error']['message']}")
                return dict(reply["result"])
        raise TimeoutError(f"the browser did not answer {method}")

    def wait(self, seconds: float) -> dict[str, Any]:
        """Handles the next message, if one comes in this time, and returns it."""
        try:
            text = self._incoming.get(timeout=seconds)
        except queue.Empty:
            return {}
        if text is None:
            self._incoming.put(None)
            raise BrowserClosed(f"the browser ended\n{self._browser.last_words()}".strip())
        message: dict[str, Any] = json.loads(text)
        if message.get("method") == "Target.detachedFromTarget":
            self._detached.add(message["params"]["sessionId"])
        if "method" in message:
            self.on_event(
                message["method"], message.get("params", {}), message.get("sessionId", "")
            )
        return message

    def new_online_context(self, scheme: str) -> str:
        """A context whose pages reach the network, which the browser's own services do not."""
        proxies = urllib.request.getproxies()
        created = self.call(
            "Target.createBrowserContext",
            proxyServer=proxies[scheme].rstrip("/") if scheme in proxies else "direct://",
            proxyBypassList=proxies.get("no", ""),
        )
        return str(created["browserContextId"])

    def close(self) -> None:
        with suppress(OSError):
            self._commands.close()

    def _read(self, replies: int) -> None:
        unfinished: list[bytes] = []
        while chunk := os.read(replies, 2**20):
            *ends, rest = chunk.split(b"\0")
            for end in ends:
                self._incoming.put(b"".join([*unfinished, end]))
                unfinished = []
            unfinished.append(rest)
        os.close(replies)
        self._incoming.put(None)


@contextmanager
def opened_with_devtools(program: Path, headless: bool, on_gpu: bool) -> Iterator[DevTools]:
    """A browser without a page. Afterwards its processes and its files are gone."""
    (its_input, commands), (replies, its_output) = os.pipe(), os.pipe()
    with launched(program, DevToolsPipes(its_input, its_output), headless, on_gpu) as browser:
        os.close(its_input)
        os.close(its_output)
        devtools = DevTools(browser, commands, replies)
        try:
            yield devtools
        except TimeoutError as error:
            raise UwgpuError(str(error)) from None
        finally:
            devtools.close()
