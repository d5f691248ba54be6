"""Rows of multiply-adds: plain chains, matrix tiles, and packed 8-bit dot products."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uwgpu import PACKED_DOT_PRODUCT, Array

from .row import ODD_WORDS, K, Row, Seeds, Step

Vectors = Sequence[Sequence[float]]

FEATURES = {"f64": ["shader-f64"], "i64": ["shader-int64"]}
NO_I8 = "\n\nWGSL has no 8-bit type, so this is i32 arithmetic. The name is webgpu-bench's."

ODD_LONG_WORDS = Seeds(1, 0x9E3779B2, 2**31)
SMALL_EVEN = Seeds(-2, 2, 4)

# Half a Hadamard matrix is dense and orthogonal, and keeps vectors with an even sum so. The float
# tiles therefore stay on small integers, which are exact in f16, fused or not.
HADAMARD = [[(-1) ** (i & j).bit_count() / 2 for i in range(4)] for j in range(4)]
HADAMARD_LESS_ONE = [[h - (i == j) for i, h in enumerate(r)] for j, r in enumerate(HADAMARD)]
# An odd determinant loses no bit of the state.
WEIGHTS = [[37, -82, 14, 106], [-58, 91, 120, -6], [72, 26, -115, 44], [-100, 18, 62, 53]]
MORE_WEIGHTS = [[-21, 67, 98, -45], [113, -8, 31, 76], [-93, 50, -27, 11], [4, -121, 85, -66]]
BIAS = [3, 2, 1, 4]


def multiply_add(name: str, scalar: str, lanes: int, chains: int, unroll: int) -> Row:
    form: dict[str, Any]
    if scalar.startswith("f"):
        # One register an instruction cannot meet a bank conflict. x creeps up to 0 as -1/steps;
        # in f16, many more than 64 steps would make x * x subnormal, which a device may flush.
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


def written_out(name: str, fused: Row) -> Row:
    """A row of `fma` chains, with the operators in its place."""
    return replace(
        fused,
        name=name,
        description=f"`{fused.name}` with `x * x + x` in the place of `fma()`. Where it is slower, "
        "the compiler does not fuse the two.",
        steps=[step._replace(wgsl="x = x * x + x") for step in fused.steps],
        in_default_suite=False,
    )


def tile(name: str, scalar: str, inputs: int, chains: int, unroll: int) -> Row:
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
        name=name,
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


def signed_bytes(words: Array) -> Array:
    return words.astype("<u4", order="C").view("i1").astype(np.int32)


def packed_squares(words: Array) -> Array:
    squares: Array = (signed_bytes(words) ** 2).sum(axis=-1, keepdims=True)
    return squares.astype(np.uint32)


def unsigned_squares(words: Array) -> Array:
    unsigned = words.astype("<u4", order="C").view("u1").astype(np.uint32)
    squares: Array = (unsigned**2).sum(axis=-1, keepdims=True, dtype=np.uint32)
    return squares


def packed_dots(words: Array, weights: Vectors) -> Array:
    """The bytes of one lane's words, times each row of weights."""
    dots: Array = signed_bytes(words) @ np.array(weights, np.int32).T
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
    sum.x += dot4I8Packed(given.a.x, v.x); sum.x += dot4I8Packed(given.b.x, v.y);
    sum.y += dot4I8Packed(given.a.y, v.x); sum.y += dot4I8Packed(given.b.y, v.y);
    sum.z += dot4I8Packed(given.a.z, v.x); sum.z += dot4I8Packed(given.b.z, v.y);
    sum.w += dot4I8Packed(given.a.w, v.x); sum.w += dot4I8Packed(given.b.w, v.y);
    return bitcast<vec4u>(sum);
}"""

PACKED_ROWS = [
    Row(
        name="flops-i8-dp4a",
        description="Chains of dot4I8Packed: four 8-bit products, added to a 32-bit word.",
        counts="A step is one call, whose four multiply-adds count 8.",
        scalar="u32",
        # A word's product with itself is never 0, so the chain never stalls.
        steps=[Step("x += u32(dot4I8Packed(x, x))", lambda x, _: x + packed_squares(x))],
        chains=2,
        unroll=512,
        operations=8,
        seeds=ODD_WORDS,
        features=[PACKED_DOT_PRODUCT],
    ),
    Row(
        name="flops-u8-dp4a",
        description="Chains of dot4U8Packed: four unsigned 8-bit products, added to a 32-bit word.",
        counts="A step is one call, whose four multiply-adds count 8.",
        scalar="u32",
        steps=[Step("x += dot4U8Packed(x, x)", lambda x, _: x + unsigned_squares(x))],
        chains=2,
        unroll=512,
        operations=8,
        seeds=ODD_WORDS,
        features=[PACKED_DOT_PRODUCT],
        in_default_suite=False,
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
