"""Measures a program whose buffers may fit a cache as if they did not.

A batch repeats one iteration on the same buffers, so a small working set is served by the cache.
There are two ways round that. A short iteration takes turns on copies of its buffers, which
together are twice the cache. Where that would take too many copies or too long, the cache is
filled with other data before each iteration, and each is timed on its own.
"""

from uwgpu_api_types import Platform

from ..backends.protocol import Kernel, Slot, Usage
from ..execution.gpu import Allocation
from ..execution.linking import Program
from ..execution.loaded import LoadedProgram
from ..execution.recording import Command
from ..execution.verification import Verifier
from ..quantities import MiB, ceil_div
from ..wgsl.template import Shaders
from .batching import MOST_SINGLES, STEPS_A_SAMPLE, Batcher
from .device import MeasuringDevice

_MOST_COPIES = 16
_LONGEST_LAP = 2
"""In samples. Iterations that make a longer lap are long enough to be timed one at a time."""
_WALL_CLOCK_FLOORS = 10
"""An iteration that the wall clock times alone must be as long as this many empty waits."""
_EVICTED_BY_A_WORKGROUP = 256 * 16


def cache_bytes(platform: Platform) -> int:
    """The largest cache that such a device is taken to have. WebGPU does not tell.

    Large cards have up to 128 MiB of last-level cache. Phones and processors have far less.
    """
    small = platform.device_class == "phone" or platform.adapter_type == "software"
    return 32 * MiB if small else 128 * MiB


def may_be_cached(program: Program, platform: Platform) -> bool:
    """Whether the cache may serve much of what a program's repeats read and write."""
    workload = program.workload
    # `before` puts the caches in a state of its author's choosing, and the host's work is slow.
    if not workload.cold or workload.before or program.host_paced:
        return False
    return 0 < program.working_set < 2 * cache_bytes(platform)


class ColdSampler:
    """Takes a warmed program's cold samples. Call `start` first and `free` last."""

    def __init__(
        self, device: MeasuringDevice, loaded: LoadedProgram, warm: Batcher, verifier: Verifier
    ) -> None:
        self._device, self._warm, self._verifier = device, warm, verifier
        self._cache = cache_bytes(device.platform)
        self.program = loaded.program
        self.commands: list[Command] = []
        """One lap: an iteration on each copy."""
        self._copies = [loaded]
        self._inspected = 0
        self._eviction: list[Command] = []
        self._evicting_buffers: list[Allocation] = []
        self._batcher: Batcher | None = None

    @property
    def obstacle(self) -> str | None:
        """Why no cold figure can be had, if none can."""
        timer, warm = self._device.timer, self._warm
        if self.program.footprint + 2 * self._cache > self._device.capabilities.memory:
            return "the memory budget (--memory) has no room to displace them"
        if warm.timestamps:
            shortest = STEPS_A_SAMPLE * timer.resolution(True) / MOST_SINGLES
        else:
            shortest = _WALL_CLOCK_FLOORS * timer.floor
        if not self._rotates and warm.iteration_seconds < shortest:
            return "the timer is too coarse for one iteration"
        return None

    @property
    def batcher(self) -> Batcher:
        assert self._batcher
        return self._batcher

    async def start(self) -> None:
        rotates = self._rotates
        if rotates:
            await self._load_copies()
        else:
            await self._load_eviction()
        self.commands = [command for copy in self._copies for command in copy.commands]
        self._batcher = Batcher(self._device, self, self._inspect)
        self._batcher.timestamps, self._batcher.singly = self._warm.timestamps, not rotates
        # The wall clock is no witness of a short iteration, but the warm samples are. A processor
        # that others share varies more than a GPU.
        share = 1 / 8 if self._device.capabilities.software else 1 / 2
        self._batcher.least_plausible = share * self._warm.best_seconds * len(self._copies)
        if rotates:
            await self._batcher.warm_up()

    async def sample(self) -> tuple[float, float]:
        """Seconds an iteration, by the timer and by the host."""
        seconds, host_seconds = await self.batcher.sample()
        return seconds / len(self._copies), host_seconds / len(self._copies)

    def free(self) -> None:
        """Gives back all but the program's own buffers."""
        for copy in self._copies[1:]:
            copy.free()
        self._device.gpu.release(*self._evicting_buffers)
        self._copies, self._evicting_buffers = self._copies[:1], []

    async def prepare(self) -> None:
        for copy in self._copies:
            await copy.prepare()
        self._device.gpu.submit(self._eviction)

    async def play(self, repeats: int) -> None:
        self._device.gpu.submit(self.commands * repeats)
        await self._device.gpu.backend.wait()

    @property
    def _copies_needed(self) -> int:
        return ceil_div(2 * self._cache, self.program.footprint)

    @property
    def _rotates(self) -> bool:
        # Copies of buffers that are used only in part would together still fit the cache.
        if self.program.working_set < 0.9 * self.program.footprint:
            return False
        lap = self._copies_needed * self._warm.iteration_seconds
        short = lap <= _LONGEST_LAP * self._device.options.sample_seconds
        return short and self._copies_needed <= _MOST_COPIES and not self._warm.singly

    async def _inspect(self, laps: int) -> None:
        """The copies take turns to be judged."""
        self._inspected = (self._inspected + 1) % len(self._copies)
        await self._verifier.inspect(self._copies[self._inspected], laps)

    async def _load_copies(self) -> None:
        while len(self._copies) < self._copies_needed:
            seed = self._copies[0].contents.seed
            self._copies.append(LoadedProgram(self._device.gpu, self.program, seed))
            await self._copies[-1].load()

    async def _load_eviction(self) -> None:
        gpu = self._device.gpu
        for _ in range(2):
            self._evicting_buffers.append(await gpu.buffer(self._cache, Usage.STORAGE))
        slots = (
            Slot(0, "buffer", (("type", "read-only-storage"),)),
            Slot(1, "buffer", (("type", "storage"),)),
        )
        kernel = Kernel(Shaders(__file__)("evict.wgsl"), "evict", (), (slots,))
        handles = {(0, n): buffer.handle for n, buffer in enumerate(self._evicting_buffers)}
        grid = (self._cache // _EVICTED_BY_A_WORKGROUP, 1, 1)
        self._eviction = [await gpu.launch(kernel, handles, grid)]
