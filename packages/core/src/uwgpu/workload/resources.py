"""The buffers of a workload, and what they share with textures."""

import math
import numbers
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ..errors import WorkloadError
from ..quantities import round_up
from .generated import Array, Generated, Shape, as_dtype, as_shape

Role: TypeAlias = Literal["input", "output", "state", "scratch"]
Data: TypeAlias = Array | Generated


class Rows(NamedTuple):
    """Data with gaps on the device: each `size` bytes of it start `pitch` bytes after the last.

    For `array<vec3f>` the size is 12 and the pitch 16.
    """

    size: int
    pitch: int


class Resource:
    """Memory on the device, seen as a flat array of `count` elements. Each object is one such."""

    rows: Rows | None = None
    """Its gaps, if it has any in a buffer. They are no part of its shape or its indices."""

    def __init__(self, role: Role, dtype: DTypeLike, shape: Shape, data: Data | None) -> None:
        self.role, self.dtype, self.shape = role, as_dtype(dtype), as_shape(shape)
        self.data = np.ascontiguousarray(data) if isinstance(data, np.ndarray) else data
        self.count = math.prod(self.shape)
        self.nbytes = round_up(self.count * self.dtype.itemsize, 4)
        if min(self.shape, default=1) < 1:
            raise WorkloadError(f"a buffer or texture cannot have the shape {self.shape}")


class Part(NamedTuple):
    """The elements of a resource that a check looks at, and the shape in which it sees them."""

    resource: Resource
    places: range
    shape: tuple[int, ...]

    @classmethod
    def whole(cls, resource: Resource) -> "Part":
        return cls(resource, range(resource.count), resource.shape)


def whole_number(name: str, value: object, least: int = 0) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise WorkloadError(
            f"`{name}` must be a whole number of at least {least}, not {value!r:.40}"
        )
    return int(value)


class Buffer(Resource):
    """`pad` rounds the allocation up to a multiple of that many elements, for vec4 access."""

    def __init__(
        self, role: Role, dtype: DTypeLike, shape: Shape, data: Data | None, pad: int
    ) -> None:
        super().__init__(role, dtype, shape, data)
        self.nbytes = round_up(round_up(self.count, pad) * self.dtype.itemsize, 4)
        self.raw = False
        """Whether it was made of `bytes`, which a variable of any type takes as they are."""

    def range(self, offset: int, size: int | None = None) -> "BufferRange":
        """`size` bytes from `offset` on, or all the rest, to bind or to check."""
        offset = whole_number("offset", offset)
        size = self.nbytes - offset if size is None else whole_number("size", size, least=1)
        if size < 1 or offset + size > self.nbytes:
            raise WorkloadError(
                f"the range at byte {offset:,} reaches beyond its buffer of {self.nbytes:,} bytes"
            )
        if offset % 4 or size % 4:
            raise WorkloadError("a range's offset and size are in bytes, and multiples of 4")
        return BufferRange(self, offset, size)


@dataclass(frozen=True)
class BufferRange:
    """Some bytes of a buffer."""

    buffer: Buffer
    offset: int
    size: int

    @property
    def part(self) -> Part:
        """The elements that a check of it sees."""
        buffer = self.buffer
        each = buffer.dtype.itemsize
        places = range(buffer.count)[self.offset // each : (self.offset + self.size) // each]
        if self.offset % each or self.size % each or not places:
            raise WorkloadError(f"a range in a check must hold whole elements, of {each} bytes")
        return Part(buffer, places, (len(places),))


class _Filled(Buffer):
    def __init__(self, role: Role, data: Data | bytes, pad: int) -> None:
        array = np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data
        if not isinstance(array, np.ndarray | Generated):
            raise WorkloadError(
                f"a buffer is made of a NumPy array, Random or bytes, not {type(data).__name__}"
            )
        super().__init__(role, array.dtype, array.shape, array, pad)
        self.raw = isinstance(data, bytes)


class Input(_Filled):
    """Only read."""

    def __init__(self, data: Data | bytes, *, pad: int = 1) -> None:
        super().__init__("input", data, pad)


class State(_Filled):
    """Updated in place. Restored before each sample."""

    def __init__(self, data: Data | bytes, *, pad: int = 1) -> None:
        super().__init__("state", data, pad)


class Output(Buffer):
    """Written anew by each iteration. Poisoned before each sample."""

    def __init__(self, dtype: DTypeLike, shape: Shape, *, pad: int = 1) -> None:
        super().__init__("output", dtype, shape, None, pad)


class Scratch(Buffer):
    """Working memory. Zeroed before each sample, then left as the iterations leave it."""

    def __init__(self, dtype: DTypeLike, shape: Shape, *, pad: int = 1) -> None:
        super().__init__("scratch", dtype, shape, None, pad)
