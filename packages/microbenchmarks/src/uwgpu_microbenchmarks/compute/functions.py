"""Rows of everything but multiply-adds: functions, division, conversions and bit operations."""

from collections.abc import Callable

import numpy as np

from uwgpu import Array

from .row import ODD_WORDS, K, Row, Seeds, Step


def float_functions(scalar: str) -> list[Row]:
    """Euler steps of x' = f(x), within the ranges where WGSL bounds each function's error."""

    def row(name: str, what: str, low: float, h: float, *steps: Step, **more: float) -> Row:
        return Row(
            name=f"flops-{scalar}-{name}",
            description=f"Chains of {scalar} {what}, each added to its argument.",
            counts="A step counts 2: the function or division, and the addition.",
            scalar=scalar,
            chains=4,
            steps=steps,
            unroll=32,
            seeds=Seeds(low, low / 256, 256),
            operands={key: (scalar, value) for key, value in {"h": h, **more}.items()},
            # The loosest rule is for sine and cosine: 2^-11, or 2^-7 in f16, on values from 1/4.
            accuracy=2**-5 if scalar == "f16" else 2**-9,
        )

    def euler(call: str, h: float, f: Callable[[Array], Array]) -> Step:
        return Step(f"x = fma(given.h, {call}, x)", lambda x, _: x + h * f(x))

    return [
        row("div", "quotients", 1, 0.5, Step("x += given.h / x", lambda x, _: x + 0.5 / x)),
        row("sqrt", "square roots", 1, 1 / 8, euler("sqrt(x)", 1 / 8, np.sqrt)),
        row(
            "rsqrt",
            "inverse square roots",
            1,
            1 / 4,
            euler("inverseSqrt(x)", 1 / 4, lambda x: x**-0.5),
        ),
        row(
            "pow",
            "powers with a non-integer exponent",
            1,
            1 / 8,
            euler("pow(x, given.exponent)", 1 / 8, lambda x: x**0.625),
            exponent=0.625,
        ),
        row("log", "natural logarithms", 4, 1 / 4, euler("log(x)", 1 / 4, np.log)),
        row(
            "sincos",
            "sines and cosines in turn",
            1 / 4,
            1 / 32,
            euler("sin(x)", 1 / 32, np.sin),
            euler("cos(x)", 1 / 32, np.cos),
        ),
    ]


def integer_round_trip(scalar: str) -> Row:
    """An addition on each side keeps a compiler from cancelling the two conversions."""
    return Row(
        name=f"flops-i32-{scalar}-convert",
        description=f"Round trips from {scalar} to i32 and back.",
        counts="A step counts 2: one conversion each way. Its two additions are not counted.",
        scalar=scalar,
        chains=4,
        steps=[Step(f"x = {scalar}(i32(x) + given.k) + given.h", lambda x, _: np.trunc(x) + 5.5)],
        unroll=32,
        seeds=Seeds(0, 1, 800),
        operands={"k": ("i32", 3), "h": (scalar, 2.5)},
    )


BYTES = """\
const SHIFTS = vec4u(0u, 8u, 16u, 24u);

fn unpack(word: u32) -> vec4u {
    return (vec4u(word) >> SHIFTS) & vec4u(given.mask);
}

fn pack(bytes: vec4u) -> u32 {
    let placed = bytes << SHIFTS;
    return placed.x | placed.y | placed.z | placed.w;
}"""

CONVERSIONS = [
    Row(
        name="flops-u32-packunpack",
        description="Words unpacked into four bytes by shift and mask, and repacked in reverse.",
        counts="A step counts 2: one unpacking and one packing. Its addition is not counted.",
        scalar="u32",
        steps=[Step("x = pack(unpack(x).wzyx) + given.k", lambda x, _: x.byteswap() + K)],
        unroll=16,
        seeds=ODD_WORDS,
        operands={"mask": ("u32", 255), "k": ("u32", K)},
        functions=BYTES,
    ),
    integer_round_trip("f32"),
    Row(
        name="flops-f32-f16-convert",
        description="Round trips from two f32 to packed f16 and back, through pack2x16float. "
        "It needs no f16 feature.",
        counts="A step counts 4: two values, converted each way. Its additions are not counted.",
        scalar="f32",
        lanes=2,
        chains=4,
        # From 1024 to 2048, the next f16 is the next integer.
        steps=[
            Step("x = unpack2x16float(pack2x16float(x) + given.k) + given.h", lambda x, _: x + 5)
        ],
        unroll=16,
        operations=4,
        seeds=Seeds(1024, 1, 800),
        operands={"k": ("u32", 0x00030003), "h": ("f32", 2)},
    ),
    integer_round_trip("f16"),
]

INTEGER_DIVISION = Row(
    name="flops-i32-div",
    description="Chains of i32 quotients, each added to its divisor.",
    counts="A step counts 2: the division and the addition.",
    scalar="i32",
    steps=[Step("x += given.k / x", lambda x, _: x + K // x)],
    unroll=8,
    seeds=Seeds(2**14, 1, 2**14),
    operands={"k": ("i32", K)},
)


def bits(name: str, what: str, *steps: Step, **operands: int) -> Row:
    return Row(
        name=f"bits-{name}",
        description=f"Chains of {what} on u32.",
        counts="A step counts 1. The addition or xor that takes its result is not counted.",
        scalar="u32",
        steps=steps,
        unroll=32,
        operations=1,
        seeds=ODD_WORDS,
        operands={key: ("u32", value) for key, value in operands.items()},
    )


def bits_of(words: Array) -> Array:
    """A further axis with each word's bits, the lowest first."""
    return words[..., None] >> np.arange(32, dtype=np.uint32) & 1


BIT_ROWS = [
    bits(
        "shift",
        "left and right shifts by run-time amounts",
        Step("x ^= x << given.left", lambda x, _: x ^ x << 7),
        Step("x ^= x >> given.right", lambda x, _: x ^ x >> 9),
        left=7,
        right=9,
    ),
    bits(
        "popcount",
        "countOneBits",
        Step("x += countOneBits(x)", lambda x, _: x + bits_of(x).sum(-1, np.uint32)),
    ),
    bits(
        "leading-bit",
        "firstLeadingBit",
        Step("x += firstLeadingBit(x)", lambda x, _: x + np.log2(x).astype(np.uint32)),
    ),
    bits(
        "reverse",
        "reverseBits",
        Step(
            "x = reverseBits(x) + given.k",
            lambda x, _: bits_of(x) @ (2 ** np.arange(31, -1, -1, dtype="i8")).astype("u4") + K,
        ),
        k=K,
    ),
]
