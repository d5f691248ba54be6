"""A random permutation that needs no table, so that a shader and NumPy can both work it out."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

import uwgpu
from uwgpu import Array

KEYS = (0x9E3779B9, 0x7F4A7C15, 0xF39CC060)
"""One for each round. The keys in reverse give the inverse permutation."""


def index_bits(count: int) -> int:
    """The bits that hold any index below `count`."""
    return (count - 1).bit_length()


def shuffled(index: Array, count: int, keys: Sequence[int] = KEYS) -> Array:
    """NumPy's twin of permutation.wgsl: where each index goes, within `range(count)`."""
    bits = index_bits(count)
    low_bits = bits // 2
    place, outside = index.astype(np.uint32), np.ones(index.shape, bool)
    while outside.any():
        high, low = place >> low_bits, place % 2**low_bits
        high ^= uwgpu.scramble(low, keys[0]) % 2 ** (bits - low_bits)
        low ^= uwgpu.scramble(high, keys[1]) % 2**low_bits
        high ^= uwgpu.scramble(low, keys[2]) % 2 ** (bits - low_bits)
        place = np.where(outside, high << low_bits | low, place)
        outside = place >= count
    return place.astype(np.int64)


class Shuffled(uwgpu.Generated):
    """Words in random order, each a known function of its rank.

    Element i has the rank `shuffled(i)`, so every rank below the count occurs once. What a sort
    or a histogram must give then follows from the ranks, with no pass over the data.
    """

    def __init__(self, count: int, wgsl_of_rank: str, parameters: tuple[int, int]) -> None:
        """`wgsl_of_rank` returns the word of `rank`, and finds the parameters in p.z and p.w."""
        super().__init__("u32", count)
        self.count = count
        self.parameters = (count, index_bits(count), *parameters)
        keys = [f"key ^ {each}u" for each in KEYS]
        self.wgsl = "\n".join(
            [
                "let count = p.x; let bits = p.y; var at = i % count;",
                uwgpu.Shaders(__file__)("permutation.wgsl", keys=keys),
                "let rank = at;",
                wgsl_of_rank,
            ]
        )

    @abstractmethod
    def of_rank(self, rank: Array, key: int) -> Array:
        """NumPy's twin of `wgsl_of_rank`."""

    def words(self, index: Array, key: int) -> Array:
        return self.of_rank(shuffled(index, self.count, [key ^ each for each in KEYS]), key)

    def places(self, rank: Array, key: int) -> Array:
        """The indices of the elements that have these ranks."""
        return shuffled(rank, self.count, [key ^ each for each in reversed(KEYS)])
