"""Gives a resource its contents: a host array, generated words, poison or zeros."""

import functools

import numpy as np

from ..backends.protocol import Handle, Kernel, Slot, Usage
from ..quantities import ceil_div
from ..wgsl.template import Shaders
from ..workload.generated import Array, Constant, Generated
from ..workload.resources import FORMATS, Data, Resource, Texture
from ..workload.steps import fold
from .gpu import Allocation, Gpu
from .recording import Launch

_WORDS_A_THREAD = 8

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


@functools.lru_cache(maxsize=64)
def _kernel(body: str, format: str | None, texel_words: int) -> Kernel:
    wgsl = Shaders(__file__)(
        "fill.wgsl",
        body=body,
        format=format,
        texel=format and FORMATS[format].texel,
        texel_words=texel_words,
        per_thread=_WORDS_A_THREAD,
    )
    target = Slot(1, "buffer", (("type", "storage"),))
    if format:
        target = Slot(1, "storageTexture", (("access", "write-only"), ("format", format)))
    return Kernel(wgsl, "main", (), ((Slot(0, "buffer", (("type", "uniform"),)), target),))


def as_bytes(array: Array, size: int) -> Array:
    """An array's bytes, with zeros after them up to `size`."""
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return data if data.size >= size else np.pad(data, (0, size - data.size))


class Filler:
    """Writes one resource's contents, as often as it is asked to."""

    def __init__(self, gpu: Gpu, resource: Resource, handle: Handle) -> None:
        self._gpu, self._resource, self._handle = gpu, resource, handle
        self._launch: Launch | None = None
        self._written: list[int] = []
        self.parameters: Allocation | None = None

    async def fill(self, key: int, poison: int) -> list[Launch]:
        """Queues the write of a host array, or returns the dispatch that generates the words."""
        backend, resource = self._gpu.backend, self._resource
        data = contents_before(resource, poison)
        if not isinstance(data, Generated):
            if isinstance(resource, Texture):
                backend.write_texture(self._handle, as_bytes(data, 0), resource.row_bytes)
            else:
                backend.write_buffer(self._handle, as_bytes(data, resource.nbytes))
            return []
        if self.parameters is None:
            self.parameters = await self._gpu.buffer(32, Usage.UNIFORM | Usage.COPY_DST)
        if self._launch is None:
            self._launch = await self._bind(data, self.parameters.handle)
        words = [*data.parameters, key, resource.nbytes // 4]
        if words != self._written:
            backend.write_buffer(self.parameters.handle, as_bytes(np.array(words, np.uint32), 32))
            self._written = words
        return [self._launch]

    async def _bind(self, data: Generated, parameters: Handle) -> Launch:
        resource = self._resource
        if isinstance(resource, Texture):
            kernel = _kernel(data.wgsl, resource.format, resource.row_bytes // resource.width // 4)
            x, y = ceil_div(resource.width, 32), ceil_div(resource.height, 8)
        else:
            kernel = _kernel(data.wgsl, None, 0)
            x, y = fold(ceil_div(resource.nbytes, 4 * 256 * _WORDS_A_THREAD))
        handles = {(0, 0): parameters, (0, 1): self._handle}
        return await self._gpu.launch(kernel, handles, (x, y, 1))
