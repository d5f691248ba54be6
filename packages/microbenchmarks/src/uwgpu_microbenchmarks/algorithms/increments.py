"""Random data whose every running total is known, so that no check has to add up a gigabyte."""

import numpy as np

import uwgpu
from uwgpu import Array


class Increments(uwgpu.Generated):
    """The differences of a random sequence: element i is level(i + 1) - level(i).

    For u32 a level is a full random word. For f32 it is a random byte on a ramp that ends below
    2^22: the elements are small signed integers, any order of adding them is exact, and the ramp
    makes the sum of a long run positive, so that leaving one out always shows.
    """

    wgsl = """let here = (scramble(i, key) & p.x) + (i >> p.y);
    let step = (scramble(i + 1u, key) & p.x) + ((i + 1u) >> p.y) - here;
    return select(step, bitcast<u32>(f32(bitcast<i32>(step))), p.z == 1u);"""

    def __init__(self, dtype: str, count: int) -> None:
        super().__init__(dtype, count)
        self._real = dtype == "f32"
        shift = min(max(count.bit_length() - 22, 0), 31)
        self.parameters = (0xFF if self._real else 0xFFFFFFFF, shift, int(self._real), 0)

    def _rise(self, first: Array, end: Array, key: int) -> Array:
        mask, shift = self.parameters[:2]
        high, low = ((uwgpu.scramble(i, key) & mask) + (i >> shift) for i in (end, first))
        rise: Array = (high - low).astype(self.dtype)
        return rise

    def words(self, index: Array, key: int) -> Array:
        return self._rise(index, index + 1, key).view(np.uint32)

    def totals(self, index: Array, key: int) -> Array:
        """The sums of the elements up to and including each index."""
        return self._rise(np.zeros(1, np.int64), index + 1, key)
