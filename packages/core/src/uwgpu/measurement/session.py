"""A device that stays open for batch after batch of points, and is replaced when it is lost."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from ..backends.protocol import Backend, OpenBackend
from ..catalog.selection import Point
from ..errors import DeviceLost, NoAdapter, OutOfMemory
from ..options import Options
from .clock import Clock
from .device import MeasuringDevice
from .events import Event, Opened
from .job import Job
from .scheduler import Scheduler
from .stopping import Thermostat


class Session:
    """Measures lists of points, one list at a time, keeping pipelines and buffers between them.

    The device opens with the first list. Call `close` after the last.
    """

    def __init__(
        self, open_backend: OpenBackend, options: Options | None = None, clock: Clock | None = None
    ) -> None:
        self._open_backend = open_backend
        self._options, self._clock = options or Options(), clock or Clock()
        self._opened: tuple[Backend, Scheduler] | None = None
        self._thermostat: Thermostat | None = None
        self._budget: int | None = None
        self._sent_shaders: set[str] = set()

    async def measure(self, points: Sequence[Point]) -> AsyncGenerator[Event, None]:
        """Yields `Opened` first, and in the end one `Finished` for each point.

        Raises `NoAdapter` or `UsageError` if no device opens at first.
        """
        jobs = [Job(index, point, self._options) for index, point in enumerate(points)]
        self._sent_shaders.clear()
        backend, scheduler = self._opened or await self._open()
        while True:
            try:
                yield Opened(platform=backend.platform, other_adapters=list(backend.other_adapters))
                async for event in scheduler.run(jobs):
                    yield event
                return
            except OutOfMemory:
                assert self._budget
                self._budget = max(self._budget // 2, 1)
                for job in jobs:
                    job.values = None
            except DeviceLost:
                pass
            finally:
                for job in jobs:
                    job.unload()
            self.close()
            jobs = [job for job in jobs if job.result is None]
            if not jobs:
                return
            try:
                backend, scheduler = await self._open()
            except NoAdapter as error:
                message = f"the device was lost, and no new one opened: {error}"
                for job in jobs:
                    job.fail("error", "device-lost", message)
                    yield scheduler.finish(job)
                return

    def close(self) -> None:
        """Frees the device. A further `measure` would open a new one."""
        if self._opened:
            backend, _ = self._opened
            self._opened = None
            backend.close()

    async def _open(self) -> tuple[Backend, Scheduler]:
        options = self._options
        backend = await self._open_backend(options)
        self._budget = self._budget or options.memory_budget(backend.platform)
        software = backend.platform.adapter_type == "software"
        self._thermostat = self._thermostat or Thermostat(options, software)
        device = MeasuringDevice(backend, options, self._clock, self._budget)
        self._opened = backend, Scheduler(device, self._thermostat, self._sent_shaders)
        return self._opened


async def measure(
    points: Sequence[Point],
    open_backend: OpenBackend,
    options: Options | None = None,
    clock: Clock | None = None,
) -> AsyncGenerator[Event, None]:
    """The events of one list of points, on a device of its own. Closing the stream frees it."""
    session = Session(open_backend, options, clock)
    try:
        async with aclosing(session.measure(points)) as events:
            async for event in events:
                yield event
    finally:
        session.close()
