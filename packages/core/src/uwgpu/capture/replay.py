"""A benchmark in the making: the resources, steps and checks that its function will spell out."""

import builtins
import keyword
import pprint
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..wgsl.types import SCALAR_TYPES
from .recording import Store

_RESERVED = {
    *keyword.kwlist,
    *vars(builtins),
    *("uwgpu", "np", "nan", "inf", "data", "device", "constants", "steps", "checks"),
}
"""What a variable of a written function cannot be called."""
_WINDOWS_DEVICES = (
    *("con", "prn", "aux", "nul"),
    *(f"{port}{number}" for port in ("com", "lpt") for number in range(10)),
)
"""No file can have these names there."""
_LONGEST_NAME = 40
_LINE_WIDTH = 88


class Code(str):
    """Python that we have written. Any other text, such as a page's, is written as a string."""

    def __repr__(self) -> str:
        return str(self)


def call(function: str, *arguments: object, **keywords: object) -> Code:
    """The text of a call, on one line if it fits. Keywords that are None are left out."""
    parts = [literal(argument) for argument in arguments]
    parts += [f"{name}={literal(value)}" for name, value in keywords.items() if value is not None]
    return _bracketed(f"{function}(", parts, ")")


def literal(value: object) -> str:
    """The Python for a value, over several lines if it is long."""
    if isinstance(value, np.dtype):
        names = [name for name, dtype in SCALAR_TYPES.items() if dtype == value]
        # To NumPy `u8` is eight bytes.
        if (names and value.itemsize == 4) or value == np.float16:
            return literal(names[0])
        return f"np.{value!r}" if value.names else literal(value.name)
    if isinstance(value, Mapping):
        return _bracketed(
            "{", [f"{literal(key)}: {literal(item)}" for key, item in value.items()], "}"
        )
    if isinstance(value, list) and not all(isinstance(item, int | float) for item in value):
        return _bracketed("[", [literal(item) for item in value], "]")
    if isinstance(value, str) and not isinstance(value, Code) and not {'"', "'"} & set(value):
        return f'"{repr(value)[1:-1]}"'
    return repr(value) if isinstance(value, str) else pprint.pformat(value, compact=True)


def _bracketed(opening: str, parts: list[str], closing: str) -> Code:
    line = opening + ", ".join(parts) + closing
    if len(line) <= _LINE_WIDTH - 16 and "\n" not in line:
        return Code(line)
    lines = textwrap.indent("".join(f"{part},\n" for part in parts), "    ")
    return Code(f"{opening}\n{lines}{closing}")


class Names:
    """Hands out distinct names of a-z, 0-9 and a joiner, which recall any text."""

    def __init__(self, joiner: str, reserved: Iterable[str]) -> None:
        self._joiner, self._taken = joiner, set(reserved)
        self._uses: Counter[str] = Counter()

    def new(self, text: str) -> str:
        """`MatMul<f32>` gives `mat_mul_f32`, and then `mat_mul_f32_2`."""
        joiner = self._joiner
        words = re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower())
        if not words or words[0][0].isdigit():
            words.insert(0, "unnamed")
        name = stem = joiner.join(words)[:_LONGEST_NAME].strip(joiner)
        while name in self._taken:
            self._uses[stem] += 1
            name = f"{stem}{joiner}{self._uses[stem] + 1}"
        self._taken.add(name)
        return name


class ShaderFiles:
    """The name of the file of each distinct shader."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self._stems = Names("-", _WINDOWS_DEVICES)

    def name_of(self, code: str, label: str) -> str:
        if code not in self.names:
            self.names[code] = self._stems.new(label) + ".wgsl"
        return self.names[code]


@dataclass(eq=False)
class Replay:
    """One benchmark of a capture."""

    name: str
    description: str
    store: Store
    axes: dict[str, bool | int | float] = field(default_factory=dict)
    variables: dict[Code, Code] = field(default_factory=dict)
    """The function's variables, in order, each with the expression that makes it."""
    steps: list[Code] = field(default_factory=list)
    checks: list[Code] = field(default_factory=list)
    can_fail: bool = False
    """Whether a check would notice that the steps did nothing."""
    snapshots: set[str] = field(default_factory=set)
    shaders: set[str] = field(default_factory=set)
    """The files that it reads."""
    footprint: int = 0
    """Bytes on the device."""
    _names: Names = field(default_factory=lambda: Names("_", _RESERVED))
    _shared: dict[Code, Code] = field(default_factory=dict)

    def keep(self, data: bytes) -> str:
        """The name under which the capture's archive will have some data."""
        name = self.store.add(data)
        self.snapshots.add(name)
        return name

    def declare(self, hint: str, expression: Code, size: int = 0) -> Code:
        """A new variable, for something that takes `size` bytes on the device."""
        name = Code(self._names.new(hint))
        self.variables[name] = expression
        self.footprint += size
        return name

    def share(self, hint: str, expression: Code, size: int = 0) -> Code:
        """As `declare`, but equal expressions have one variable."""
        if expression not in self._shared:
            self._shared[expression] = self.declare(hint, expression, size)
        return self._shared[expression]

    def expect(self, target: Code, data: bytes, dtype: np.dtype[Any], **tolerance: float) -> None:
        if not dtype.names and np.isnan(np.frombuffer(data, dtype)).all():
            return
        given = {name: value or None for name, value in tolerance.items()}
        check = call("data.expect", target, self.keep(data), dtype, **given)
        self.checks.append(check)
