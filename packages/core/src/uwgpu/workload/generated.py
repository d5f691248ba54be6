"""Inputs that the GPU makes from the index, and that NumPy can recompute at any index."""

import math
from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..errors import WorkloadError

Array: TypeAlias = NDArray[Any]
Words: TypeAlias = NDArray[np.uint32]
Shape: TypeAlias = int | tuple[int, ...]

# WGSL names win over NumPy's: "u8" is one byte here, and "f16" two.
SCALARS = {
    "u8": "<u1",
    "f16": "<f2",
    "f32": "<f4",
    "i32": "<i4",
    "u32": "<u4",
    "f64": "<f8",
    "i64": "<i8",
    "u64": "<u8",
}


def as_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """A NumPy type from a WGSL scalar name such as `f32`, or from anything NumPy accepts."""
    return np.dtype(SCALARS.get(dtype, dtype) if isinstance(dtype, str) else dtype)


def as_shape(shape: Shape) -> tuple[int, ...]:
    return tuple(map(int, shape)) if isinstance(shape, tuple) else (int(shape),)


def scramble(index: Array, key: int) -> Words:
    """NumPy's twin of `scramble` in scramble.wgsl: for each key, a permutation of all u32."""
    x = index.astype(np.uint32) * np.uint32(0x9E3779B1)
    x ^= np.uint32(key)
    x ^= x >> 16
    x *= np.uint32(0x85EBCA6B)
    x ^= x >> 13
    x *= np.uint32(0xC2B2AE35)
    x ^= x >> 16
    return x


class Generated(ABC):
    """Contents given twice, in WGSL and in NumPy, as a function of the 32-bit word's index.

    `wgsl` is the body of `fn word(i: u32, key: u32, p: vec4u) -> u32`, and may call
    `scramble(i, key)`. `p` holds `parameters`. The key changes with the seed and the buffer.
    """

    wgsl: str
    parameters: tuple[int, int, int, int] = (0, 0, 0, 0)

    def __init__(self, dtype: DTypeLike, shape: Shape) -> None:
        self.dtype, self.shape = as_dtype(dtype), as_shape(shape)

    @abstractmethod
    def words(self, index: Array, key: int) -> Words:
        """What `wgsl` returns for these word indices."""

    def values(self, index: Array, key: int) -> Array:
        """The elements at these flat indices."""
        flat = index.ravel()
        if self.dtype.itemsize >= 4:
            span = self.dtype.itemsize // 4
            flat = flat if span == 1 else (flat[:, None] * span + np.arange(span)).ravel()
            return self.words(flat, key).view(self.dtype).reshape(index.shape)
        lanes = 4 // self.dtype.itemsize
        packed = self.words(flat // lanes, key).view(self.dtype).reshape(-1, lanes)
        picked: Array = packed[np.arange(flat.size), flat % lanes]
        return picked.reshape(index.shape)


class Constant(Generated):
    """Every word the same."""

    wgsl = "return p.x;"

    def __init__(self, dtype: DTypeLike, shape: Shape, word: int = 0) -> None:
        super().__init__(dtype, shape)
        self.parameters = (word, 0, 0, 0)

    def words(self, index: Array, key: int) -> Words:
        return np.full(index.shape, self.parameters[0], np.uint32)


class Random(Generated):
    """Uniform values from `low` up to but not including `high`, the same on every host.

    Floats default to [-1, 1), and integers to all their bits. `whole=True` makes floats whole
    numbers, whose sums are exact.
    """

    def __init__(
        self,
        dtype: DTypeLike,
        shape: Shape,
        low: float | None = None,
        high: float | None = None,
        *,
        whole: bool = False,
    ) -> None:
        super().__init__(dtype, shape)
        is_float = self.dtype.kind == "f"
        self.low: float = -math.inf
        self.high: float = math.inf
        if not is_float and low is None and high is None:
            self._span, self.wgsl = 0, "return scramble(i, key);"
            return
        if self.dtype.name not in ("float16", "float32", "int32", "uint32"):
            raise WorkloadError(f"Random makes a range of f16, f32, i32 or u32, not {self.dtype}")
        low = (-1 if is_float and high is None else 0) if low is None else low
        high = 1 if high is None else high
        self.low, self.high = low, high
        # A value is a whole number of steps of a power of two, so no host rounds it.
        self._step = 1.0
        if is_float:
            info = np.finfo(self.dtype)
            top = 2.0 ** math.ceil(math.log2(max(abs(low), abs(high), float(info.tiny))))
            self._step = max(top * float(info.epsneg), float(info.tiny), float(whole))
        self._first = math.ceil(low / self._step)
        self._span = math.ceil(high / self._step) - self._first
        if not 0 < self._span < 2**32:
            raise WorkloadError(f"Random cannot make {self.dtype} values from {low} to {high}")
        step_bits = int(np.float32(self._step).view(np.uint32))
        self.parameters = (self._first % 2**32, self._span, step_bits, 0)
        steps = "p.x + scramble({}, key) % p.y"
        real = f"f32(bitcast<i32>({steps})) * bitcast<f32>(p.z)"
        pair = f"{real.format('2u * i')}, {real.format('2u * i + 1u')}"
        self.wgsl = {
            "float16": f"return pack2x16float(vec2f({pair}));",
            "float32": f"return bitcast<u32>({real.format('i')});",
        }.get(self.dtype.name, f"return {steps.format('i')};")

    def words(self, index: Array, key: int) -> Words:
        if not self._span:
            return scramble(index, key)
        if self.dtype.itemsize == 2:
            index = (2 * index[:, None] + np.arange(2)).ravel()
        return self._draw(index, key).view(np.uint32)

    def values(self, index: Array, key: int) -> Array:
        return self._draw(index, key) if self._span else super().values(index, key)

    def _draw(self, index: Array, key: int) -> Array:
        steps = scramble(np.atleast_1d(index), key) % np.uint32(self._span)
        steps += np.uint32(self.parameters[0])
        if self.dtype.kind != "f":
            return steps.view(self.dtype).reshape(index.shape)
        real: Array = steps.view(np.int32).astype(np.float32) * np.float32(self._step)
        return real.astype(self.dtype, copy=False).reshape(index.shape)
