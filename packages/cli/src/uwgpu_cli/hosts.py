"""The two places where a plan is measured: a worker process, and a browser."""

import json
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial

from uwgpu import NoAdapter, UsageError, UwgpuError
from uwgpu.catalog.plan import Plan
from uwgpu.measurement.events import Cooldown, Event, Working, parse_event

from .process import WorkerFailed, WorkerProcess

Host = Callable[[Plan], Generator[Event, None, None]]
"""Raises a `UwgpuError` if it cannot go on. Closing the generator cleans up."""

_REFUSALS = {b"UsageError": UsageError, b"NoAdapter": NoAdapter}
_START_SECONDS = 60
_ITERATIONS_A_STEP = 20
"""More iterations than any one step of measurement runs, when each is a long one."""


@dataclass
class Native:
    """A new worker process for each plan. `spare` is one that has been started ahead."""

    timeout: float
    on_print: Callable[[str], None]
    spare: WorkerProcess | None = None

    def __call__(self, plan: Plan) -> Generator[Event, None, None]:
        worker, self.spare = self.spare or WorkerProcess(), None
        options, patience = plan.options, max(self.timeout, _START_SECONDS)
        with worker:
            worker.ask(plan.model_dump_json(), self.on_print)
            while True:
                try:
                    line = worker.answer(patience)
                except WorkerFailed as error:
                    raise UwgpuError(str(error)) from None
                word, _, message = line.partition(b" ")
                if word in _REFUSALS:
                    raise _REFUSALS[word](json.loads(message))
                if not line.startswith(b'{"kind":'):  # Printed while Python was still starting.
                    self.on_print(line.decode(errors="replace").rstrip())
                    continue
                event = parse_event(line)
                # The timeout comes on top of what the work in hand is known to take.
                if isinstance(event, Working):
                    iteration = max(event.iteration_seconds, options.watchdog or 0)
                    idle = (options.idle_ms or 0) / 1000
                    patience = self.timeout + _ITERATIONS_A_STEP * iteration + idle
                elif isinstance(event, Cooldown):
                    patience += event.seconds
                yield event


def in_browser(name: str, show: bool, on_progress: Callable[[str], None]) -> Host:
    from uwgpu.hosts.browser import loopback

    return partial(loopback.events, browser=name, headless=not show, progress=on_progress)
