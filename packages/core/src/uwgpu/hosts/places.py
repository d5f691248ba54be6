"""Where a user wants points measured, and the host that does it there."""

import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol

from ..errors import UsageError
from ..options import Options
from .definitions import Definitions
from .process import ProcessWorker
from .protocol import Host, OnPrint, Worker
from .supervisor import Luggage, Supervisor
from .worker import launch

if TYPE_CHECKING:
    from .web_build.payload import Payload

_TIMEOUT = 60
_PYODIDE_TIMEOUT = 120
"""A check's NumPy is slower in WebAssembly."""


class RemoteSeat(Protocol):
    """A browser on another device, which may be yet to open the link of `remote.link`."""

    def open_host(
        self, payload: "Payload", luggage: Luggage, timeout: float, on_print: OnPrint
    ) -> Host: ...


@dataclass(frozen=True)
class Place:
    """The choice of a host. With no choice made, it is wgpu in the caller's process."""

    browser: str | None = None
    """A browser's name, or the path of its program."""
    headed: bool = False
    """Whether the browser shows its window."""
    dawn: bool = False
    isolated: bool = False
    """Whether wgpu runs in a worker process. A browser and Dawn always have their own."""
    timeout: float | None = None
    """Seconds without progress that mean a hang."""
    remote: RemoteSeat | None = None

    def __post_init__(self) -> None:
        if [self.browser is not None, self.dawn, self.remote is not None].count(True) > 1:
            raise UsageError("choose one of --browser, --dawn and --remote")
        if self.headed and self.browser is None:
            raise UsageError("--headed needs --browser")
        if self.timeout is not None and not self.timeout >= 1:
            raise UsageError("--timeout must be 1 s or more")
        if self.timeout is not None and self.is_in_process:
            raise UsageError("a timeout needs a process that can be ended: add isolated=True")

    @property
    def is_on_wgpu(self) -> bool:
        return not (self.is_in_browser or self.dawn)

    @property
    def is_in_browser(self) -> bool:
        return self.browser is not None or self.remote is not None

    @property
    def is_in_process(self) -> bool:
        return self.is_on_wgpu and not self.isolated

    def check(self, options: Options) -> None:
        """Refuses at once what this place cannot do."""
        if options.unchecked and self.is_in_browser:
            raise UsageError("a browser always checks bounds: --unchecked needs wgpu or --dawn")


def print_to_stderr(line: str) -> None:
    print(line, file=sys.stderr)


def open_host(
    place: Place,
    definitions: Definitions,
    on_print: OnPrint = print_to_stderr,
    started: "subprocess.Popen[bytes] | None" = None,
) -> Host:
    """A host for the installed benchmarks and for those of `definitions`. Close it afterwards.

    `started` is a process from `launch.start` that was started ahead, for wgpu's first worker.
    """
    # Each host is imported when it is chosen: wgpu alone takes 0.3 s.
    if place.is_in_process:
        from .in_process import InProcess

        return InProcess()
    if place.is_on_wgpu:
        return _on_wgpu(place, definitions, on_print, started)
    return _under_pyodide(place, definitions, on_print)


def _on_wgpu(
    place: Place,
    definitions: Definitions,
    on_print: OnPrint,
    started: "subprocess.Popen[bytes] | None",
) -> Host:
    luggage = Luggage([str(file) for file in definitions.files])
    if definitions.objects:
        from .packing import pack_for_python

        luggage = pack_for_python(definitions)
    unused = [started] if started else []

    def start() -> Worker:
        if unused:
            process = unused.pop()
        else:
            process = launch.start(definitions.folder, definitions.import_first)
        return ProcessWorker(process, "the worker process", on_print)

    return Supervisor(start, luggage, place.timeout or _TIMEOUT, on_print)


def _under_pyodide(place: Place, definitions: Definitions, on_print: OnPrint) -> Host:
    from .packing import pack_for_pyodide
    from .web_build.payload import Payload

    payload, luggage = Payload.of(), pack_for_pyodide(definitions)
    if definitions.objects:
        payload = payload.with_package("cloudpickle")
    timeout = place.timeout or _PYODIDE_TIMEOUT
    if place.remote:
        return place.remote.open_host(payload, luggage, timeout, on_print)
    if place.browser is None:
        from .dawn.worker import start_dawn

        return Supervisor(partial(start_dawn, payload, on_print), luggage, timeout, on_print)

    from .browser import launcher, loopback

    program = launcher.find_browser(place.browser)
    start = partial(loopback.BrowserWorker, program, payload, on_print, headless=not place.headed)
    in_software = partial(start, on_gpu=False)
    if not launcher.worth_forcing_gpu(program):
        return Supervisor(in_software, luggage, timeout, on_print)
    return Supervisor(partial(start, on_gpu=True), luggage, timeout, on_print, in_software)
