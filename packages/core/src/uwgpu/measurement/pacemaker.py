"""Keeps a card's clock up.

Drivers lower the clock of a card that is mostly idle, as it is while shaders compile. An H100
under Vulkan falls from 1,980 to 345 MHz within seconds, and short samples do not bring it back:
they would agree with each other, and all be five times too slow. So the pacemaker takes the
card's pulse, and when that has slowed it keeps the card busy until the clock has recovered.
"""

import math

from ..execution.gpu import Gpu
from ..execution.linking import Program
from ..execution.loaded import LoadedProgram
from ..wgsl.template import Shaders
from ..workload.resources import Output
from ..workload.steps import Dispatch
from ..workload.workload import Workload
from .clock import Clock
from .timer import Timer

_TRIPS = 4000
_PULSE_SECONDS = {"native": 0.0003, "browser": 0.003}
"""Browsers round their timestamps."""
_INTERVAL = 0.2
"""Between pulses while nothing is being sampled."""
_LOAD_SECONDS = 0.025
_PATIENCE = 0.8
"""Seconds of load after which a slow clock is taken to have another cause, such as heat."""


class Pacemaker:
    def __init__(self, gpu: Gpu, timer: Timer, clock: Clock) -> None:
        self._timer, self._clock = timer, clock
        shader = Shaders(__file__)("pulse.wgsl")
        workload = Workload(Dispatch(shader, [Output("u32", 32), _TRIPS], 1), amount=1)
        self._loaded = LoadedProgram(gpu, Program(workload), 0)
        self._seconds = _PULSE_SECONDS[gpu.backend.platform.host]
        self._best = math.inf
        self._tolerance = 0.03
        self._due = -math.inf

    async def start(self) -> None:
        """Takes the first pulse. Opening a device has just raised the clock."""
        await self._loaded.load()
        await self._pulse(0)
        await self._pulse(0)
        self._best = await self._pulse(self._seconds) or math.inf

    async def keep_up(self, sampling: bool) -> None:
        """Returns once the clock is up. Every sample follows a pulse of its own."""
        now, floor = self._clock.now, self._timer.floor
        if not sampling and now() < self._due:
            return
        deadline = now() + _PATIENCE + 4 * floor
        pulse = await self._pulse(self._seconds)
        while pulse and pulse > self._best * (1 + self._tolerance):
            if now() > deadline:
                # Load did not help, so expect no more than this, and be slower to try again.
                self._best, self._tolerance = pulse, 2 * self._tolerance
                break
            pulse = await self._pulse(max(_LOAD_SECONDS, 3 * floor), pulse)
        self._due = now() + max(_INTERVAL, 10 * floor)

    async def _pulse(self, seconds: float, expected: float | None = None) -> float | None:
        """Runs for about `seconds`, and returns the time of one pulse if the timer can tell."""
        timestamps = self._timer.has_timestamps
        repeats = min(max(round(seconds / (expected or self._best)), 1), 1000)
        timing = await self._timer.time(self._loaded, repeats, timestamps)
        if not (length := timing.seconds if timestamps else timing.length):
            return None
        self._best = min(self._best, length / repeats)
        return length / repeats
