"""The rows. No step settles on a fixed point, so a chain's result shows how many it took."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from uwgpu import PACKED_DOT_PRODUCT, Array

from .chains import register
from .row import Row, Seeds, Step

Vectors = Sequence[Sequence[float]]

FEATURES = {"f64": ["shader-f64"], "i64": ["shader-int64"]}
NO_I8 = "\n\nWGSL has no 8-bit type, so this is i32 arithmetic. The name is webgpu-bench's."

ODD_WORDS = Seeds(1, 2, 2**30)
ODD_LONG_WORDS = Seeds(1, 0x9E3779B2, 2**31)
SMALL_EVEN = Seeds(0, 2, 8)
K = 0x35C719E2

# Half a Hadamard matrix is dense and orthogonal, and keeps vectors with an even sum so. The float
# tiles therefore stay on small integers, which are exact in f16, fused or not.
HADAMARD = [[(-1) ** (i & j).bit_count() / 2 for i in range(4)] for j in range(4)]
HADAMARD_LESS_ONE = [[h - (i == j) for i, h in enumerate(r)] for j, r in enumerate(HADAMARD)]
# An odd determinant loses no bit of the state.
WEIGHTS = [[37, -82, 14, 106], [-58, 91, 120, -6], [72, 26, -115, 44], [-100, 18, 62, 53]]
MORE_WEIGHTS = [[-21, 67, 98, -45], [113, -8, 31, 76], [-93, 50, -27, 11], [4, -121, 85, -66]]
BIAS = [3, 2, 1, 4]


def named(scalar: str, shape: str) -> str:
    return f"flops-{'i8' if scalar == 'i32' else scalar}-{shape}"


def multiply_add(name: str, scalar: str, lanes: int, chains: int, unroll: int) -> Row:
    form: dict[str, Any]
    if scalar.startswith("f"):
        # One register an instruction cannot meet a bank conflict. x creeps up to 0 as -1/steps;
        # in f16, more than 64 steps would make x * x subnormal, which a device may flush.
        form = {
            "steps": [Step("x = fma(x, x, x)", lambda x, _: x * x + x)],
            "seeds": Seeds(-1 / 8, 2**-12, 256),
            "accuracy": {"f16": 2**-10, "f32": 2**-23, "f64": 2**-44}[scalar],
        }
    else:
        # Products of odd numbers lose no bit, and two registers keep the product general.
        form = {
            "steps": [Step(f"{r} = x * y + given.k", lambda x, y: x * y + K) for r in "yx"],
            "seeds": ODD_LONG_WORDS if scalar == "i64" else ODD_WORDS,
            "operands": {"k": (scalar, K)},
        }
    shape = f"scalar {scalar}" if lanes == 1 else f"vec4<{scalar}>"
    return Row(
        name=name,
        description=f"Multiply-add chains on {shape} registers.{NO_I8 * (scalar == 'i32')}",
        counts="A step is one multiply-add in each lane, which counts 2.",
        scalar=scalar,
        lanes=lanes,
        chains=chains,
        unroll=unroll,
        operations=2 * lanes,
        multiply_add=True,
        features=FEATURES.get(scalar, ()),
        **form,
    )


def tile(scalar: str, inputs: int, chains: int, unroll: int) -> Row:
    """Four outputs from 4 inputs or from 8. Floats go by columns, and integers by rows."""
    vector, is_float = f"vec4<{scalar}>", scalar != "i32"
    a, b = (HADAMARD, HADAMARD_LESS_ONE) if is_float else (WEIGHTS, MORE_WEIGHTS)
    matrices: dict[str, Vectors] = {"a": a} if inputs == 4 else {"a": a, "b": b}

    def function(m: str) -> str:
        if is_float:
            lines = [f"sum = fma(given.{m}{i}, {vector}(v[{i}]), sum);" for i in range(4)]
        else:
            lines = [f"sum[{i}] += dot(given.{m}{i}, v);" for i in range(4)]
        head = f"fn times_{m}(v: {vector}, start: {vector}) -> {vector} {{"
        body = "\n    ".join([head, "var sum = start;", *lines, "return sum;"])
        return f"// start + {m.upper()} v\n{body}\n}}"

    def affine(*vectors: Array) -> Array:
        kind = vectors[0].dtype
        terms = zip(vectors, matrices.values(), strict=True)
        return sum((v @ np.array(m, kind).T for v, m in terms), np.array(BIAS, kind))

    if inputs == 4:
        what = f"x = A x + c, with a 4x4 {scalar} matrix in registers."
        steps = [Step("x = times_a(x, given.c)", lambda x, _: affine(x))]
    else:
        what = f"A 4x8 tile of {scalar} weights in registers, with outputs fed back as inputs."
        steps = [
            Step("y = times_b(x, times_a(y, given.c))", lambda x, y: affine(y, x)),
            Step("x = times_b(y, times_a(x, given.c))", affine),
        ]
    # The float matrices are symmetric: their rows are their columns.
    weights = {f"{m}{i}": (vector, rows[i]) for m, rows in matrices.items() for i in range(4)}
    return Row(
        name=named(scalar, "mat4" if inputs == 4 else "matvec"),
        description=what + NO_I8 * (not is_float),
        counts=f"A step is {4 * inputs} multiply-adds, which count {8 * inputs}.",
        scalar=scalar,
        lanes=4,
        chains=chains,
        steps=steps,
        unroll=unroll,
        operations=8 * inputs,
        multiply_add=True,
        seeds=SMALL_EVEN if is_float else ODD_WORDS,
        operands={"c": (vector, BIAS), **weights},
        functions="\n\n".join(map(function, matrices)),
    )


def packed(weights: Sequence[int]) -> int:
    return int.from_bytes(bytes(weight % 256 for weight in weights), "little")


def packed_dots(words: Array, weights: Vectors) -> Array:
    """The signed bytes of a lane's words, times each row of weights."""
    dots: Array = words.astype("<u4", order="C").view("i1") @ np.array(weights, "i4").T
    return dots.astype(np.uint32)


