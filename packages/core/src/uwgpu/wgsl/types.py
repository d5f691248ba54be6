"""The types of WGSL variables, with the memory layout that the specification gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..quantities import round_up

SCALAR_TYPES: Mapping[str, np.dtype[Any]] = {
    "bool": np.dtype(np.bool_),
    "f16": np.dtype("<f2"),
    "f32": np.dtype("<f4"),
    "i32": np.dtype("<i4"),
    "u32": np.dtype("<u4"),
    # These are extensions, of wgpu or of Dawn's subgroup matrices.
    "f64": np.dtype("<f8"),
    "i64": np.dtype("<i8"),
    "u64": np.dtype("<u8"),
    "i16": np.dtype("<i2"),
    "u16": np.dtype("<u2"),
    "i8": np.dtype("<i1"),
    "u8": np.dtype("<u1"),
}


class Member(NamedTuple):
    offset: int
    layout: "Layout"


@dataclass(frozen=True, eq=False)
class Layout:
    """A type that lives in memory. Sizes, offsets and strides are in bytes.

    A vector is a sequence of scalars, a matrix one of column vectors, and an array one of
    anything. An array whose length is set by its buffer has a `count` of 0, and it counts as
    one element in `size`, which is thus the least that a binding must hold.
    """

    kind: Literal["scalar", "atomic", "vector", "matrix", "array", "struct", "bytes"]
    name: str
    size: int
    align: int
    scalars: frozenset[str]
    """The names of the scalar types that it is made of."""
    element: "Layout | None" = None
    count: int = 0
    stride: int = 0
    members: Mapping[str, Member] = field(default_factory=dict, repr=False)

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """Its scalars' NumPy type, if they are all of one."""
        return SCALAR_TYPES[min(self.scalars)] if len(self.scalars) == 1 else None

    @property
    def runtime_sized(self) -> bool:
        """Whether it is, or ends in, an array whose length is set by its buffer."""
        if self.members:
            return [*self.members.values()][-1].layout.runtime_sized
        return self.kind == "array" and not self.count

    @property
    def innermost(self) -> "Layout":
        """The scalar, atomic or struct that a sequence comes down to."""
        return self.element.innermost if self.element else self


def scalar(name: str) -> Layout:
    size = 4 if name == "bool" else SCALAR_TYPES[name].itemsize
    return Layout("scalar", name, size, size, frozenset([name]))


def atomic(of: Layout) -> Layout:
    return Layout("atomic", f"atomic<{of.name}>", of.size, of.align, of.scalars)


def vector(of: Layout, count: int) -> Layout:
    name, align = f"vec{count}<{of.name}>", of.size * (2 if count == 2 else 4)
    return Layout("vector", name, of.size * count, align, of.scalars, of, count, of.size)


def matrix(of: Layout, columns: int, rows: int) -> Layout:
    name, column = f"mat{columns}x{rows}<{of.name}>", vector(of, rows)
    stride = column.align
    return Layout("matrix", name, stride * columns, stride, of.scalars, column, columns, stride)


def array(of: Layout, count: int) -> Layout:
    name = f"array<{of.name}, {count}>" if count else f"array<{of.name}>"
    stride = round_up(of.size, of.align)
    return Layout("array", name, stride * max(count, 1), of.align, of.scalars, of, count, stride)


def untyped_bytes(size: int) -> Layout:
    """WGSL's `buffer` type, which a shader views as other types."""
    return Layout("bytes", f"buffer<{size}>" if size else "buffer", size or 4, 4, frozenset())


def struct(name: str, members: Sequence[tuple[str, Layout, int, int]]) -> Layout:
    """A struct, from the name, type, alignment and size of each member."""
    placed: dict[str, Member] = {}
    end, largest_align = 0, 1
    for member, layout, align, size in members:
        placed[member] = Member(round_up(end, align), layout)
        end, largest_align = placed[member].offset + size, max(largest_align, align)
    scalars = frozenset(name for _, layout in placed.values() for name in layout.scalars)
    size = round_up(end, largest_align)
    return Layout("struct", name, size, largest_align, scalars, members=placed)


@dataclass(frozen=True)
class TextureType:
    """A texture binding. The words are those of WebGPU's bind group layouts."""

    name: str
    dimension: str
    """`1d`, `2d`, `2d-array`, `3d`, `cube` or `cube-array`."""
    sample_type: str = ""
    """`float`, `sint`, `uint` or `depth`; empty for a storage texture."""
    format: str = ""
    access: str = ""
    """`read-only`, `write-only` or `read-write`; empty for a sampled texture."""


@dataclass(frozen=True)
class SamplerType:
    name: str
    comparison: bool


Type: TypeAlias = Layout | TextureType | SamplerType
