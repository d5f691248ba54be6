"""The buffers, textures and samplers of a workload. Each object is one thing on the device."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ..errors import WorkloadError
from ..quantities import round_up
from .generated import Array, Generated, Shape, as_dtype, as_shape

Role: TypeAlias = Literal["input", "output", "state", "scratch"]
Data: TypeAlias = Array | Generated


class Resource:
    """Memory on the device, seen as a flat array of `count` elements."""

    def __init__(self, role: Role, dtype: DTypeLike, shape: Shape, data: Data | None) -> None:
        self.role, self.dtype, self.shape = role, as_dtype(dtype), as_shape(shape)
        self.data = np.ascontiguousarray(data) if isinstance(data, np.ndarray) else data
        self.count = math.prod(self.shape)
        self.nbytes = round_up(self.count * self.dtype.itemsize, 4)
        if min(self.shape, default=1) < 1:
            raise WorkloadError(f"a buffer or texture cannot have the shape {self.shape}")


@dataclass(frozen=True)
class Padding:
    """Gaps between a buffer's elements: of every `stride` on the device, only `places` are used.

    For `array<vec3f>`, the places are (0, 1, 2) and the stride is 4.
    """

    places: tuple[int, ...]
    stride: int


class Buffer(Resource):
    """`pad` rounds the allocation up to a multiple of that many elements, for vec4 access."""

    def __init__(
        self, role: Role, dtype: DTypeLike, shape: Shape, data: Data | None, pad: int
    ) -> None:
        super().__init__(role, dtype, shape, data)
        self.nbytes = round_up(round_up(self.count, pad) * self.dtype.itemsize, 4)
        self.raw = False
        """Whether it was made of `bytes`, which a variable of any type takes as they are."""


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
    """Written anew by each iteration. Every bit is set before each sample: NaN, for floats."""

    def __init__(self, dtype: DTypeLike, shape: Shape, *, pad: int = 1) -> None:
        super().__init__("output", dtype, shape, None, pad)


class Scratch(Buffer):
    """Working memory. Zero at first, then left as the iterations leave it."""

    def __init__(self, dtype: DTypeLike, shape: Shape, *, pad: int = 1) -> None:
        super().__init__("scratch", dtype, shape, None, pad)


@dataclass(frozen=True)
class Format:
    """A texture format: its channels, and the WGSL that makes a texel of its words `w(k)`."""

    scalar: str
    channels: int
    texel: str


def _words(count: int) -> str:
    return f"vec4u({', '.join(f'w({k}u)' if k < count else '0u' for k in range(4))})"


FORMATS = {
    "rgba8uint": Format("u8", 4, "(vec4u(w(0u)) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u)"),
    "rgba8unorm": Format("u8", 4, "unpack4x8unorm(w(0u))"),
    "rgba16float": Format("f16", 4, "vec4f(unpack2x16float(w(0u)), unpack2x16float(w(1u)))"),
    "r32uint": Format("u32", 1, _words(1)),
    "r32sint": Format("i32", 1, f"bitcast<vec4i>({_words(1)})"),
    "r32float": Format("f32", 1, f"bitcast<vec4f>({_words(1)})"),
    "rgba32uint": Format("u32", 4, _words(4)),
    "rgba32float": Format("f32", 4, f"bitcast<vec4f>({_words(4)})"),
}


class Texture(Resource):
    """A 2-D texture, seen as an array of (height, width, channels).

    It is an input if it has `data`, and otherwise an output, unless `role` says more.
    """

    def __init__(
        self,
        format: str,
        width: int,
        height: int,
        data: Data | None = None,
        *,
        role: Role | None = None,
    ) -> None:
        if format not in FORMATS:
            raise WorkloadError(f"texture format {format!r} is not one of {', '.join(FORMATS)}")
        self.format, self.width, self.height = format, width, height
        shape = (height, width, FORMATS[format].channels)
        role = role or ("output" if data is None else "input")
        super().__init__(role, FORMATS[format].scalar, shape, data)
        self.row_bytes = self.nbytes // height
        if data is not None and (data.dtype, math.prod(data.shape)) != (self.dtype, self.count):
            raise WorkloadError(
                f"a {width}x{height} {format} texture takes {self.dtype} data of shape {shape}, "
                f"not {data.dtype} of shape {data.shape}"
            )


@dataclass(frozen=True)
class Sampler:
    filter: Literal["linear", "nearest"] = "linear"
    address: Literal["clamp-to-edge", "repeat", "mirror-repeat"] = "clamp-to-edge"
