"""A program on a device: its allocations, its commands, and their contents."""

import dataclasses
import random
from collections.abc import Iterable
from functools import partial

from ..backends.protocol import BoundRange, Handle
from ..errors import DeviceError, WorkloadError
from ..workload.generated import Array, Generated
from ..workload.resources import Resource
from ..workload.source import in_authors_lines
from ..workload.steps import (
    Clear,
    Copy,
    Dispatch,
    Download,
    Stage,
    Step,
    Upload,
)
from ..workload.textures import MipLevel, Sampler, TextureView
from .binding import Binding
from .contents import Contents
from .encoding import encoder_call
from .filling import POISONS, BufferFiller, fill_texture
from .gpu import Allocation, Gpu
from .linking import Program
from .playback import Playback
from .reading import Index, pick, read
from .recording import Command, Launch
from .textures import texture_descriptor, view_descriptor
from .transfers import Transfers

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
        self.transfers = Transfers(gpu, program, self.handle)

    async def load(self) -> None:
        gpu = self.gpu
        for texture, use in self.program.textures.items():
            size = sum(level.nbytes for level in texture.levels)
            self._allocations[texture] = await gpu.texture(texture_descriptor(texture, use), size)
        for resource, usage in self.program.usage.items():
            if not isinstance(resource, MipLevel):
                host_only = self._is_for_the_host_alone(resource)
                allocation = await gpu.buffer(resource.nbytes, usage, host_only)
                self._allocations[resource] = allocation
                self._fillers[resource] = BufferFiller(gpu, resource, allocation.handle, host_only)
        for step in self.program.distinct_steps:
            match step:
                case Dispatch():
                    self._encoded[step] = await self._launch(step)
                case Copy(source, target):
                    start, end = self.program.bytes_of(source), self.program.bytes_of(target)
                    ends = self.handle(start.buffer), start.offset, self.handle(end.buffer)
                    self._encoded[step] = encoder_call("copy", *ends, end.offset, start.size)
                case Clear(target):
                    part = self.program.bytes_of(target)
                    buffer = self.handle(part.buffer)
                    self._encoded[step] = encoder_call("clear", buffer, part.offset, part.size)
                case Stage():
                    self._encoded[step] = await self.transfers.add_stage(step)
                case Download():
                    await self.transfers.add_download(step)
                case Upload():
                    await self.transfers.add_upload(step)
        if not self.program.host_paced:
            self.commands = [self._encoded[step] for step in self.program.steps]
        salted = partial(self._launch, salted=True)
        self._playback = Playback(gpu, self.program, self._encoded, self.transfers, salted)
        await self._fill_all("input")

    def _is_for_the_host_alone(self, resource: Resource) -> bool:
        """Whether only uploads write a buffer, so that its poison must come from the host too.

        Where memory is shared, Dawn's `writeBuffer` writes in place until the device has once
        written the buffer. From then on it goes through a staging buffer, five times slower.
        """
        program = self.program
        shares_memory = self.gpu.backend.platform.adapter_type != "discrete"
        only_uploaded = resource in program.written and resource not in program.written_by_device
        return shares_memory and only_uploaded and not isinstance(resource.data, Generated)

    def free(self) -> None:
        parameters = [filler.parameters for filler in self._fillers.values() if filler.parameters]
        self.gpu.release(*self._allocations.values(), *parameters)
        self._allocations, self._fillers = {}, {}
        self.transfers.free()

    async def prepare(self, keep_scratch: bool = False) -> None:
        """Queues a clean start: poisons outputs, restores state and zeroes scratch."""
        self.transfers.poison(self.poison)
        if keep_scratch:
            await self._fill_all("output", "state")
        else:
            await self._fill_all("output", "state", "scratch")
        if before := self.program.workload.before:
            self.gpu.submit([self._encoded[step] for step in before])

    async def reseed(self, seed: int) -> None:
        """Gives generated inputs, and from the next `prepare` generated state, other contents."""
        self.contents = Contents(self.program, seed)
        await self._fill_all("input")

    async def play(self, repeats: int) -> None:
        """Records and runs iterations step by step, and waits for the last."""
        self.transfers.expect_arrivals()
        await self._playback.play(repeats)

    async def read(self, resource: Resource, index: Index | None = None) -> Array:
        """The elements at sorted flat indices, or all of them, flat."""
        if index is None:
            index = range(resource.count)
        if resource in self.transfers.downloaded:
            received = await self.transfers.received(resource)
            data = received[: resource.count * resource.dtype.itemsize]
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

    async def _fill_all(self, *roles: str) -> None:
        await self.fill([resource for resource in self.program.usage if resource.role in roles])

    async def fill(self, resources: Iterable[Resource]) -> None:
        """Queues the writing of what these resources hold at a clean start."""
        launches = []
        for resource in resources:
            key = self.contents.key(resource)
            if isinstance(resource, MipLevel):
                use = self.program.textures[resource.texture]
                await fill_texture(self.gpu, resource, use, self.handle(resource), key, self.poison)
            else:
                launches += await self._fillers[resource].fill(key, self.poison)
        self.gpu.submit(launches)
