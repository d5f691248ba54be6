"""A ring of pointers: one cycle through every node of a buffer, in an order no prefetcher knows.

The order is that of a congruential generator whose period is the next power of two. States
that are no node are passed over.
"""

import numpy as np

import uwgpu
from uwgpu import Array
from uwgpu.workload.generated import Words

NODE_WORDS = 16
"""A node is 64 bytes, and its first word is the index of the next node's first word."""
MULTIPLIER, INCREMENT = 1664525, 1013904223


def leaps(count: int) -> tuple[Words, Words]:
    """For 1 to `count` steps of the generator, the multiplier and increment that take them."""
    powers = np.cumprod(np.full(count, MULTIPLIER, np.uint32), dtype=np.uint32)
    sums = np.cumsum(powers, dtype=np.uint32) - powers + np.uint32(1)
    return powers, sums * np.uint32(INCREMENT)


class Ring(uwgpu.Generated):
    wgsl = f"""if i % {NODE_WORDS}u != 0u {{ return scramble(i, key); }}
    var node = i / {NODE_WORDS}u;
    loop {{
        node = (node * {MULTIPLIER}u + {INCREMENT}u) & p.y;
        if node < p.x {{ break; }}
    }}
    return node * {NODE_WORDS}u;"""

    def __init__(self, size: int) -> None:
        self.nodes = uwgpu.ceil_div(size, 4 * NODE_WORDS)
        self.period = 1 << (self.nodes - 1).bit_length()
        super().__init__("u32", self.nodes * NODE_WORDS)
        self.parameters = (self.nodes, self.period - 1, 0, 0)

    def words(self, index: Array, key: int) -> Words:
        node = (index // NODE_WORDS).astype(np.uint32)
        moving = np.ones(node.shape, bool)
        while moving.any():
            node[moving] = (node[moving] * MULTIPLIER + INCREMENT) & (self.period - 1)
            moving = node >= self.nodes
        return np.where(index % NODE_WORDS, uwgpu.scramble(index, key), node * NODE_WORDS)

    def walk(self, start: int, hops: int) -> Words:
        """The word indices at which the hops from `start` land."""
        # More than half of the states are nodes, so these are enough, or else a whole lap.
        multipliers, increments = leaps(min(self.period, 4 * hops + 1024))
        states = (multipliers * np.uint32(start // NODE_WORDS) + increments) & (self.period - 1)
        return np.resize(states[states < self.nodes], hops) * np.uint32(NODE_WORDS)
