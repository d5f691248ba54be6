"""WGSL's operators and built-in functions, on the values of constant expressions.

A number, vector, matrix (of columns) or array of them is a NumPy array, in which int64 and
float64 stand for WGSL's abstract types. A struct is a dict, and an array of structs is a list.
"""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ..workload.generated import Array

Value: TypeAlias = Any

_SUFFIXES = {"i": "<i4", "u": "<u4", "f": "<f4", "h": "<f2", "li": "<i8", "lu": "<u8", "lf": "<f8"}
_NUMBER = re.compile(r"(0x[0-9a-f.]+(?:p[-+]?\d+)?|[\d.]+(?:e[-+]?\d+)?)([a-z]*)")
_ABSTRACT_RANK = {"int64": 0, "float64": 1}


def literal(text: str) -> Array:
    if text in ("true", "false"):
        return np.array(text == "true")
    parts = _NUMBER.fullmatch(text.lower())
    if not parts or (parts[2] and parts[2] not in _SUFFIXES):
        raise ValueError(f"{text} is not a number")
    digits, suffix = parts.groups()
    number: float
    if digits.startswith("0x"):
        number = float.fromhex(digits) if "." in digits or "p" in digits else int(digits, 16)
    else:
        number = int(digits) if digits.isdecimal() else float(digits)
    abstract = "<i8" if isinstance(number, int) else "<f8"
    return np.array(number, _SUFFIXES.get(suffix, abstract))


def unify(*values: Array) -> list[Array]:
    """Values in their common type: an abstract number takes the type of a concrete one."""
    dtype = max((value.dtype for value in values), key=lambda d: _ABSTRACT_RANK.get(d.name, 2))
    return [value.astype(dtype) for value in values]


