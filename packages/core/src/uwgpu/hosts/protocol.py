"""What a host offers its caller, and what a worker offers the host that supervises it."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, Protocol, TypeAlias

from ..catalog.selection import Point
from ..errors import UwgpuError
from ..measurement.events import Event
from ..options import Options

OnPrint: TypeAlias = Callable[[str], None]
"""Gets each line that a benchmark prints, and news of the host itself. Any thread may call it."""

Message: TypeAlias = dict[str, Any]
"""A part of a worker's answer to a plan.

Any number of `{"event": JSON text}` come first. Then comes `{"done": true}`, or else
`{"error": {"name": the exception's class, "message": its text}}`.
"""


class Host(Protocol):
    """Where points are measured. It stays open, so that its caller can ask for batch after batch.

    The device and its compiled pipelines are kept for as long as the options stay the same.
    """

    def measure(self, points: Sequence[Point], options: Options) -> Generator[Event, None, None]:
        """Yields `Opened` first, and in the end one `Finished` for each point.

        Raises a `UwgpuError` if no device opens. A caller that stops early closes the generator.
        """

    def close(self) -> None:
        """Frees the device, and ends whatever the host has started."""


class WorkerFailed(UwgpuError):
    """A worker died or hung. What it had finished before is sound."""

    reason = "crash"


class WorkerLost(WorkerFailed):
    """A worker has gone, perhaps through no fault of its work: a phone may drop a locked page."""


class Worker(Protocol):
    """A process or a page that measures plans, one after another. It only carries messages."""

    name: str
    """The subject of a sentence about it, such as `the worker process` or `chromium`."""

    @property
    def paused(self) -> bool:
        """Whether it is silent on purpose, as a hidden tab is."""

    def send(self, plan: str) -> None:
        """Hands over a `Plan` as JSON."""

    def receive(self, seconds: float) -> Message | None:
        """The next message, if one comes in this time. Raises `WorkerFailed` once it has died."""

    def close(self) -> None:
        """Ends it at once, whatever it is doing."""
