"""Gives a resource its contents: a host array, generated words, poison or zeros."""

import functools

import numpy as np

from ..backends.protocol import Handle, Kernel, Slot, Usage
from ..quantities import ceil_div
from ..wgsl.template import Shaders
from ..workload.formats import DRAWN_FORMATS
from ..workload.generated import Array, Constant, Generated
from ..workload.resources import Data, Resource, Rows
from ..workload.steps import fold
from ..workload.textures import MipLevel, Texture
from .gpu import Allocation, Gpu
from .moving import move_rows
from .recording import Launch
from .textures import TextureUse, bands, texture_descriptor, view_descriptor

_WORDS_A_THREAD = 8
_PARAMETER_BYTES = 48
_PARAMETER_USAGE = Usage.UNIFORM | Usage.COPY_DST

POISONS = (0xFF, 0x00, 0x7B)
"""The bytes that outputs are filled with, in turn.

0xFF makes NaN, -1 and the largest unsigned number, 0x00 the least unsigned one, and 0x7B a huge
float or signed number. No answer equals them all, and no sum, minimum or maximum can start from
them all and still be right.
"""


def contents_before(resource: Resource, poison: int) -> Data:
    """What a resource holds at a clean start."""
    if resource.data is not None:
        return resource.data
    return Constant("u32", 1, poison * 0x01010101 if resource.role == "output" else 0)


def as_bytes(array: Array, size: int) -> Array:
    """An array's bytes, with zeros after them up to `size`."""
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if data.size >= size:
        return data
    return np.concatenate([data, np.zeros(size - data.size, np.uint8)])


def _with_gaps(data: Array, rows: Rows) -> Array:
    """Bytes in rows, each followed by zeros up to the pitch."""
    return np.pad(data.reshape(-1, rows.size), ((0, 0), (0, rows.pitch - rows.size))).ravel()


@functools.lru_cache(maxsize=64)
def _kernel(body: str, has_gaps: bool) -> Kernel:
    wgsl = Shaders(__file__)("fill.wgsl", body=body, has_gaps=has_gaps, per_thread=_WORDS_A_THREAD)
    slots = Slot(0, "buffer", (("type", "uniform"),)), Slot(1, "buffer", (("type", "storage"),))
    return Kernel(wgsl, "main", (), (slots,))


def _parameters(data: Generated, key: int, size: int, rows: Rows | None, start: int = 0) -> Array:
    """`Fill` of fill.wgsl, for a buffer of `size` bytes that gets the data from byte `start` on."""
    words = [*data.parameters, key, size // 4, *divmod(start, 4), *(rows or (0, 0))]
    return as_bytes(np.array(words, np.uint32), _PARAMETER_BYTES)


async def _generate(
    gpu: Gpu, data: Generated, parameters: Handle, target: Handle, size: int, rows: Rows | None
) -> Launch:
    x, y = fold(ceil_div(size, 4 * 256 * _WORDS_A_THREAD))
    kernel = _kernel(data.wgsl, rows is not None)
    return await gpu.launch(kernel, {(0, 0): parameters, (0, 1): target}, (x, y, 1))


class BufferFiller:
    """Writes one buffer's contents, as often as it is asked to.

    With `host_only`, poison and zeros are written by the host, and not by a shader.
    """

    def __init__(self, gpu: Gpu, buffer: Resource, handle: Handle, host_only: bool = False) -> None:
        self._gpu, self._buffer, self._handle = gpu, buffer, handle
        self._host_only = host_only
        self._launch: Launch | None = None
        self._written = b""
        self.parameters: Allocation | None = None

    async def fill(self, key: int, poison: int) -> list[Launch]:
        """Queues the write of a host array, or returns the dispatch that generates the words."""
        gpu, size, rows = self._gpu, self._buffer.nbytes, self._buffer.rows
        data = contents_before(self._buffer, poison)
        if self._host_only and isinstance(data, Constant):
            data = np.full(size // 4, data.parameters[0], np.uint32)
        if not isinstance(data, Generated):
            laid_out = _with_gaps(as_bytes(data, 0), rows) if rows else as_bytes(data, size)
            gpu.backend.write_buffer(self._handle, laid_out)
            return []
        if self.parameters is None:
            self.parameters = await gpu.buffer(_PARAMETER_BYTES, _PARAMETER_USAGE)
        uniform = self.parameters.handle
        if self._launch is None:
            self._launch = await _generate(gpu, data, uniform, self._handle, size, rows)
        parameters = _parameters(data, key, size, rows)
        if parameters.tobytes() != self._written:
            gpu.backend.write_buffer(uniform, parameters)
            self._written = parameters.tobytes()
        return [self._launch]


async def fill_texture(
    gpu: Gpu, level: MipLevel, use: TextureUse, texture: Handle, key: int, poison: int
) -> None:
    """Submits the writing of one mip level."""
    data = contents_before(level, poison)
    if level.texture.format not in DRAWN_FORMATS:
        await _copy_in(gpu, level, use, texture, data, key)
        return
    floats = Texture("r32float", level.width, level.height, layers=level.slices)
    allocation = await gpu.texture(texture_descriptor(floats, TextureUse("2d")), floats.nbytes)
    try:
        await _copy_in(gpu, floats, TextureUse("2d"), allocation.handle, data, key)
        for layer in range(level.slices):
            source = view_descriptor(floats.view(0, layer), "2d")
            target = view_descriptor(level.texture.view(level.mip, layer), "2d", sampled=False)
            gpu.backend.draw_depths(
                gpu.backend.create_view(allocation.handle, source),
                gpu.backend.create_view(texture, target),
                level.texture.format,
            )
    finally:
        gpu.release(allocation)


async def _copy_in(
    gpu: Gpu, level: MipLevel, use: TextureUse, texture: Handle, data: Data, key: int
) -> None:
    """Through a buffer, since a shader cannot write most formats, nor every bit of the others."""
    rows = level.rows
    for band in bands(level, gpu.room):
        size, start = len(band) * rows.pitch, band.start * rows.size
        async with (
            gpu.borrow(size) as buffer,
            gpu.borrow(_PARAMETER_BYTES, _PARAMETER_USAGE) as uniform,
        ):
            commands = await move_rows(gpu, level, use, texture, band, buffer.handle, True)
            if isinstance(data, Generated):
                gpu.backend.write_buffer(uniform.handle, _parameters(data, key, size, rows, start))
                launch = await _generate(gpu, data, uniform.handle, buffer.handle, size, rows)
                commands.insert(0, launch)
            else:
                in_band = as_bytes(data, 0)[start : band.stop * rows.size]
                gpu.backend.write_buffer(buffer.handle, _with_gaps(in_band, rows))
            gpu.submit(commands)