def convert(value: Array, dtype: np.dtype[Any]) -> Array:
    """As `u32(value)` and its kin: a float is truncated, and clamped to an integer's range."""
    if value.dtype.kind == "f" and dtype.kind in "iu":
        value = np.clip(value.astype(np.float64), np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.asarray(value).astype(dtype)


def concrete(value: Array) -> Array:
    """An abstract number as the i32 or f32 that it becomes where nothing else decides."""
    return value.astype({"int64": "<i4", "float64": "<f4"}.get(value.dtype.name, value.dtype))


def _divide(left: Array, right: Array) -> Value:
    if not right.all():
        raise ValueError("it divides by zero")
    # An integer quotient is truncated towards zero, whereas NumPy's is floored.
    return left / right if left.dtype.kind == "f" else (left - np.fmod(left, right)) // right


def _remainder(left: Array, right: Array) -> Value:
    if not right.all():
        raise ValueError("it divides by zero")
    return np.fmod(left, right)


def _multiply(left: Array, right: Array) -> Value:
    is_matrix_product = left.ndim + right.ndim > 2
    return right @ left if is_matrix_product else left * right


UNARY: Mapping[str, Callable[[Array], Value]] = {
    "-": np.negative,
    "!": np.logical_not,
    "~": np.invert,
}
_BINARY: Mapping[str, Callable[[Array, Array], Value]] = {
    "+": np.add,
    "-": np.subtract,
    "*": _multiply,
    "/": _divide,
    "%": _remainder,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "&&": np.logical_and,
    "||": np.logical_or,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def binary(operator: str, left: Array, right: Array) -> Array:
    if operator in ("<<", ">>"):  # A shift keeps the type of its left side.
        shift = np.left_shift if operator == "<<" else np.right_shift
        return np.asarray(shift(left, right.astype(left.dtype)))
    return np.asarray(_BINARY[operator](*unify(left, right)))


def _on_bits(function: Callable[..., int]) -> Callable[..., Value]:
    """A function of a 32-digit binary string, applied to each component of an integer."""

    def apply(value: Array) -> Value:
        value = concrete(value)
        results = [function(f"{int(number) % 2**32:032b}", number < 0) for number in value.flat]
        return np.array(results).astype(value.dtype).reshape(value.shape)

    return apply


def _first_leading_bit(bits: str, negative: bool) -> int:
    return len(bits.lstrip("1" if negative else "0")) - 1


def _first_trailing_bit(bits: str, _: bool) -> int:
    return bits[::-1].find("1")


def _extract_bits(value: Array, offset: Array, count: Array) -> Value:
    value = concrete(value)
    if not count:
        return np.zeros_like(value)
    return (value << (32 - int(offset) - int(count))) >> (32 - int(count))


def _insert_bits(value: Array, new: Array, offset: Array, count: Array) -> Value:
    value, new = map(concrete, unify(value, new))
    mask = np.array((2 ** int(count) - 1) << int(offset)).astype(value.dtype)
    return (value & ~mask) | ((new << int(offset)) & mask)


def _pack(lane: str, scale: int = 0, clamp: bool = False) -> Callable[[Array], Value]:
    """One of the `pack` functions. `scale` is the integer that 1.0 becomes in a normalised lane."""

    def pack(value: Array) -> Value:
        if scale:
            value = np.floor(0.5 + scale * np.clip(value, -1 if lane[0] == "i" else 0, 1))
        if clamp:
            value = np.clip(value.astype(np.int64), np.iinfo(lane).min, np.iinfo(lane).max)
        return value.astype(lane).view("<u4")[0]

    return pack


def _unpack(lane: str, result: str, scale: int = 0) -> Callable[[Array], Value]:
    def unpack(word: Array) -> Value:
        lanes = word.astype("<u4").reshape(1).view(lane).astype(result)
        return np.maximum(lanes / scale, -1) if scale else lanes

    return unpack


def _packed_dot(lane: str, result: str) -> Callable[[Array, Array], Value]:
    unpack = _unpack(lane, result)
    return lambda left, right: np.dot(unpack(left), unpack(right))


def _length(value: Array) -> Value:
    return np.sqrt(np.sum(value * value))


def _smoothstep(low: Array, high: Array, value: Array) -> Value:
    t = np.clip((value - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def _refract(incident: Array, normal: Array, ratio: Array) -> Value:
    cosine = np.dot(normal, incident)
    k = 1 - ratio * ratio * (1 - cosine * cosine)
    return incident * 0 if k < 0 else ratio * incident - (ratio * cosine + np.sqrt(k)) * normal


def _frexp(value: Array) -> Value:
    fraction, exponent = np.frexp(value)
    return {"fract": np.asarray(fraction), "exp": np.asarray(exponent)}


def _modf(value: Array) -> Value:
    fraction, whole = np.modf(value)
    return {"fract": np.asarray(fraction), "whole": np.asarray(whole)}


_AS_IN_NUMPY = (
    "acos acosh asin asinh atan atan2 atanh ceil cos cosh cross degrees exp exp2 floor log log2 "
    "pow radians round sin sinh sqrt tan tanh transpose trunc"
)
_ON_FLOATS: Mapping[str, Callable[..., Value]] = {
    **{name: getattr(np, name) for name in _AS_IN_NUMPY.split()},
    "determinant": lambda matrix: np.linalg.det(matrix.astype(np.float64)).astype(matrix.dtype),
    "distance": lambda a, b: _length(a - b),
    "faceForward": lambda a, b, c: a if np.dot(b, c) < 0 else -a,
    "fma": lambda a, b, c: a * b + c,
    "fract": lambda x: x - np.floor(x),
    "frexp": _frexp,
    "inverseSqrt": lambda x: 1 / np.sqrt(x),
    "length": _length,
    "mix": lambda a, b, t: a * (1 - t) + b * t,
    "modf": _modf,
    "normalize": lambda x: x / _length(x),
    "quantizeToF16": lambda x: x.astype("<f2").astype("<f4"),
    "reflect": lambda incident, normal: incident - 2 * np.dot(normal, incident) * normal,
    "refract": _refract,
    "saturate": lambda x: np.clip(x, 0, 1),
    "smoothstep": _smoothstep,
    "step": lambda edge, x: (edge <= x).astype(x.dtype),
}
"""Functions whose arguments share one floating-point type."""

_ON_NUMBERS: Mapping[str, Callable[..., Value]] = {
    "abs": np.abs,
    "clamp": np.clip,
    "dot": np.dot,
    "max": np.maximum,
    "min": np.minimum,
    "sign": np.sign,
}
"""Functions whose arguments share one type."""

_OTHERS: Mapping[str, Callable[..., Value]] = {
    "all": np.all,
    "any": np.any,
    "countLeadingZeros": _on_bits(lambda bits, _: 32 - len(bits.lstrip("0"))),
    "countOneBits": _on_bits(lambda bits, _: bits.count("1")),
    "countTrailingZeros": _on_bits(lambda bits, _: 32 - len(bits.rstrip("0"))),
    "dot4I8Packed": _packed_dot("i1", "<i4"),
    "dot4U8Packed": _packed_dot("u1", "<u4"),
    "extractBits": _extract_bits,
    "firstLeadingBit": _on_bits(_first_leading_bit),
    "firstTrailingBit": _on_bits(_first_trailing_bit),
    "insertBits": _insert_bits,
    "ldexp": lambda x, exponent: np.ldexp(x * 1.0, exponent.astype(np.int32)),
    "pack2x16float": _pack("f2"),
    "pack2x16snorm": _pack("i2", 32767),
    "pack2x16unorm": _pack("u2", 65535),
    "pack4x8snorm": _pack("i1", 127),
    "pack4x8unorm": _pack("u1", 255),
    "pack4xI8": _pack("i1"),
    "pack4xI8Clamp": _pack("i1", clamp=True),
    "pack4xU8": _pack("u1"),
    "pack4xU8Clamp": _pack("u1", clamp=True),
    "reverseBits": _on_bits(lambda bits, _: int(bits[::-1], 2)),
    "select": lambda if_false, if_true, condition: np.where(condition, *unify(if_true, if_false)),
    "unpack2x16float": _unpack("f2", "<f4"),
    "unpack2x16snorm": _unpack("i2", "<f4", 32767),
    "unpack2x16unorm": _unpack("u2", "<f4", 65535),
    "unpack4x8snorm": _unpack("i1", "<f4", 127),
    "unpack4x8unorm": _unpack("u1", "<f4", 255),
    "unpack4xI8": _unpack("i1", "<i4"),
    "unpack4xU8": _unpack("u1", "<u4"),
}


def built_in(name: str) -> Callable[..., Value] | None:
    """The built-in function of this name, if constant expressions may call it."""
    function = _ON_FLOATS.get(name) or _ON_NUMBERS.get(name) or _OTHERS.get(name)
    return functools.partial(_call, name, function) if function else None


def _call(name: str, function: Callable[..., Value], *given: Array) -> Value:
    arguments = list(given) if name in _OTHERS else unify(*given)
    if name in _ON_FLOATS and arguments[0].dtype.kind != "f":
        arguments = [argument.astype(np.float64) for argument in arguments]
    result = function(*arguments)
    return result if isinstance(result, dict) else np.asarray(result)
