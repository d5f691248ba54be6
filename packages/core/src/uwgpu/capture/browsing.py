"""Runs a page in Chromium, with the recorder in it and in each of its workers and frames."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from ..errors import UsageError, UwgpuError
from ..hosts.browser import launcher
from ..hosts.browser.devtools import BrowserClosed, DevTools, opened_with_devtools
from ..hosts.browser.folder_server import serving_folder
from ..workload.formats import FORMATS
from .messages import parse_message
from .recording import Recording

MOST_STEPS = 10_000
"""A sequence ends before the submit that would take it past this many steps."""
START_SECONDS = 60
"""How long a page may take to its first dispatch."""
QUIET_SECONDS = 3
"""A page that dispatches nothing for this long has finished."""
DEFAULT_SECONDS = 20
"""A page that never finishes is recorded for this long after its first dispatch."""
_STOP_SECONDS = 120
"""How long a page's remaining work and snapshots may take."""

_RECORDER = Path(__file__).with_name("recorder")
_RECORDER_FILES = ("hooks", "objects", "snapshots", "sequence", "encoding", "queue")
_BINDING = "uwgpuPost"
_FOLLOW_CHILDREN = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
_BEFORE_SCRIPT = {"instrumentation": "beforeScriptExecution"}
_FORMATS_WITHOUT_COPIES = ("depth24plus", "depth24plus-stencil8", "depth32float-stencil8")
_PROBE = """(async () => ({
  isRecent: "toBase64" in Uint8Array.prototype,
  hasAdapter: Boolean(await navigator.gpu?.requestAdapter()),
}))()"""


def record(
    page: str,
    recording: Recording,
    limit: int,
    seconds: float | None = None,
    browser: str = "chromium",
    headed: bool = False,
) -> None:
    """Adds the work of the page at a URL or in a file to `recording`. Ctrl-C ends that early."""
    program = launcher.find_browser(browser)
    if launcher.is_firefox(program):
        raise UsageError("a capture needs chromium, chrome or edge; it can then run in Firefox")
    with ExitStack() as stack:
        url = stack.enter_context(_address_of(page))
        tab = _Tab(stack.enter_context(_browser_with_adapter(program, headed)), recording, limit)
        with suppress(BrowserClosed):
            with suppress(KeyboardInterrupt):
                tab.open(url)
                if seconds is not None or headed:
                    tab.follow_for(seconds or float("inf"))
                else:
                    tab.follow_until_finished()
            tab.tell_recorders("stop")


@contextmanager
def _address_of(page: str) -> Iterator[str]:
    if page.lower().startswith(("http://", "https://")):
        yield page
        return
    if "://" in page or not Path(page).is_file():
        raise UsageError(f"{page} is neither a file nor a URL that starts with http:// or https://")
    file = Path(page).absolute()
    with serving_folder(file.parent, file.name) as url:
        yield url


@contextmanager
def _browser_with_adapter(program: Path, headed: bool) -> Iterator[DevTools]:
    """A browser on the GPU if one answers, and otherwise in software."""
    for on_gpu in [True, False] if launcher.worth_forcing_gpu(program) else [False]:
        with opened_with_devtools(program, not headed, on_gpu) as devtools:
            found = _probe(devtools)
            if found.get("isRecent") is False:
                raise UsageError(f"a capture needs version 140 or newer of {program.name}")
            if found.get("hasAdapter"):
                yield devtools
                return
    raise UwgpuError(f"{program.name} offers no WebGPU adapter")


def _probe(devtools: DevTools) -> dict[str, bool]:
    """What a blank page finds. It is a file, as `about:blank` is not offered WebGPU."""
    target = devtools.call("Target.createTarget", url="about:blank")["targetId"]
    session = devtools.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
    try:
        devtools.call("Page.navigate", session, url=(_RECORDER / "blank.html").as_uri())
        answer = devtools.call(
            "Runtime.evaluate", session, expression=_PROBE, awaitPromise=True, returnByValue=True
        )
    except TimeoutError:
        return {}  # Under the flags that force a GPU, a page may never load.
    devtools.call("Target.closeTarget", targetId=target)
    return dict(answer["result"].get("value", {}))


def _recorder_script(limit: int) -> str:
    texel_bytes = {
        name: format.channels * format.dtype.itemsize
        for name, format in FORMATS.items()
        if name not in _FORMATS_WITHOUT_COPIES
    }
    config = json.dumps({"limit": limit, "steps": MOST_STEPS, "texelBytes": texel_bytes})
    body = "\n".join((_RECORDER / f"{name}.js").read_text("utf-8") for name in _RECORDER_FILES)
    return (
        f'((post, config) => {{ "use strict"; delete globalThis.{_BINDING};\n'
        f"if (!post || !globalThis.GPUDevice) return;\n{body}}})(globalThis.{_BINDING}, {config});"
    )


