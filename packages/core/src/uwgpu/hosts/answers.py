"""Reads a worker's answer to a plan: its events, its error, or a silence that means a hang."""

from collections.abc import Iterator

from ..errors import NoAdapter, UsageError
from ..measurement.events import Cooldown, Event, Working, parse_event
from ..options import Options
from .protocol import Message, Worker, WorkerFailed

_REFUSALS = {"UsageError": UsageError, "NoAdapter": NoAdapter}
"""The errors with which a sound worker declines a plan. Any other means that it has failed."""
_START_SECONDS = 120
"""The least time that a worker gets to start and to open a device, whatever the timeout."""
_ITERATIONS_A_STEP = 20
"""More iterations than any one step of measurement runs, when each is a long one."""
_TICK_SECONDS = 0.1


def read_answer(worker: Worker, options: Options, timeout: float) -> Iterator[Event]:
    """The events of the plan that was sent last.

    `timeout` is the silence, in seconds, that is borne beyond what the work is known to take.
    """
    allowed = max(timeout, _START_SECONDS)
    while True:
        match _next_message(worker, allowed):
            case {"event": text}:
                event = parse_event(text)
                if isinstance(event, Working):
                    allowed = timeout + _known_seconds(event, options)
                elif isinstance(event, Cooldown):
                    allowed += event.seconds
                yield event
            case {"error": {"name": name, "message": text}} if name in _REFUSALS:
                raise _REFUSALS[name](text)
            case {"error": {"message": text}}:
                raise WorkerFailed(f"{worker.name} failed: {text}")
            case {"done": True}:
                return


def _known_seconds(work: Working, options: Options) -> float:
    iteration = max(work.iteration_seconds, options.watchdog or 0)
    return _ITERATIONS_A_STEP * iteration + (options.idle_ms or 0) / 1000


def _next_message(worker: Worker, allowed: float) -> Message:
    # Counting ticks leaves out the time for which the machine or this job was suspended.
    waited = 0.0
    while waited < allowed:
        if message := worker.receive(_TICK_SECONDS):
            return message
        if not worker.paused:
            waited += _TICK_SECONDS
    raise WorkerFailed(f"{worker.name} hung: no progress in {allowed:.3g} s (--timeout)", "hang")
