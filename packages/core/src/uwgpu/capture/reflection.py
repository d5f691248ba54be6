"""What a shader tells about its data: how to compare it, how to show it, and what can be tuned."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from uwgpu_api_types.base import KEY_PATTERN

from ..wgsl.evaluation import Evaluator
from ..wgsl.module import parse
from ..wgsl.syntax import Declaration, Expression, Literal, Name
from ..wgsl.tokens import CLOSE, tokenize
from ..wgsl.types import Layout

WORD = np.dtype("<u4")
_MOST_AXES = 16


def element_type(layout: Layout, size: int, code: str) -> np.dtype[Any]:
    """The type as which the `size` bytes of a variable are compared.

    Where floats and integers are mixed, it is one structure that covers them all.
    """
    if layout.innermost.kind == "atomic" and re.search(r"bitcast\s*<\s*f32", code):
        # WGSL has no atomics on floats, so shaders add their bits, in an order that varies.
        return np.dtype("<f4") if "atomicCompareExchangeWeak" in code else layout.dtype or WORD
    if layout.dtype is not None:
        return layout.dtype
    if not any(name.startswith("f") for name in layout.scalars):
        return WORD
    if layout.element and layout.element.members and not size % layout.stride:
        return _numpy_type(layout.element, layout.stride)
    whole = _numpy_type(layout, size)
    if whole.names and whole.itemsize == size:
        return whole
    return np.dtype({"names": ["value"], "formats": [whole], "itemsize": size})


def _numpy_type(layout: Layout, room: int) -> np.dtype[Any]:
    """A type as NumPy has it. An array of run-time size takes what is left of `room` bytes."""
    if layout.members:
        members = layout.members.values()
        return np.dtype(
            {
                "names": list(layout.members),
                "formats": [_numpy_type(member, room - offset) for offset, member in members],
                "offsets": [offset for offset, _ in members],
                "itemsize": room if layout.runtime_sized else layout.size,
            }
        )
    if not layout.element:
        return layout.dtype or WORD
    element = _numpy_type(layout.element, layout.stride)
    if element.itemsize < layout.stride:  # A vec3 lies in the place of a vec4.
        element = np.dtype((element.base, 4))
    return np.dtype((element, layout.count or room // layout.stride))


def unpack(layout: Layout, data: bytes) -> Any:
    """Bytes as the dict, list or number that a binding takes. `ValueError` if bits were lost."""
    if layout.members:
        return {name: unpack(member, data[at:]) for name, (at, member) in layout.members.items()}
    if layout.runtime_sized or layout.kind == "bytes":
        raise ValueError("its size is that of its buffer")
    if layout.element:
        return [unpack(layout.element, data[i * layout.stride :]) for i in range(layout.count)]
    (number,) = np.frombuffer(data[: layout.size], layout.dtype)
    # The shortest decimal that means this f32 reads better than its exact value: 0.1.
    value = float(str(number)) if number.dtype.kind == "f" else int(number)
    if np.array(value, layout.dtype).tobytes() != data[: layout.size]:
        raise ValueError("it is a NaN with a payload")
    return value


def is_only_assigned(code: str, name: str) -> bool:
    """Whether a variable is certainly never read: each use is like `name[i].x = ...`."""
    tokens, _ = tokenize(code)
    for at in (at for at, token in enumerate(tokens) if token == name):
        before = tokens[max(at - 3, 0) : at]
        if before[-1:] in ([CLOSE], ["."]) or before == ["arrayLength", "(", "&"]:
            continue
        depth, at = 0, at + 1
        while depth or tokens[at] in ("[", ".") or tokens[at - 1] == ".":
            depth += (tokens[at] == "[") - (tokens[at] == "]")
            at += 1
        if tokens[at] != "=":
            return False
    return True


def override_values(code: str, constants: Mapping[str, float]) -> dict[str, bool | int | float]:
    """The overrides that can be axes, by name, with the values that they had in the page.

    One whose default follows from others is left out, so that it goes on following them.
    """
    module = parse(code)
    evaluator = Evaluator(code, module.globals, {})
    values: dict[str, bool | int | float] = {}
    for declared in module.globals.values():
        if not isinstance(declared, Declaration) or declared.keyword != "override":
            continue
        value = constants.get(declared.name)
        default = declared.initializer
        with evaluator.within(declared):
            if value is None and default and _is_literal(default):
                value = float(np.asarray(evaluator.value(default)))
            if value is not None and abs(value) < 2**53 and re.match(KEY_PATTERN, declared.name):
                kind = evaluator.override_type(declared).kind
                values[declared.name] = {"b": bool, "f": float}.get(kind, int)(value)
    return dict(list(values.items())[:_MOST_AXES])


def _is_literal(expression: Expression) -> bool:
    is_boolean = isinstance(expression, Name) and expression.text in ("true", "false")
    return is_boolean or isinstance(expression, Literal)


def constants_by_name(code: str, constants: Mapping[str, float]) -> dict[str, float]:
    """A pipeline's constants, with each that was given by its `@id` under its name."""
    module = parse(code)
    evaluator = Evaluator(code, module.globals, {})
    names = {}
    for declared in module.globals.values():
        if isinstance(declared, Declaration) and declared.attributes.get("id"):
            with evaluator.within(declared):
                names[str(evaluator.integer(declared.attributes["id"][0]))] = declared.name
    return {names.get(key, key): value for key, value in constants.items()}