class _Tab:
    """The page, with everything that it starts."""

    def __init__(self, devtools: DevTools, recording: Recording, limit: int) -> None:
        self._devtools, self._recording = devtools, recording
        self._script = _recorder_script(limit)
        self._session = self._browser_context = ""
        self._targets: set[str] = set()
        self._recorders: set[tuple[str, int]] = set()
        """The session and the execution context of each recorder that has spoken."""
        self._last_dispatch = 0.0

    def open(self, url: str) -> None:
        devtools = self._devtools
        self._browser_context = devtools.new_online_context(urlsplit(url).scheme)
        devtools.on_event = self._handle
        # This catches the page, its pop-ups, and shared and service workers before they run.
        devtools.call("Target.setAutoAttach", **_FOLLOW_CHILDREN)
        devtools.call(
            "Target.createTarget", url="about:blank", browserContextId=self._browser_context
        )
        while not self._session:
            devtools.wait(0.05)
        try:
            # Its answer shows that the page has taken the commands which put the recorder in.
            devtools.call("Runtime.evaluate", self._session, expression="0")
            failure = devtools.call("Page.navigate", self._session, url=url).get("errorText")
        except TimeoutError:
            failure = "no answer"
        if failure:
            raise UsageError(f"cannot open {url}: {failure}")

    def follow_for(self, seconds: float) -> None:
        self._wait_until(time.monotonic() + seconds)

    def follow_until_finished(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self._recording.dispatches and time.monotonic() < deadline:
            self._devtools.wait(0.1)
        deadline = time.monotonic() + DEFAULT_SECONDS
        while self._recording.dispatches:
            seen = self._recording.dispatches
            self._wait_until(self._last_dispatch + QUIET_SECONDS - 1)
            if self._recording.dispatches == seen:
                # The page may only be waiting for the GPU, and go on once that is done.
                self.tell_recorders("settle")
                self.follow_for(1)
            if self._recording.dispatches == seen:
                return
            if time.monotonic() > deadline:
                self._recording.note_problem(
                    f"it was still at work after {DEFAULT_SECONDS} s; --seconds records more"
                )
                return

    def tell_recorders(self, method: str) -> None:
        """Calls a method of each recorder, and waits for it. One that has gone is passed over."""
        for session, context in list(self._recorders):
            try:
                self._devtools.call(
                    "Runtime.evaluate",
                    session,
                    _STOP_SECONDS,
                    expression=f'globalThis[Symbol.for("uwgpu")].{method}()',
                    contextId=context,
                    awaitPromise=True,
                )
            except (TimeoutError, LookupError):
                self._recorders.discard((session, context))

    def _wait_until(self, deadline: float) -> None:
        while (left := deadline - time.monotonic()) > 0:
            self._devtools.wait(min(left, 0.1))

    def _handle(self, method: str, params: dict[str, Any], session: str) -> None:
        if method == "Runtime.bindingCalled":
            self._take((session, params["executionContextId"]), params["payload"])
        elif method == "Target.attachedToTarget":
            self._instrument(params["sessionId"], params["targetInfo"])
        elif method == "Debugger.paused":
            self._devtools.send("Runtime.evaluate", session, expression=self._script)
            self._devtools.send("Debugger.disable", session)  # This also lets it go on.
        elif method == "Runtime.exceptionThrown":
            details = params["exceptionDetails"]
            text = details.get("exception", {}).get("description") or details["text"]
            self._recording.note_problem(f"it threw {text}")
        elif method == "Log.entryAdded" and params["entry"]["source"] == "network":
            path = urlsplit(params["entry"].get("url", "")).path
            if path != "/favicon.ico":
                self._recording.note_problem(f"{path}: {params['entry']['text']}")
        elif method == "Inspector.targetCrashed" and session == self._session:
            self._recording.note_problem("its tab crashed")
            raise BrowserClosed("the page's tab crashed")
        elif method == "Target.detachedFromTarget" and params["sessionId"] == self._session:
            raise BrowserClosed("the page was closed")

    def _take(self, recorder: tuple[str, int], payload: str) -> None:
        self._recorders.add(recorder)
        before = self._recording.dispatches
        try:
            self._recording.add(recorder, parse_message(payload))
        except (ValidationError, KeyError):
            self._recording.note_problem("a call had arguments that could not be recorded")
        if self._recording.dispatches > before:
            self._last_dispatch = time.monotonic()

    def _instrument(self, session: str, target: dict[str, Any]) -> None:
        """Sends without waiting, as a worker that is held at its start may answer only later."""
        send = self._devtools.send
        is_ours = target.get("browserContextId") == self._browser_context
        is_new = target["targetId"] not in self._targets
        if is_ours and is_new and target["type"] != "browser_ui":
            self._targets.add(target["targetId"])
            send("Runtime.enable", session)
            send("Log.enable", session)
            send("Runtime.addBinding", session, name=_BINDING)
            if target["type"] in ("page", "iframe"):
                self._session = self._session or session
                send("Page.enable", session)
                send("Page.addScriptToEvaluateOnNewDocument", session, source=self._script)
            else:
                # A worker gets its WebGPU classes only just before its script runs.
                send("Debugger.enable", session)
                send("Debugger.setInstrumentationBreakpoint", session, **_BEFORE_SCRIPT)
            send("Target.setAutoAttach", session, **_FOLLOW_CHILDREN)
        send("Runtime.runIfWaitingForDebugger", session)
