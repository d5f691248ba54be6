"""A worker that is a page in an installed browser, served from the loopback address."""

import queue
import time
from contextlib import ExitStack
from pathlib import Path

from ..protocol import Message, OnPrint, WorkerFailed
from ..web_build import build
from ..web_build.assets import Assets
from ..web_build.payload import Payload
from .channel import Channel
from .launcher import launched

LOAD_SECONDS = 120.0
"""How long a browser may take to load the page."""
PULSE_SECONDS = 30.0
"""How long the page may miss its pulse, or take to load under the flags that force a GPU."""


class BrowserWorker:
    """A browser on the harness's page. Closing it ends the browser and frees the port."""

    def __init__(
        self, program: Path, payload: Payload, on_print: OnPrint, headless: bool, on_gpu: bool
    ) -> None:
        self.name = program.name
        self._channel = Channel(Assets(payload, build.libraries(on_print)), on_print)
        with ExitStack() as stack:
            url = stack.enter_context(self._channel.serving())
            self._browser = stack.enter_context(launched(program, url, headless, on_gpu))
            self._cleanup = stack.pop_all()
        self._launched_at = time.monotonic()
        self._load_seconds = PULSE_SECONDS if on_gpu else LOAD_SECONDS

    @property
    def paused(self) -> bool:
        return self._channel.mailbox.hidden

    def send(self, plan: str) -> None:
        self._channel.mailbox.send(plan)

    def receive(self, seconds: float) -> Message | None:
        try:
            return self._channel.mailbox.messages.get(timeout=seconds)
        except queue.Empty:
            if problem := self._problem():
                raise WorkerFailed(f"{self.name} {problem}") from None
            return None

    def close(self) -> None:
        self._cleanup.close()

    def _problem(self) -> str | None:
        now, last_post = time.monotonic(), self._channel.mailbox.last_post
        if (status := self._browser.process.poll()) is not None:
            return f"ended with status {status}\n{self._browser.last_words()}".strip()
        if last_post is None and now - self._launched_at > self._load_seconds:
            return f"did not load the page in {self._load_seconds:.0f} s"
        if last_post is not None and not self.paused and now - last_post > PULSE_SECONDS:
            return "lost the page: its tab has crashed"
        return None
