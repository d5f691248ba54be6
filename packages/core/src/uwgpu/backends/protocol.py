"""What a host must provide: WebGPU's compute calls, with the host's quirks removed.

A call that the device refuses raises `DeviceError`, at once or from the next awaited call;
a failed allocation raises `OutOfMemory`, and a lost device `DeviceLost`.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from typing import Any, Protocol, TypeAlias, runtime_checkable

from uwgpu_api_types import Platform

from ..options import Options
from ..workload.generated import Array
from ..workload.resources import Sampler

Handle: TypeAlias = Any
"""The host's own object."""

TIMESTAMP_SLOTS = 128
"""The size of the one query set that a backend makes and reuses."""


class Usage(IntFlag):
    """`GPUBufferUsage`."""

    MAP_READ = 0x1
    COPY_SRC = 0x4
    COPY_DST = 0x8
    UNIFORM = 0x40
    STORAGE = 0x80
    INDIRECT = 0x100
    QUERY_RESOLVE = 0x200


TEXTURE_USAGE = 0x1 | 0x2 | 0x4 | 0x8
"""`GPUTextureUsage`: copied from and to, sampled, and stored to."""


@dataclass(frozen=True)
class Slot:
    """A `GPUBindGroupLayoutEntry`, in the specification's spelling."""

    binding: int
    kind: str
    """`buffer`, `texture`, `storageTexture` or `sampler`."""
    details: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Kernel:
    """All that makes a pipeline. The WGSL is standard, with its `enable` directives."""

    wgsl: str
    entry: str
    constants: tuple[tuple[str, float], ...]
    groups: tuple[tuple[Slot, ...], ...]
    zero_workgroup_memory: bool = False
    """Whether the shader counts on it. Browsers and Dawn zero it in any case."""


class Encoder(Protocol):
    """One command buffer in the making."""

    def begin_pass(self, begin_slot: int | None, end_slot: int | None) -> None:
        """Opens a compute pass, which writes its timestamps to the slots that are given."""

    def set_pipeline(self, pipeline: Handle) -> None: ...

    def set_group(self, index: int, group: Handle) -> None: ...

    def dispatch(self, x: int, y: int, z: int) -> None: ...

    def dispatch_indirect(self, buffer: Handle, offset: int) -> None: ...

    def end_pass(self) -> None: ...

    def copy(self, source: Handle, start: int, target: Handle, offset: int, size: int) -> None: ...

    def copy_rows(
        self, texture: Handle, first: int, rows: int, target: Handle, offset: int, pitch: int
    ) -> None:
        """Copies whole rows of a texture to a buffer, `pitch` bytes apart."""

    def clear(self, buffer: Handle) -> None: ...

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

    async def create_texture(self, format: str, width: int, height: int) -> Handle: ...

    def create_sampler(self, sampler: Sampler) -> Handle: ...

    def destroy(self, buffer_or_texture: Handle) -> None: ...

    def write_buffer(self, buffer: Handle, data: Array) -> None:
        """Queues a write of contiguous bytes, a multiple of four, to the buffer's start."""

    def write_texture(self, texture: Handle, data: Array, row_bytes: int) -> None: ...

    async def compile(self, kernel: Kernel) -> Handle:
        """A pipeline. A WGSL error's message shows the line."""

    def bind(
        self, pipeline: Handle, index: int, entries: Mapping[int, tuple[str, Handle]]
    ) -> Handle:
        """A bind group, from the slot kind and the resource of each binding."""

    def encoder(self) -> Encoder: ...

    def submit(self, commands: Handle) -> None: ...

    async def wait(self) -> None:
        """Returns when all submitted work has completed."""

    async def read(self, buffer: Handle, into: Array) -> None:
        """Fills an array of bytes from a `MAP_READ` buffer, after the work that writes it."""

    def close(self) -> None: ...


@runtime_checkable
class ParallelCompiler(Protocol):
    """A backend that compiles several kernels faster together than one by one."""

    async def compile_together(self, kernels: Sequence[Kernel]) -> Mapping[Kernel, Handle]:
        """The pipelines of those that compile. `compile` tells what is wrong with the others."""


OpenBackend: TypeAlias = Callable[[Options], Awaitable[Backend]]
"""Opens a device, first and after each loss. Raises `NoAdapter` where there is none."""
