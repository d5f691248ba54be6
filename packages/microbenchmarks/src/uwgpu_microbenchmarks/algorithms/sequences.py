"""Random data whose every running result is known, so that no check goes through a gigabyte."""

from abc import abstractmethod

import numpy as np

import uwgpu
from uwgpu import Array

OPERATIONS = ("sum", "min", "max")


class Foreseen(uwgpu.Generated):
    """Data that knows its own inclusive scan."""

    @abstractmethod
    def running(self, index: Array, key: int) -> Array:
        """The elements up to and including each index, combined."""


class Increments(Foreseen):
    """The differences of a random sequence: element i is level(i + 1) - level(i).

    For u32 a level is a full random word. For f32 it is a random byte on a ramp that ends below
    2^22: the elements are small signed integers, any order of adding them is exact, and the ramp
    makes the sum of a long run positive, so that leaving one out always shows.

    `dense` f32 levels have 23 random bits, on a ramp of about 2^27. They do not compress, but
    their sums are rounded.
    """

    wgsl = """let here = (scramble(i, key) & p.x) + (i >> p.y) * p.w;
    let step = (scramble(i + 1u, key) & p.x) + ((i + 1u) >> p.y) * p.w - here;
    return select(step, bitcast<u32>(f32(bitcast<i32>(step))), p.z == 1u);"""

    def __init__(self, dtype: str, count: int, dense: bool = False) -> None:
        super().__init__(dtype, count)
        mask, ramp_bits = 0xFF if dtype == "f32" else 0xFFFFFFFF, 22
        slope = 1
        if dense:
            mask, ramp_bits = 2**23 - 1, 27
            slope = 2 ** min(max(ramp_bits - count.bit_length(), 0), 22)
        shift = min(max(count.bit_length() - ramp_bits, 0), 31)
        self.parameters = (mask, shift, int(dtype == "f32"), slope)

    def rise(self, first: Array, end: Array, key: int) -> Array:
        """The sums of the elements from each first index to just before each end."""
        mask, shift, _, slope = self.parameters
        high, low = ((uwgpu.scramble(i, key) & mask) + (i >> shift) * slope for i in (end, first))
        rise: Array = (high - low).astype(self.dtype)
        return rise

    def words(self, index: Array, key: int) -> Array:
        return self.rise(index, index + 1, key).view(np.uint32)

    def running(self, index: Array, key: int) -> Array:
        return self.rise(np.zeros(1, np.int64), index + 1, key)


class Records(Foreseen):
    """Random values, among which each block of about sqrt(n) has one new maximum, or minimum.

    A record stands at a random place in its block, and the first at index 0. Records are words
    from 2^30 up, and the others are below. For a minimum the order is turned round, by the sign
    of an f32 or by all bits of a u32.
    """

    wgsl = """let block = i >> p.x;
    let place = select(0u, scramble(block, ~key) % (1u << p.x), block > 0u);
    let record = 0x40000000u + block * p.y + scramble(block, key) % p.y;
    let other = 0x00800000u + scramble(i, key) % 0x3F800000u;
    return select(other, record, i == (block << p.x) + place) ^ p.z;"""

    def __init__(self, dtype: str, count: int, operation: str) -> None:
        super().__init__(dtype, count)
        self._block_bits = count.bit_length() // 2
        # As f32, no word is subnormal or infinite.
        self._step = max(0x3F000000 // ((count >> self._block_bits) + 1), 1)
        reversal = 0x80000000 if dtype == "f32" else 0xFFFFFFFF
        self._flip = reversal if operation == "min" else 0
        self.parameters = (self._block_bits, self._step, self._flip, 0)

    def _place(self, block: Array, key: int) -> Array:
        within = uwgpu.scramble(block, key ^ 0xFFFFFFFF) % 2**self._block_bits
        place: Array = (block << self._block_bits) + within * (block > 0)
        return place

    def _record(self, block: Array, key: int) -> Array:
        record = 0x40000000 + block * self._step + uwgpu.scramble(block, key) % self._step
        words: Array = (record ^ self._flip).astype(np.uint32)
        return words

    def words(self, index: Array, key: int) -> Array:
        block = index >> self._block_bits
        other = (0x00800000 + uwgpu.scramble(index, key) % 0x3F800000) ^ np.uint32(self._flip)
        return np.where(index == self._place(block, key), self._record(block, key), other)

    def running(self, index: Array, key: int) -> Array:
        block = index >> self._block_bits
        return self._record(block - (index < self._place(block, key)), key).view(self.dtype)


def identity(operation: str, dtype: str) -> float:
    """The value that changes no other, as in operation.wgsl. WGSL has no infinity."""
    highest = float(np.finfo(np.float32).max) if dtype == "f32" else 2**32 - 1
    lowest = -highest if dtype == "f32" else 0
    return {"sum": 0, "min": highest, "max": lowest}[operation]
