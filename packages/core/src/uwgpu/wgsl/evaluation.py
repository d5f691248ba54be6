"""Works out the types and the constant expressions of a shader's declarations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from . import operations, types
from .operations import Value
from .syntax import (
    Access,
    Binary,
    Call,
    Declaration,
    Expression,
    Global,
    Literal,
    Name,
    Struct,
    Unary,
)
from .tokens import ParseError
from .types import SCALAR_TYPES, Layout, SamplerType, TextureType, Type

_SHAPED = re.compile(r"(?:vec|mat([234])x)([234])([fhiu]?)")
_SHORT_SCALARS = {"f": "f32", "h": "f16", "i": "i32", "u": "u32"}
_TEXTURE = re.compile(r"texture_(storage_|depth_)?(1d|2d|2d_array|3d|cube|cube_array)")
_LANES = {"x": 0, "y": 1, "z": 2, "w": 3, "r": 0, "g": 1, "b": 2, "a": 3}
_SAMPLE_TYPES = {"f32": "float", "i32": "sint", "u32": "uint"}
_ACCESS_MODES = {
    "read": "read-only",
    "write": "write-only",
    "read_write": "read-write",
    "atomic": "atomic",
}
_LARGEST_CONSTANT = 2**20
"""Scalars in one constant. Compilers allow fewer; this keeps a wild size from filling memory."""


class Evaluator:
    """The values and types of one shader, under one setting of its overrides.

    Only what is asked for is worked out, and each declaration once.
    """

    def __init__(
        self, text: str, declarations: Mapping[str, Global], overrides: Mapping[str, float]
    ) -> None:
        self._text, self._globals, self._overrides = text, declarations, overrides
        self._values: dict[str, Value] = {}
        self._types: dict[str, Type] = {}
        self._in_progress: set[int] = set()

    @contextmanager
    def within(self, declared: Global) -> Iterator[None]:
        """Turns any failure to evaluate into an error that shows this declaration."""
        try:
            if declared.offset in self._in_progress:
                raise ValueError("it depends on itself")
            self._in_progress.add(declared.offset)
            with np.errstate(all="ignore"):
                yield
        except RecursionError:
            problem = "it is nested too deeply"
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            # All but our own errors come from operands that WGSL does not allow together.
            problem = str(error) if type(error) is ValueError else "it is not valid WGSL"
        else:
            return
        finally:
            self._in_progress.discard(declared.offset)
        raise ParseError(f"cannot work out {declared.name}: {problem}", self._text, declared.offset)

    def integer(self, expression: Expression, least: int = 0) -> int:
        value = self.value(expression)
        if not isinstance(value, np.ndarray) or value.ndim or value.dtype.kind not in "iu":
            raise ValueError("a size or an index must be an integer")
        if value < least:
            raise ValueError(f"{value} stands where at least {least} is needed")
        return int(value)

    def value(self, expression: Expression) -> Value:
        match expression:
            case Literal(text):
                return operations.literal(text)
            case Name(text):
                return self._constant(text)
            case Call(callee, arguments):
                return self._call(callee, [self.value(argument) for argument in arguments])
            case Unary(operator, operand):
                return np.asarray(operations.UNARY[operator](self.value(operand)))
            case Access(base, key):
                return self._access(self.value(base), key)
            case Binary():
                return self._binary(expression)

    def _binary(self, expression: Expression) -> Value:
        """A long sum is a deep tree, so its left side is walked by a loop."""
        chain = []
        while isinstance(expression, Binary):
            chain.append(expression)
            expression = expression.left
        value = self.value(expression)
        for link in reversed(chain):
            is_decided = (link.operator == "&&" and not value) or (link.operator == "||" and value)
            if not is_decided:
                value = operations.binary(link.operator, value, self.value(link.right))
        return value

    def _access(self, base: Value, key: Expression | str) -> Value:
        if not isinstance(key, str):
            element = base[self.integer(key)]
        elif isinstance(base, dict):
            element = base[key]
        else:
            lanes = [_LANES[letter] for letter in key]
            element = base[lanes if len(lanes) > 1 else lanes[0]]
        return np.asarray(element) if isinstance(element, np.generic) else element

    def _constant(self, name: str) -> Value:
        if name not in self._values:
            declared = self._globals.get(name)
            if not isinstance(declared, Declaration) or declared.keyword in ("var", "alias"):
                raise ValueError(f"{name} is not a const or an override of the shader")
            with self.within(declared):
                self._values[name] = self._initial_value(declared)
        return self._values[name]

    def _initial_value(self, declared: Declaration) -> Value:
        if declared.name in self._overrides:
            dtype = self.override_type(declared)
            return operations.convert(np.array(float(self._overrides[declared.name])), dtype)
        if declared.initializer is None:
            raise ValueError("it has no default, so `constants` must give its value")
        value = self.value(declared.initializer)
        if declared.type:
            return _converted(value, self.layout(declared.type))
        return operations.concrete(value) if declared.keyword == "override" else value

    def override_type(self, declared: Declaration) -> np.dtype[np.generic]:
        if declared.type:
            return SCALAR_TYPES[self.layout(declared.type).name]
        if declared.initializer is None:
            raise ValueError("it has neither a type nor a default")
        return operations.concrete(self.value(declared.initializer)).dtype

    def _call(self, callee: Name, arguments: Sequence[Value]) -> Value:
        name = callee.text
        if name in self._globals:  # A declaration hides the built-in of its name.
            return self._construct(self.layout(callee), arguments)
        if function := operations.built_in(name):
            return function(*arguments)
        if name == "bitcast":
            target = self.layout(callee.template[0])
            bits = np.atleast_1d(arguments[0])
            bits = bits.astype("<u4") if bits.dtype == np.int64 else operations.concrete(bits)
            return bits.view(SCALAR_TYPES[target.innermost.name]).reshape(target.count or ())
        shaped = _SHAPED.fullmatch(name)
        if name == "array" and not callee.template:
            return _array(arguments)
        if shaped and not shaped[3] and not callee.template:  # The arguments tell the type.
            shape = [int(side) for side in shaped.groups()[:2] if side]
            return _shaped(arguments or [np.array(0, np.int64)], shape)
        return self._construct(self.layout(callee), arguments)

    def _construct(self, layout: Layout, arguments: Sequence[Value]) -> Value:
        if not arguments:
            if layout.size > 4 * _LARGEST_CONSTANT:
                raise ValueError(f"a constant of {layout.size:,} bytes is too large")
            return _zero(layout)
        if layout.kind == "struct":
            members = zip(layout.members.items(), arguments, strict=True)
            return {name: _converted(value, member.layout) for (name, member), value in members}
        if layout.kind == "array":
            return _converted(_array(arguments), layout)
        return _shaped([_converted(value, layout) for value in arguments], _shape(layout))

    def layout(self, written: Expression | None) -> Layout:
        found = self.type(written)
        if not isinstance(found, Layout):
            raise ValueError(f"{found.name} has no layout in memory")
        return found

    def type(self, written: Expression | None) -> Type:
        if not isinstance(written, Name):
            raise ValueError("a type is missing")
        if written.text not in self._globals:
            return self._predeclared(written.text, written.template)
        if written.text not in self._types:
            declared = self._globals[written.text]
            with self.within(declared):
                self._types[written.text] = self._declared_type(declared)
        return self._types[written.text]

    def _declared_type(self, declared: Global) -> Type:
        if isinstance(declared, Declaration) and declared.keyword == "alias":
            return self.type(declared.type)
        if not isinstance(declared, Struct) or not declared.members:
            raise ValueError("it is not a type")
        members = []
        for member in declared.members:
            layout = self.layout(member.type)
            align, size = member.attributes.get("align"), member.attributes.get("size")
            members.append(
                (
                    member.name,
                    layout,
                    self.integer(align[0], least=1) if align else layout.align,
                    self.integer(size[0], least=layout.size) if size else layout.size,
                )
            )
        return types.struct(declared.name, members)

    def _predeclared(self, name: str, template: Sequence[Expression]) -> Type:
        if name in SCALAR_TYPES:
            return types.scalar(name)
        if name == "atomic":
            return types.atomic(self.layout(template[0]))
        if name == "array":
            count = self.integer(template[1], least=1) if len(template) > 1 else 0
            return types.array(self.layout(template[0]), count)
        if name == "buffer":
            return types.untyped_bytes(self.integer(template[0], least=1) if template else 0)
        if shaped := _SHAPED.fullmatch(name):
            columns, rows, suffix = shaped.groups()
            of = types.scalar(_SHORT_SCALARS[suffix]) if suffix else self.layout(template[0])
            if columns:
                return types.matrix(of, int(columns), int(rows))
            return types.vector(of, int(rows))
        if name in ("sampler", "sampler_comparison"):
            return SamplerType(name, comparison=name != "sampler")
        if texture := _TEXTURE.fullmatch(name):
            return self._texture(name, texture[1], texture[2].replace("_", "-"), template)
        if name.startswith(("texture_", "texel_buffer", "binding_array")):
            raise ValueError(f"µwgpu cannot make a resource for a {name}")
        raise ValueError(f"the shader declares no type or function {name}")

    def _texture(
        self, name: str, kind: str | None, dimension: str, template: Sequence[Expression]
    ) -> TextureType:
        if kind == "depth_":
            return TextureType(name, dimension, "depth")
        if kind == "storage_":
            format, access = (word.text for word in template if isinstance(word, Name))
            name = f"{name}<{format}, {access}>"
            return TextureType(name, dimension, format=format, access=_ACCESS_MODES[access])
        scalar = self.layout(template[0]).name
        return TextureType(f"{name}<{scalar}>", dimension, _SAMPLE_TYPES[scalar])


def _shape(layout: Layout) -> list[int]:
    return [layout.count, *_shape(layout.element)] if layout.element else []


def _converted(value: Value, layout: Layout) -> Value:
    """A value with the scalar type of `layout`. A struct's members have theirs already."""
    if isinstance(value, np.ndarray) and layout.dtype:
        return operations.convert(value, layout.dtype)
    return value


def _shaped(parts: Sequence[Value], shape: Sequence[int]) -> Value:
    """A scalar, vector or matrix from its parts, or from one scalar for all of them."""
    flat = np.concatenate([part.ravel() for part in operations.unify(*parts)])
    return np.full(shape, flat[0]) if flat.size == 1 else flat.reshape(shape)


def _array(elements: Sequence[Value]) -> Value:
    if not isinstance(elements[0], np.ndarray):
        return list(elements)
    if sum(element.size for element in elements) > _LARGEST_CONSTANT:
        raise ValueError("the constant is too large")
    return np.stack(operations.unify(*elements))


def _zero(layout: Layout) -> Value:
    if layout.members:
        return {name: _zero(member.layout) for name, member in layout.members.items()}
    if layout.element and layout.innermost.members:
        return [_zero(layout.element)] * layout.count
    return np.zeros(_shape(layout), layout.dtype)
