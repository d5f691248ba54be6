"""WGSL's memory layout: the size of a type, and Python values as its bytes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import WorkloadError
from ..quantities import round_up
from ..workload.generated import SCALARS
from .reflection import Module, attribute, split_list

_SUFFIXES = {"f": "f32", "h": "f16", "i": "i32", "u": "u32"}
_SCALARS = SCALARS | {"bool": "<u4"}


@dataclass(frozen=True)
class Layout:
    """A scalar, a sequence of `count` elements (0 for a run-time size), or a struct."""

    size: int
    align: int
    scalar: str = ""
    element: "Layout | None" = None
    count: int = 0
    stride: int = 0
    members: Mapping[str, tuple[int, "Layout"]] = field(default_factory=dict)

    @property
    def innermost(self) -> str:
        """The scalar type that it is made of; empty for a struct."""
        return self.element.innermost if self.element else self.scalar


def layout_of(module: Module, name: str, overrides: Mapping[str, float]) -> Layout:
    """The layout of a type, as the WGSL specification gives it."""

    def number(text: str) -> int:
        if (value := module.evaluate(text, overrides)) is None:
            raise WorkloadError(f"cannot evaluate {text!r} in the type {name}")
        return value

    def sequence(element: Layout, count: int) -> Layout:
        stride = round_up(element.size, element.align)
        return Layout(stride * count, element.align, "", element, count, stride)

    def vector(scalar: Layout, count: int) -> Layout:
        align = scalar.size * (2 if count == 2 else 4)
        return Layout(scalar.size * count, align, "", scalar, count, scalar.size)

    def struct(declarations: list[str]) -> Layout:
        members, end, align = {}, 0, 1
        for text in declarations:
            head, _, declared = text.partition(":")
            member = visit(declared)
            own_align = number(attribute(head, "align") or str(member.align))
            offset = round_up(end, own_align)
            members[re.findall(r"\w+", head)[-1]] = offset, member
            end = offset + number(attribute(head, "size") or str(member.size))
            align = max(align, own_align)
        return Layout(round_up(end, align), align, members=members)

    def visit(text: str) -> Layout:
        head, _, rest = (part.strip() for part in text.strip().partition("<"))
        arguments = split_list(rest.removesuffix(">"))
        if head in module.aliases:
            return visit(module.aliases[head])
        if head in module.structs:
            return struct(module.structs[head])
        if head in _SCALARS:
            size = np.dtype(_SCALARS[head]).itemsize
            return Layout(size, size, head)
        if head == "atomic" and arguments:
            return visit(arguments[0])
        if head == "array" and arguments:
            return sequence(visit(arguments[0]), number(arguments[1]) if arguments[1:] else 0)
        shaped = re.fullmatch(r"(?:vec|mat([234])x)([234])([fhiu]?)", head)
        if not shaped or not (shaped[3] or arguments):
            raise WorkloadError(f"cannot lay out the type {text.strip()!r}")
        column = vector(visit(_SUFFIXES.get(shaped[3]) or arguments[0]), int(shaped[2]))
        return sequence(column, int(shaped[1])) if shaped[1] else column

    return visit(name)


def pack(layout: Layout, value: Any, path: str) -> bytes:
    """A dict as a struct, a list as a vector, array or matrix (of columns), or a number."""
    if layout.scalar:
        return _pack_scalar(layout.scalar, value, path)
    if layout.element:
        if isinstance(value, Mapping | str) or not hasattr(value, "__len__"):
            raise WorkloadError(f"{path} takes a list, not {value!r}")
        if layout.count not in (0, len(value)):
            raise WorkloadError(f"{path} takes {layout.count} values, not {len(value)}")
        items = (pack(layout.element, item, f"{path}[{i}]") for i, item in enumerate(value))
        return b"".join(item.ljust(layout.stride, b"\0") for item in items)
    fields = ", ".join(layout.members)
    if not isinstance(value, Mapping):
        raise WorkloadError(f"{path} takes a dict of {fields}")
    if extra := [name for name in value if name not in layout.members]:
        raise WorkloadError(f"{path} has no field {extra[0]!r}; it has {fields}")
    data = b""
    for name, (offset, member) in layout.members.items():
        if name in value:
            data = data.ljust(offset, b"\0") + pack(member, value[name], f"{path}.{name}")
        elif not name.startswith(("_", "pad")):
            raise WorkloadError(f"{path} needs a value for {name!r}")
    return data.ljust(layout.size, b"\0")


def _pack_scalar(scalar: str, value: Any, path: str) -> bytes:
    dtype = np.dtype(_SCALARS[scalar])
    fits = isinstance(value, int | float | np.number | np.bool_)
    if fits and dtype.kind != "f":
        fits = value % 1 == 0 and np.iinfo(dtype).min <= int(value) <= np.iinfo(dtype).max
    if not fits:
        raise WorkloadError(f"{path} is {scalar}, which cannot hold {value!r}")
    return np.array(value, dtype).tobytes()
