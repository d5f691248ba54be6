"""What a host must provide: WebGPU's compute calls, with the host's quirks removed.

A call that the device refuses raises `DeviceError`, at once or from the next awaited call;
a failed allocation raises `OutOfMemory`, and a lost device `DeviceLost`.
"""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from uwgpu_api_types import Platform

from ..capabilities import MatrixUnits
from ..options import Options
from ..workload.generated import Array
from .actions import Action, Player

Handle: TypeAlias = Any
"""The host's own object."""

Descriptor: TypeAlias = Mapping[str, Any]
"""One of WebGPU's dictionaries, in the specification's spelling."""

TIMESTAMP_SLOTS = 128
"""The size of the one query set that a backend makes and reuses."""


class Usage(IntFlag):
    """`GPUBufferUsage`."""

    MAP_READ = 0x1
    MAP_WRITE = 0x2
    COPY_SRC = 0x4
    COPY_DST = 0x8
    UNIFORM = 0x40
    STORAGE = 0x80
    INDIRECT = 0x100
    QUERY_RESOLVE = 0x200


class TextureUsage(IntFlag):
    """`GPUTextureUsage`."""

    COPY_SRC = 0x1
    COPY_DST = 0x2
    TEXTURE_BINDING = 0x4
    STORAGE_BINDING = 0x8
    RENDER_ATTACHMENT = 0x10


_COMPUTE_STAGE = 0x4


class BoundRange(NamedTuple):
    """A `GPUBufferBinding`, to bind in place of a whole buffer."""

    buffer: Handle
    offset: int
    size: int


class Region(NamedTuple):
    """A box of texels in one mip level. Its third side counts layers, or the slices of a depth."""

    texture: Handle
    mip: int
    origin: tuple[int, int, int]
    size: tuple[int, int, int]


def bind_group_entries(entries: Mapping[int, tuple[str, Handle]]) -> list[Descriptor]:
    """What `Backend.bind` is given, as `GPUBindGroupEntry`s."""

    def resource(kind: str, handle: Handle) -> Any:
        if isinstance(handle, BoundRange):
            return handle._asdict()
        return {"buffer": handle} if kind == "buffer" else handle

    return [{"binding": number, "resource": resource(*entry)} for number, entry in entries.items()]


@dataclass(frozen=True)
class Slot:
    """A `GPUBindGroupLayoutEntry`, in the specification's spelling."""

    binding: int
    kind: str
    """`buffer`, `texture`, `storageTexture` or `sampler`."""
    details: tuple[tuple[str, str], ...]
    filtering_feature: str = ""
    """For a texture of floats, the feature without which its format cannot be filtered."""

    def descriptor(self, features: Collection[str]) -> Descriptor:
        """The entry for a device with these features."""
        details = dict(self.details)
        if self.filtering_feature and self.filtering_feature not in features:
            details["sampleType"] = "unfilterable-float"
        return {"binding": self.binding, "visibility": _COMPUTE_STAGE, self.kind: details}


@dataclass(frozen=True)
class Kernel:
    """All that makes a pipeline. The WGSL is standard, with its `enable` directives."""

    wgsl: str
    entry: str
    constants: tuple[tuple[str, float], ...]
    groups: tuple[tuple[Slot, ...], ...]
    zero_workgroup_memory: bool = False
    """Whether the shader counts on it. Browsers and Dawn zero it in any case."""
    immediate_size: int = 0


class Encoder(Protocol):
    """One command buffer in the making."""

    def begin_pass(self, begin_slot: int | None, end_slot: int | None) -> None:
        """Opens a compute pass, which writes its timestamps to the slots that are given."""

    def set_pipeline(self, pipeline: Handle) -> None: ...

    def set_group(self, index: int, group: Handle) -> None: ...

    def set_immediates(self, data: Handle) -> None:
        """Takes what `Backend.immediates` gave."""

    def dispatch(self, x: int, y: int, z: int) -> None: ...

    def dispatch_indirect(self, buffer: Handle, offset: int) -> None: ...

    def end_pass(self) -> None: ...

    def copy(self, source: Handle, start: int, target: Handle, offset: int, size: int) -> None: ...

    def copy_from_texture(self, source: Region, buffer: Handle, offset: int, pitch: int) -> None:
        """In the buffer the rows start `pitch` bytes apart, and slices follow without a gap."""

    def copy_to_texture(self, target: Region, buffer: Handle, offset: int, pitch: int) -> None: ...

    def clear(self, buffer: Handle, offset: int, size: int) -> None: ...

    def resolve_timestamps(self, count: int, target: Handle) -> None:
        """Writes the first `count` slots to a buffer, as 64-bit ticks."""

    def finish(self) -> Handle: ...


class Backend(Protocol):
    """One open device."""

    platform: Platform
    """With the features and limits that the device was opened with, by their browser names."""
    other_adapters: Sequence[str]
    timestamp_period: float
    """Nanoseconds a tick."""

    async def create_buffer(self, size: int, usage: Usage) -> Handle: ...

    async def create_texture(self, descriptor: Descriptor) -> Handle: ...

    def create_view(self, texture: Handle, descriptor: Descriptor) -> Handle: ...

    def create_sampler(self, descriptor: Descriptor) -> Handle: ...

    def immediates(self, data: bytes) -> Handle:
        """The bytes in a form that is quick to record again and again."""

    def destroy(self, buffer_or_texture: Handle) -> None: ...

    def write_buffer(self, buffer: Handle, data: Array) -> None:
        """Queues a write of contiguous bytes, a multiple of four, to the buffer's start."""

    def draw_depths(self, source: Handle, target: Handle, format: str) -> None:
        """Submits a pass that copies a view of an r32float texture to a view of a depth texture."""

    async def compile(self, kernel: Kernel) -> Handle:
        """A pipeline. A WGSL error's message shows the line."""

    def bind(
        self, pipeline: Handle, index: int, entries: Mapping[int, tuple[str, Handle]]
    ) -> Handle:
        """A bind group, from each binding's slot kind and its buffer, range, view or sampler."""

    def encoder(self) -> Encoder: ...

    def submit(self, commands: Handle) -> None: ...

    async def wait(self) -> None:
        """Returns when all submitted work has completed."""

    async def read(self, buffer: Handle, into: Array) -> None:
        """Fills an array of bytes from a `MAP_READ` buffer, after the work that writes it."""

    def player(self, actions: Sequence[Action]) -> Player:
        """Prepares actions for playing. What that costs is timed, so it should be the least."""

    def close(self) -> None: ...


@runtime_checkable
class ParallelCompiler(Protocol):
    """A backend that compiles several kernels faster together than one by one."""

    async def compile_together(self, kernels: Sequence[Kernel]) -> Mapping[Kernel, Handle]:
        """The pipelines of those that compile. `compile` tells what is wrong with the others."""


@runtime_checkable
class MayHaveMatrixUnits(Protocol):
    """A backend whose API can reach matrix units."""

    matrix_units: MatrixUnits | None


OpenBackend: TypeAlias = Callable[[Options], Awaitable[Backend]]
"""Opens a device, first and after each loss. Raises `NoAdapter` where there is none."""
