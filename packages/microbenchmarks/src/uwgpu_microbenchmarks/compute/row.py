"""What describes one register-only loop, in WGSL and in NumPy."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from uwgpu import Array
from uwgpu_api_types import Unit


class Step(NamedTuple):
    """An assignment to `x` or `y`, the registers of a chain, and its value by NumPy."""

    wgsl: str
    numpy: Callable[[Array, Array], Array]

    @property
    def target(self) -> str:
        return self.wgsl[0]

    def of_chain(self, chain: int) -> str:
        return re.sub(r"(?<![.\w])[xy]\b", rf"\g<0>{chain}", self.wgsl)


class Seeds(NamedTuple):
    """Each lane starts from one of `choices` evenly spaced values, all exact in its type."""

    first: float
    spacing: float
    choices: int


ODD_WORDS = Seeds(1, 2, 2**30)
K = 0x35C719E2
"""An even integer operand with no pattern in its bits."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Row:
    name: str
    description: str
    counts: str
    scalar: str
    lanes: int = 1
    chains: int = 8
    """The default number of chains: enough to hide the instruction's latency."""
    steps: Sequence[Step]
    """One step, or two that alternate. The last assigns `x`, which is the chain's result."""
    unroll: int
    """Steps of each chain in one trip: a power of two, 4 or more."""
    operations: int = 2
    """What one step of one chain counts."""
    multiply_add: bool = False
    """Whether the steps are multiply-adds. Re-seeding is then the same instruction, and counts."""
    seeds: Seeds
    operands: Mapping[str, tuple[str, object]] = field(default_factory=dict)
    """The type and value of each member of `given` that the steps use."""
    functions: str = ""
    """WGSL that the steps call."""
    accuracy: float = 0
    """The most by which a step's increment may be off, as a share of it; 0 if steps are exact."""
    features: Sequence[str] = ()
    in_default_suite: bool = True

    def vector_of(self, scalar: str) -> str:
        return scalar if self.lanes == 1 else f"vec{self.lanes}<{scalar}>"

    @property
    def value_type(self) -> str:
        return self.vector_of(self.scalar)

    @property
    def total_scalar(self) -> str:
        return "f32" if self.scalar == "f16" else self.scalar

    @property
    def is_float(self) -> bool:
        return self.scalar.startswith("f")

    @property
    def unit(self) -> Unit:
        return "FLOP/s" if self.is_float and not self.name.endswith("convert") else "OP/s"

    @property
    def registers(self) -> list[str]:
        return sorted({step.target for step in self.steps})

    @property
    def unrolling(self) -> list[int]:
        """The steps in each of the nested functions that make up a trip."""
        sizes = [len(self.steps)]
        while sizes[-1] < self.unroll:
            sizes.append(min(4 * sizes[-1], self.unroll))
        return sizes[1:]

    @property
    def operations_a_trip(self) -> int:
        """Of one chain."""
        reseeding = 2 * self.lanes * len(self.registers) if self.multiply_add else 0
        return self.unroll * self.operations + reseeding

    def reseed(self, register: str, seed: str) -> str:
        if self.is_float:
            return f"{register} = fma({register}, zero, {seed});"
        if self.multiply_add:
            return f"{register} = {register} * zero + {seed};"
        return f"{register} = ({register} & zero) ^ {seed};"


@functools.lru_cache(maxsize=64)
def fitted(row: Row, chains: int, brief: bool = False, emulated: bool = False) -> Row:
    """The row with fewer steps for more chains, so that its loop outgrows no instruction cache.

    A `brief` loop is a quarter as long, and 32 steps at most. An `emulated` step takes eight
    instructions or more, so the loop has an eighth of them. FXC would take half a minute over all.
    """
    unroll = min(row.unroll // 4, 32) if brief else row.unroll
    most_steps = row.unroll * row.chains // (8 if emulated else 1)
    while unroll * chains > most_steps:
        unroll //= 2
    return replace(row, unroll=max(unroll, 4))
