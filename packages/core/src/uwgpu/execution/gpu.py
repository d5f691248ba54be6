"""An open device with what it keeps between workloads: allocations and pipelines."""

import itertools
import math
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import numpy as np

from ..backends.protocol import (
    TIMESTAMP_SLOTS,
    Backend,
    Descriptor,
    Handle,
    Kernel,
    ParallelCompiler,
    Usage,
)
from ..workload.generated import Array
from .recording import Command, Launch, record

BASE_USAGE = Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST
"""What every buffer of a program allows, as shaders fill and inspect it and copies read it."""

_KEPT_PIPELINES = 256
_KEPT_ALLOCATIONS = 256
_KEPT_BIND_GROUPS = 256
_COARSEST_STEP = 1e-3
"""No host rounds timestamps to more seconds than this."""


@dataclass(frozen=True, eq=False)
class Allocation:
    handle: Handle
    nbytes: int
    kind: tuple[object, ...]
    """Allocations of one kind can stand in for each other."""


class Gpu:
    """Freed allocations wait for reuse, for as long as all of them together fit in `room` bytes."""

    def __init__(self, backend: Backend, room: int) -> None:
        self.backend, self.room = backend, room
        self._free: list[Allocation] = []
        self._allocated = 0
        self._pipelines: dict[Kernel, Handle] = {}
        self._bind_groups: dict[tuple[int, ...], tuple[Handle, object]] = {}
        """Each with the objects that it was made of, so that their ids stay theirs."""
        self._last_tick = 0
        self._tick_step = 0

    async def buffer(self, size: int, usage: Usage, host_only: bool = False) -> Allocation:
        """With `host_only`, a buffer that the device has never written, and must not write."""
        kind = (size, usage, host_only)
        if reused := self._reuse(kind, size):
            return reused
        return self._count(await self.backend.create_buffer(size, usage), size, kind)

    async def texture(self, descriptor: Descriptor, size: int) -> Allocation:
        kind = tuple(descriptor.items())
        if reused := self._reuse(kind, size):
            return reused
        return self._count(await self.backend.create_texture(descriptor), size, kind)

    @asynccontextmanager
    async def borrow(self, size: int, usage: Usage = BASE_USAGE) -> AsyncIterator[Allocation]:
        """A buffer of at least this size. They come in few sizes, so that they are reused."""
        allocation = await self.buffer(max(256, 1 << (size - 1).bit_length()), usage)
        try:
            yield allocation
        finally:
            self.release(allocation)

    def release(self, *allocations: Allocation) -> None:
        self._free += allocations

    def _reuse(self, kind: tuple[object, ...], size: int) -> Allocation | None:
        """A free allocation of this kind; failing that, makes room for a new one."""
        for allocation in reversed(self._free):
            if allocation.kind == kind:
                self._free.remove(allocation)
                return allocation
        while self._free and (
            self._allocated + size > self.room or len(self._free) > _KEPT_ALLOCATIONS
        ):
            oldest = self._free.pop(0)
            self.backend.destroy(oldest.handle)
            self._bind_groups.clear()  # A host may keep memory that a bind group refers to.
            self._allocated -= oldest.nbytes
        return None

    def _count(self, handle: Handle, size: int, kind: tuple[object, ...]) -> Allocation:
        self._allocated += size
        return Allocation(handle, size, kind)

    async def compile_ahead(self, kernels: Iterable[Kernel]) -> None:
        if isinstance(self.backend, ParallelCompiler):
            new = [kernel for kernel in dict.fromkeys(kernels) if kernel not in self._pipelines]
            self._pipelines |= await self.backend.compile_together(new)

    async def launch(
        self,
        kernel: Kernel,
        handles: Mapping[tuple[int, int], Handle],
        grid: tuple[int, int, int],
        indirect: tuple[Handle, int] | None = None,
        immediates: bytes = b"",
        keep: bool = True,
    ) -> Launch:
        """Compiles a kernel, unless its pipeline was kept, and binds a handle to each slot."""
        pipeline = self._pipelines.pop(kernel, None) or await self.backend.compile(kernel)
        if keep:
            self._pipelines[kernel] = pipeline
            while len(self._pipelines) > _KEPT_PIPELINES:
                del self._pipelines[next(iter(self._pipelines))]
        groups = [
            self._bind(
                pipeline, index, {s.binding: (s.kind, handles[index, s.binding]) for s in slots}
            )
            for index, slots in enumerate(kernel.groups)
        ]
        recorded = self.backend.immediates(immediates) if immediates else None
        return Launch(pipeline, groups, grid, indirect, recorded)

    def _bind(
        self, pipeline: Handle, index: int, entries: Mapping[int, tuple[str, Handle]]
    ) -> Handle:
        """A bind group. Allocations are reused, so fills and inspections ask for the same ones."""
        key = (id(pipeline), index, *(id(handle) for _, handle in entries.values()))
        if key not in self._bind_groups:
            group = self.backend.bind(pipeline, index, entries)
            self._bind_groups[key] = group, (pipeline, entries)
            if len(self._bind_groups) > _KEPT_BIND_GROUPS:
                del self._bind_groups[next(iter(self._bind_groups))]
        return self._bind_groups[key][0]

    def submit(self, commands: Sequence[Command]) -> None:
        self.backend.submit(record(self.backend, commands))

    async def staging(self, size: int) -> Allocation:
        """A buffer to read back through. Small ones come in few sizes, so that they are reused."""
        rounded = size if size > 2**24 else max(2**12, 1 << (size - 1).bit_length())
        return await self.buffer(rounded, Usage.MAP_READ | Usage.COPY_DST)

    async def fetch(self, commands: Sequence[Command], staging: Allocation, into: Array) -> None:
        """Submits commands that fill a staging buffer, reads its bytes, and releases it."""
        try:
            self.submit(commands)
            await self.backend.read(staging.handle, into)
        finally:
            self.release(staging)

    @property
    def timestamp_step(self) -> float:
        """The seconds that timestamps are rounded to, as far as those read so far show."""
        return min(self._tick_step * self.backend.timestamp_period * 1e-9, _COARSEST_STEP)

    async def timestamps(self, count: int) -> list[float]:
        """Seconds from each even slot to the next. The work that wrote them must be complete.

        A slot that was not written keeps an old value, so a pair that has not advanced is NaN.
        """
        size = 16 * count
        resolved = await self.buffer(8 * TIMESTAMP_SLOTS, Usage.QUERY_RESOLVE | Usage.COPY_SRC)
        staging = await self.staging(size)
        commands: list[Command] = [
            lambda encoder: encoder.resolve_timestamps(2 * count, resolved.handle),
            lambda encoder: encoder.copy(resolved.handle, 0, staging.handle, 0, size),
        ]
        data = np.empty(size, np.uint8)
        await self.fetch(commands, staging, data)
        ticks = data.view(np.uint64).reshape(-1, 2).tolist()
        self.release(resolved)
        stamps = list(itertools.chain.from_iterable(ticks))
        earlier, self._last_tick = self._last_tick, max(stamps)
        self._tick_step = math.gcd(self._tick_step, *(s - (earlier or stamps[0]) for s in stamps))
        seconds = self.backend.timestamp_period * 1e-9
        return [(end - begin) * seconds if begin >= earlier else math.nan for begin, end in ticks]