def packed_tile(lanes: str) -> Step:
    first, second = map("xyzw".index, lanes)
    return Step(
        f"x = accumulate(x.{lanes}, x)",
        lambda x, _: (
            x + packed_dots(x[..., [first]], WEIGHTS) + packed_dots(x[..., [second]], MORE_WEIGHTS)
        ),
    )


PACKED_TILE = """\
// start, plus the tile times the eight bytes of v
fn accumulate(v: vec2u, start: vec4u) -> vec4u {
    var sum = bitcast<vec4i>(start);
    sum.x += dot4I8Packed(given.a.x, v.x) + dot4I8Packed(given.b.x, v.y);
    sum.y += dot4I8Packed(given.a.y, v.x) + dot4I8Packed(given.b.y, v.y);
    sum.z += dot4I8Packed(given.a.z, v.x) + dot4I8Packed(given.b.z, v.y);
    sum.w += dot4I8Packed(given.a.w, v.x) + dot4I8Packed(given.b.w, v.y);
    return bitcast<vec4u>(sum);
}"""

PACKED_ROWS = [
    Row(
        name="flops-i8-dp4a",
        description="Chains of dot4I8Packed: four 8-bit products, added to a 32-bit word.",
        counts="A step is one call, whose four multiply-adds count 8.",
        scalar="u32",
        steps=[
            Step(
                "x += u32(dot4I8Packed(x, given.w))",
                lambda x, _: x + packed_dots(x, WEIGHTS[:1]),
            )
        ],
        unroll=128,
        operations=8,
        seeds=ODD_WORDS,
        operands={"w": ("u32", packed(WEIGHTS[0]))},
        features=[PACKED_DOT_PRODUCT],
    ),
    Row(
        name="flops-i8-matvec-dp4a",
        description="A 4x8 tile of packed 8-bit weights, applied by dot4I8Packed. The bytes of "
        "two of the four accumulators are the next inputs.",
        counts="A step is eight calls, whose 32 multiply-adds count 64.",
        scalar="u32",
        lanes=4,
        chains=2,
        steps=[packed_tile("xy"), packed_tile("zw")],
        unroll=32,
        operations=64,
        seeds=ODD_WORDS,
        operands={
            "a": ("vec4u", [*map(packed, WEIGHTS)]),
            "b": ("vec4u", [*map(packed, MORE_WEIGHTS)]),
        },
        functions=PACKED_TILE,
        features=[PACKED_DOT_PRODUCT],
    ),
]


def functions(scalar: str) -> list[Row]:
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

ROWS = {
    row.name: row
    for row in [
        multiply_add("flops-f32-scalar", "f32", lanes=1, chains=8, unroll=128),
        multiply_add("flops-f32-vec4", "f32", lanes=4, chains=2, unroll=128),
        tile("f32", inputs=4, chains=2, unroll=32),
        tile("f32", inputs=8, chains=2, unroll=16),
        multiply_add("flops-f16-scalar", "f16", lanes=1, chains=16, unroll=64),
        multiply_add("flops-f16-vec4", "f16", lanes=4, chains=8, unroll=64),
        tile("f16", inputs=4, chains=2, unroll=32),
        tile("f16", inputs=8, chains=2, unroll=16),
        multiply_add("flops-i8-scalar", "i32", lanes=1, chains=8, unroll=64),
        multiply_add("flops-i8-vec4", "i32", lanes=4, chains=2, unroll=64),
        tile("i32", inputs=4, chains=2, unroll=16),
        tile("i32", inputs=8, chains=2, unroll=8),
        *PACKED_ROWS,
        multiply_add("flops-f64", "f64", lanes=1, chains=8, unroll=64),
        multiply_add("flops-i64", "i64", lanes=1, chains=4, unroll=32),
        *functions("f32"),
        *functions("f16"),
        INTEGER_DIVISION,
        *CONVERSIONS,
        *BIT_ROWS,
    ]
}

for _row in ROWS.values():
    register(_row)
