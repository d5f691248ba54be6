"""The host's side of a program's transfers: the staging buffers, and what has arrived."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from ..backends.actions import Action, Read, Write, WriteMapped, WriteThroughNew
from ..backends.protocol import Handle, Usage
from ..quantities import round_up
from ..workload.generated import Array
from ..workload.resources import Resource
from ..workload.steps import Download, Stage, Step, Upload
from .encoding import encoder_call
from .filling import as_bytes
from .gpu import Allocation, Gpu
from .linking import Program
from .recording import Command


class _Arrival(NamedTuple):
    """Where a buffer is copied to, and the host's array of its bytes."""

    staging: Handle
    data: Array


class Transfers:
    """Everything is made once, so that the timed part pays for no allocation or page fault."""

    def __init__(self, gpu: Gpu, program: Program, handle: Callable[[Resource], Handle]) -> None:
        self._gpu, self._program, self._handle = gpu, program, handle
        self.parts: dict[Step, list[Command | Action]] = {}
        """What the device and the host do, in order, for each Upload and Download."""
        self._allocations: list[Allocation] = []
        self._arrivals: dict[Resource, _Arrival] = {}
        self._staged: set[Resource] = set()
        self._unread: set[Resource] = set()
        """The staged buffers that have not been read since steps last ran."""

    @property
    def downloaded(self) -> Collection[Resource]:
        """The buffers whose checks look at the host's copy."""
        return self._arrivals.keys()

    async def add_upload(self, step: Upload) -> None:
        target, data = self._handle(step.target), as_bytes(step.data, round_up(step.data.nbytes, 4))
        if step.by == "queue":
            self.parts[step] = [Write(target, data)]
        elif step.by == "creation":
            self.parts[step] = [WriteThroughNew(target, data)]
        else:
            staging = await self._gpu.buffer(data.nbytes, Usage.MAP_WRITE | Usage.COPY_SRC)
            self._allocations.append(staging)
            copy = encoder_call("copy", staging.handle, 0, target, 0, data.nbytes)
            self.parts[step] = [WriteMapped(staging.handle, data), copy]

    async def add_download(self, step: Download) -> None:
        source = self._program.resource(step.source)
        copy = await self._copy_to_staging(source)
        self.parts[step] = [copy, Read(*self._arrivals[source])]

    async def add_stage(self, step: Stage) -> Command:
        source = self._program.resource(step.source)
        self._staged.add(source)
        return await self._copy_to_staging(source)

    async def _copy_to_staging(self, source: Resource) -> Command:
        if source not in self._arrivals:
            allocation = await self._gpu.staging(source.nbytes)
            self._allocations.append(allocation)
            self._arrivals[source] = _Arrival(allocation.handle, np.empty(source.nbytes, np.uint8))
        staging = self._arrivals[source].staging
        return encoder_call("copy", self._handle(source), 0, staging, 0, source.nbytes)

    def poison(self, byte: int) -> None:
        """Spoils what earlier iterations delivered."""
        for source, arrival in self._arrivals.items():
            arrival.data.fill(byte)
            if source in self._staged:
                self._gpu.backend.write_buffer(*arrival)
        self.expect_arrivals()

    def expect_arrivals(self) -> None:
        """Notes that steps are about to run, so that staged buffers must be read anew."""
        self._unread = set(self._staged)

    async def received(self, source: Resource) -> Array:
        """The bytes of a downloaded or staged buffer, as the last iteration delivered them."""
        arrival = self._arrivals[source]
        if source in self._unread:
            await self._gpu.backend.read(*arrival)
            self._unread.remove(source)
        return arrival.data

    def free(self) -> None:
        self._gpu.release(*self._allocations)
        self._allocations = []
