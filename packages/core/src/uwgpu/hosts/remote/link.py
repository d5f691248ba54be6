"""A link for other devices, and the host on each device that opens it."""

import io
import queue
import secrets
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from functools import partial

import segno

from ...catalog.selection import Point
from ...errors import UsageError, UwgpuError
from ...measurement.events import Event
from ...options import Options
from ..browser.mailbox import Mailbox
from ..browser.server import listening, on_loopback
from ..protocol import Host, Message, OnPrint, WorkerFailed, WorkerLost
from ..supervisor import Luggage, Supervisor
from ..web_build import build
from ..web_build.assets import Assets
from ..web_build.payload import Payload
from .network import Endpoint, self_signed
from .site import Device, Job, Site

LINK_SECONDS = 600.0
"""How long a link admits new devices."""
RECONNECT_SECONDS = 1800.0
"""How long a device may be out of reach before it is given up."""
MOST_DEVICES = 100
_SILENT_SECONDS = 5
"""A page asks for its jobs every second, so after this long it is out of reach."""
_FAREWELL_SECONDS = 3
_WHITE_ON_BLACK = "\x1b[97;40m{}\x1b[0m"
"""A QR code needs these colours, whatever the terminal's own are."""


class LinkExpired(UwgpuError):
    """No further device has joined in time."""


class Link:
    """Admits some devices. Nothing listens until the first plan, or after `close`."""

    def __init__(self, command: str, devices: int = 1, listen: str | None = None) -> None:
        if not 1 <= devices <= MOST_DEVICES:
            raise UsageError(f"--devices takes a number from 1 to {MOST_DEVICES}")
        self._command, self._endpoint = command, Endpoint.parse(listen)
        self.seats = [Seat(self, index) for index in range(devices)]
        """One for each device, in the order in which they join."""
        self._site: Site | None = None
        self._servers = ExitStack()

    def wait_for(self, index: int, points: Sequence[Point], on_print: OnPrint) -> Device:
        """The device with this place in the order. The first call shows the link."""
        site = self._site = self._site or self._open(points, on_print)
        if len(self.seats) > 1:
            on_print(f"Device {index + 1} of {len(self.seats)}:")
        while len(site.devices) <= index:
            if site.has_expired:
                raise LinkExpired(
                    f"the link has expired, with {index} of {len(self.seats)} devices. If one "
                    "could not reach it, check the firewall, or choose the address with --listen"
                )
            time.sleep(0.1)
        return site.devices[index]

    def close(self) -> None:
        """Lets the pages learn that it is over, and closes the ports."""
        deadline = time.monotonic() + _FAREWELL_SECONDS
        with self._servers:
            devices = list(self._site.devices) if self._site else []
            for device in devices:
                device.finished = True
            for device in devices:
                device.knows_it_finished.wait(max(deadline - time.monotonic(), 0))

    def _open(self, points: Sequence[Point], on_print: OnPrint) -> Site:
        benchmarks = {point.benchmark.name: point.benchmark.summary for point in points}
        site = Site(len(self.seats), LINK_SECONDS, self._command, benchmarks)
        address, port = self._endpoint
        tls, fingerprint = self_signed(address)
        try:
            port = self._servers.enter_context(listening(site, str(address), port, tls))
        except OSError as error:
            raise UsageError(f"cannot listen on {address}:{port}: {error.strerror}") from None
        local = self._servers.enter_context(on_loopback(site))
        local_port = local.rpartition(":")[2]
        url = f"https://{address}:{port}{site.path}"
        count = "the device" if len(self.seats) == 1 else f"{len(self.seats)} devices"
        for line in (
            *_qr_code(url),
            f"Open this link on {count} within {LINK_SECONDS / 60:.0f} minutes: {url}",
            "The browser will warn of the certificate. Go on if its SHA-256 fingerprint is",
            f"  {fingerprint}",
            f"Or, after `adb reverse tcp:{local_port} tcp:{local_port}` or through an SSH tunnel, "
            f"with no warning: {local}{site.path}",
        ):
            on_print(line)
        return site


def _qr_code(url: str) -> list[str]:
    drawn = io.StringIO()
    segno.make_qr(url, error="l").terminal(drawn, border=2, compact=True)
    return [_WHITE_ON_BLACK.format(line) for line in drawn.getvalue().splitlines()]


class Seat:
    """The place of one device on a link, which can be handed out before the device is there."""

    def __init__(self, link: Link, index: int) -> None:
        self._link, self._index = link, index
        self._device: Device | None = None

    def open_host(
        self, payload: Payload, luggage: Luggage, timeout: float, on_print: OnPrint
    ) -> Host:
        assets = Assets(payload, build.libraries(on_print))
        assets.add_pages(None)
        start = partial(self._start_worker, assets, on_print)
        return _RemoteHost(self, Supervisor(start, luggage, timeout, on_print), on_print)

    def wait(self, points: Sequence[Point], on_print: OnPrint) -> None:
        self._device = self._device or self._link.wait_for(self._index, points, on_print)

    def release(self) -> None:
        """Tells the device that its run is over."""
        if self._device:
            self._device.finished = True

    def _start_worker(self, assets: Assets, on_print: OnPrint) -> "_RemoteWorker":
        assert self._device
        return _RemoteWorker(self._device, assets, on_print)


class _RemoteHost:
    """Waits for its device once it knows what the page is to say will run."""

    def __init__(self, seat: Seat, supervisor: Supervisor, on_print: OnPrint) -> None:
        self._seat, self._supervisor, self._on_print = seat, supervisor, on_print

    def measure(self, points: Sequence[Point], options: Options) -> Generator[Event, None, None]:
        self._seat.wait(points, self._on_print)
        yield from self._supervisor.measure(points, options)

    def close(self) -> None:
        self._supervisor.close()


class _RemoteWorker:
    """A worker in a device's page. It goes on while the page is out of reach."""

    name = "the device"

    def __init__(self, device: Device, assets: Assets, on_print: OnPrint) -> None:
        self._device, self._on_print = device, on_print
        self._mailbox, self._job_name = Mailbox(on_print), secrets.token_urlsafe()
        self._was_paused = False
        device.jobs[self._job_name] = Job(self._mailbox, assets)

    @property
    def paused(self) -> bool:
        return self._mailbox.hidden or self._silence > _SILENT_SECONDS

    @property
    def _silence(self) -> float:
        return time.monotonic() - self._device.last_contact

    def send(self, plan: str) -> None:
        self._mailbox.send(plan)

    def receive(self, seconds: float) -> Message | None:
        if self.paused and not self._was_paused:
            self._on_print("The device is locked or out of reach. The run goes on when it is back.")
        self._was_paused = self.paused
        try:
            return self._mailbox.messages.get(timeout=seconds)
        except queue.Empty:
            if self._mailbox.closed:
                raise WorkerLost("the device's page was loaded anew") from None
            if self._silence > RECONNECT_SECONDS:
                minutes = RECONNECT_SECONDS / 60
                raise WorkerFailed(
                    f"the device was out of reach for {minutes:.0f} minutes"
                ) from None
            return None

    def close(self) -> None:
        self._mailbox.close()
        del self._device.jobs[self._job_name]
