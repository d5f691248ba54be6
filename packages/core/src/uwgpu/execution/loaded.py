"""A program on a device: its allocations, its commands, and their contents."""

import dataclasses
import random
from collections.abc import Sequence
from operator import methodcaller

import numpy as np

from ..backends.protocol import BoundRange, Handle
from ..errors import DeviceError, WorkloadError
from ..quantities import round_up
from ..workload.generated import Array
from ..workload.resources import Resource
from ..workload.source import in_authors_lines
from ..workload.steps import Clear, Compile, Copy, Dispatch, Download, Step, Submit, Upload, Wait
from ..workload.textures import MipLevel, Sampler, TextureView
from .binding import Binding
from .contents import Contents
from .filling import POISONS, BufferFiller, as_bytes, fill_texture
from .gpu import Allocation, Gpu
from .linking import Program
from .reading import Index, pick, read
from .recording import Command, Launch
from .textures import texture_descriptor, view_descriptor

_SALT = "const SALT = 0u;"


class LoadedProgram:
    """A program with its own buffers on a device, ready to run.

    Call `load` first and `free` last, even if `load` failed.
    """

    def __init__(self, gpu: Gpu, program: Program, seed: int) -> None:
        self.gpu, self.program = gpu, program
        self.contents = Contents(program, seed)
        self.poison = POISONS[0]
        """The byte that `prepare` fills outputs with."""
        self.commands: list[Command] = []
        """One iteration. Empty if the host paces the program."""
        self._allocations: dict[Resource, Allocation] = {}
        self._fillers: dict[Resource, BufferFiller] = {}
        self._encoded: dict[Step, Command] = {}
        self.downloads: dict[Resource, Array] = {}
        """The host's copy of each buffer that a step downloads, as bytes."""

    async def load(self) -> None:
        gpu = self.gpu
        for texture, use in self.program.textures.items():
            size = sum(level.nbytes for level in texture.levels)
            self._allocations[texture] = await gpu.texture(texture_descriptor(texture, use), size)
        for resource, usage in self.program.usage.items():
            if not isinstance(resource, MipLevel):
                self._allocations[resource] = await gpu.buffer(resource.nbytes, usage)
                self._fillers[resource] = BufferFiller(gpu, resource, self.handle(resource))
        for step in self.program.distinct_steps:
            match step:
                case Dispatch():
                    self._encoded[step] = await self._launch(step)
                case Copy(source, target):
                    ends = self.handle(source), 0, self.handle(target), 0
                    size = self.program.resource(source).nbytes
                    self._encoded[step] = methodcaller("copy", *ends, size)
                case Clear(target):
                    self._encoded[step] = methodcaller("clear", self.handle(target))
                case Download(source):
                    # Made once, so that the timed part pays for no page faults.
                    resource = self.program.resource(source)
                    self.downloads[resource] = np.empty(resource.nbytes, np.uint8)
        if not self.program.host_paced:
            self.commands = [self._encoded[step] for step in self.program.steps]
        await self._fill("input")

    def free(self) -> None:
        parameters = [filler.parameters for filler in self._fillers.values() if filler.parameters]
        self.gpu.release(*self._allocations.values(), *parameters)
        self._allocations, self._fillers = {}, {}

    async def prepare(self, keep_scratch: bool = False) -> None:
        """Queues a clean start: poisons outputs, restores state and zeroes scratch."""
        for downloaded in self.downloads.values():
            downloaded.fill(self.poison)
        if keep_scratch:
            await self._fill("output", "state")
        else:
            await self._fill("output", "state", "scratch")
        if before := self.program.workload.before:
            self.gpu.submit([self._encoded[step] for step in before])

    async def reseed(self, seed: int) -> None:
        """Gives generated inputs, and from the next `prepare` generated state, other contents."""
        self.contents = Contents(self.program, seed)
        await self._fill("input")

    async def play(self, repeats: int) -> None:
        """Records and runs iterations step by step, and waits for the last."""
        gpu = self.gpu
        waiting: list[Command] = []
        busy = False
        for _ in range(repeats):
            for step in self.program.steps:
                if command := self._encoded.get(step):
                    waiting.append(command)
                else:
                    busy = await self._host_step(step, waiting)
                    waiting = []
        if waiting or busy:
            gpu.submit(waiting)
            await gpu.backend.wait()

    async def _host_step(self, step: Step, waiting: Sequence[Command]) -> bool:
        """Submits what waits, and takes the step. Returns whether the device may still be busy."""
        gpu = self.gpu
        if isinstance(step, Download):
            source = self.program.resource(step.source)
            staging = await gpu.staging(source.nbytes)
            copy = methodcaller("copy", self.handle(source), 0, staging.handle, 0, source.nbytes)
            await gpu.fetch([*waiting, copy], staging, self.downloads[source])
            return False
        if waiting or isinstance(step, Submit):
            gpu.submit(waiting)
        if isinstance(step, Upload):
            data = as_bytes(step.data, round_up(step.data.nbytes, 4))
            gpu.backend.write_buffer(self.handle(step.target), data)
            gpu.submit([])  # A queued write starts only with the next submit.
        elif isinstance(step, Compile):
            gpu.submit([await self._launch(step.dispatch, salted=True)])
        elif isinstance(step, Wait):
            await gpu.backend.wait()
        return not isinstance(step, Wait)

    async def read(self, resource: Resource, index: Index | None = None) -> Array:
        """The elements at sorted flat indices, or all of them, flat."""
        if index is None:
            index = range(resource.count)
        if resource in self.downloads:
            data = self.downloads[resource][: resource.count * resource.dtype.itemsize]
            return pick(data.view(resource.dtype), index)
        return await read(self.gpu, resource, self.handle(resource), index)

    def handle(self, resource: Resource) -> Handle:
        """The host's buffer, or the texture that a mip level belongs to."""
        owner = resource.texture if isinstance(resource, MipLevel) else resource
        return self._allocations[self.program.resource(owner)].handle

    def _bound(self, binding: Binding) -> Handle:
        backend, value = self.gpu.backend, binding.value
        if isinstance(value, Sampler):
            return backend.create_sampler(value.descriptor)
        if isinstance(value, TextureView):
            dimension = dict(binding.slot.details)["viewDimension"]
            return backend.create_view(
                self.handle(value.texture), view_descriptor(value, dimension)
            )
        buffer = self.handle(value.buffer)
        is_whole = value.size == value.buffer.nbytes
        return buffer if is_whole else BoundRange(buffer, value.offset, value.size)

    async def _launch(self, dispatch: Dispatch, salted: bool = False) -> Launch:
        call = self.program.calls[dispatch]
        kernel = call.kernel
        if salted:
            if _SALT not in kernel.wgsl:
                raise WorkloadError(f"the shader of a Compile step must hold `{_SALT}`")
            # Not seeded: a driver's cache on disk outlives the run.
            fresh = f"const SALT = {random.SystemRandom().getrandbits(32)}u;"
            kernel = dataclasses.replace(kernel, wgsl=kernel.wgsl.replace(_SALT, fresh))
        handles = {address: self._bound(binding) for address, binding in call.bindings.items()}
        indirect = (self.handle(call.indirect), dispatch.indirect_offset) if call.indirect else None
        try:
            return await self.gpu.launch(
                kernel, handles, call.grid, indirect, call.immediates, keep=not salted
            )
        except DeviceError as error:
            error.args = (in_authors_lines(str(error), dispatch.wgsl),)
            raise

    async def _fill(self, *roles: str) -> None:
        launches = []
        for resource in self.program.usage:
            if resource.role not in roles:
                continue
            key = self.contents.key(resource)
            if isinstance(resource, MipLevel):
                await fill_texture(self.gpu, resource, self.handle(resource), key, self.poison)
            else:
                launches += await self._fillers[resource].fill(key, self.poison)
        self.gpu.submit(launches)
