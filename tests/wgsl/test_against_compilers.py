"""Seeded random declarations, on which the parser must agree with Dawn's compiler and naga."""

import itertools
import random

import numpy as np
import pytest

from support.kernels import HOSTS, failures, measure
from uwgpu import Dispatch, Expect, Output, State, Workload
from uwgpu.wgsl.module import parse
from uwgpu.wgsl.packing import pack

SEEDS = range(2)
MAIN = "@compute @workgroup_size(1) fn main()"


class Types:
    """Makes random types. Each comes with a value, and the places of the value's numbers."""

    def __init__(self, seed):
        self.random, self.structs, self.numbers = random.Random(seed), [], itertools.count(1)

    def any(self, depth):
        """A type's text, and a function from a path in WGSL to a value and its assignments."""
        kinds = [self.scalar, self.vector, self.matrix] + [self.array, self.struct] * depth
        return self.random.choice(kinds)(depth - 1)

    def scalar(self, _, name=None):
        def value(path):
            number = next(self.numbers)
            return number, [f"{path} = {number};"]

        return name or self.random.choice(["f32", "i32", "u32"]), value

    def vector(self, _, name=None):
        (name, element), count = self.scalar(0, name), self.random.randint(2, 4)
        text = self.random.choice([f"vec{count}<{name}>", f"vec{count}{name[0]}"])
        return text, self.sequence(element, count)

    def matrix(self, _):
        (column, element), count = self.vector(0, "f32"), self.random.randint(2, 4)
        return f"mat{count}x{column[3:]}", self.sequence(element, count)

    def array(self, depth):
        (name, element), count = self.any(depth), self.random.randint(1, 3)
        written = self.random.choice(["{}", "{}u,", "({} << 1) / 2", "vec2(0, {}).y"]).format(count)
        return f"array<{name}, {written}>", self.sequence(element, count)

    def struct(self, depth, count=None):
        members = [self.any(depth) for _ in range(count or self.random.randint(1, 3))]
        fields = []
        for index, (name, _) in enumerate(members):
            is_small = name.startswith(("vec", "f32", "i32", "u32"))
            attribute = self.random.choice(["", "", "@align(64)", "@size(20)" * is_small])
            fields.append(f"{attribute} m{index}: {name}")
        name = f"S{len(self.structs)}"
        self.structs.append(f"struct {name} {{ {', '.join(fields)} }}")

        def value(path):
            parts = {f"m{i}": make(f"{path}.m{i}") for i, (_, make) in enumerate(members)}
            return {key: part[0] for key, part in parts.items()}, stores_of(parts.values())

        return name, value

    def sequence(self, element, count):
        def value(path):
            parts = [element(f"{path}[{index}]") for index in range(count)]
            return [part[0] for part in parts], stores_of(parts)

        return value


def stores_of(parts):
    return [store for _, stores in parts for store in stores]


def layout_workload(seed):
    """The compiler stores each number where it sees fit, and the bytes must be those of `pack`."""
    types = Types(seed)
    name, make = types.struct(3, count=12)
    value, stores = zip(make("v[0]"), make("v[1]"), strict=True)
    wgsl = f"""{" ".join(types.structs)}
    @group(0) @binding(0) var<storage, read_write> v: array<{name}>;
    {MAIN} {{ {" ".join(itertools.chain(*stores))} }}"""
    packed = pack(parse(wgsl).entry_point(None, {}).variables[0].type, value, "v", ())
    buffer = State(bytes(len(packed)))
    return Workload(Dispatch(wgsl, [buffer], 1), 1, Expect(buffer, np.frombuffer(packed, np.uint8)))


INTEGERS = [
    *("({i} + {i})", "({i} - {i})", "({i} * {i} % 101)", "({i} / (abs({i}) + 1))", "-({i})"),
    *("({i} & {i})", "({i} | {i})", "({i} ^ {i})", "~({i})", "({i} >> 1)", "(({i} % 9) << 2)"),
    *("min({i}, {i})", "clamp({i}, -3, 7)", "sign({i})", "select({i}, {i}, {b})", "i32({f})"),
    *("vec3({i}, {i}, {i}).zxy[1]", "dot(vec2({i}, 2), vec2(-1, {i}))", "array({i}, {i})[1]"),
    *("countOneBits({i})", "firstLeadingBit({i})", "countTrailingZeros({i})", "i32({b})"),
    *("(reverseBits({i}) >> 26)", "extractBits(i32({i}), 1, 3)", "Pair({i}, {f}).a", "Pair().a"),
    *(
        "insertBits(i32({i}), 5, 2, 3)",
        "i32(bitcast<u32>(i32({i})) >> 27)",
        "LOW",
        "firstTrailingBit({i})",
    ),
    *("unpack4xI8(pack4xI8Clamp(vec4({i}, 1, 2, 3))).x", "countLeadingZeros({i})"),
]
FLOATS = [
    *("f32({i})", "({f} / 4)", "({f} - 3)", "floor({f})", "round({f})", "fract({f})"),
    *("({f} % 1.5)", "step({f}, {f})", "mix({f}, {f}, 0.5)", "ldexp({f}, 2)", "modf({f}).whole"),
    *("(mat2x2({f}, 1, 2, 3) * vec2({f}, 1)).y", "(vec2({f}, 1) * mat2x2f(4, 1, 2, 3)).y"),
    "cross(vec3({f}, 1, 2), vec3(3, {f}, 5)).z",
]
TRUTHS = ["(({i}) < ({i}))", "({f} >= {f})", "({b} && {b})", "!{b}", "any(vec2({b}, {b}))"]
LEAVES = {
    "i": ["7", "-5", "0x1F", "3i", "-12i", "0"],
    "f": ["2.5", "(-.75)", "1e1", "0x1.8p1", "3f"],
    "b": ["true", "false"],
}


class Expression:
    """Formats as a random constant expression of i32, f32 or bool."""

    def __init__(self, generator, kind, depth):
        self.random, self.kind, self.depth = generator, kind, depth

    def __format__(self, _):
        if not self.depth:
            return self.random.choice(LEAVES[self.kind])
        form = self.random.choice({"i": INTEGERS, "f": FLOATS, "b": TRUTHS}[self.kind])
        return form.format(**{k: Expression(self.random, k, self.depth - 1) for k in "ifb"})


def constants_workload(seed, count=150):
    """Each expression is an array's length. The compiler's value must give the size that we see."""
    generator = random.Random(seed)
    lengths = [f"i32({Expression(generator, 'i', 3)}) % 997 + 997" for _ in range(count)]
    wgsl = f"""struct Pair {{ a: i32, b: f32 }} const LOW = -1;
    {" ".join(f"const N{i} = {length};" for i, length in enumerate(lengths))}
    struct Sized {{ {", ".join(f"m{i}: array<u32, N{i}>" for i in range(count))} }}
    @group(0) @binding(0) var<storage, read_write> out: array<i32>;
    @group(0) @binding(1) var<storage> sized: Sized;
    {MAIN} {{ _ = &sized; {" ".join(f"out[{i}] = N{i};" for i in range(count))} }}"""
    sized = parse(wgsl).entry_point(None, {}).variables[1].type
    ours, out = [member.layout.count for member in sized.members.values()], Output("i32", count)

    return Workload(Dispatch(wgsl, [out, bytes(sized.size)], 1), 1, Expect(out, ours))


USES = [
    "sum += {0};",
    "{{ let {0} = 0u; sum += {0}; }}",
    "{{ let {0} = {0}; sum += {0}; }}",
    "{{ {{ var<function> {0}: u32; }} sum += {0}; }}",
    "for (var {0} = 0u; {0} < 1u; {0}++) {{ sum += {0}; }}",
    "for (var {0} = 0u; {0} < 1u; {0}++) {{ }} sum += {0};",
    "loop {{ const {0} = 0u; continuing {{ sum += {0}; break if true; }} }}",
    "sum += Named{0}().{0}; // {0}",
    "sum += hiding_{0}(0u);",
    "sum += using_{0}();",
]


def scopes_workload(seed):
    """Variable n holds the bit n, so the sum shows which of them the compiler's code reads."""
    generator, names = random.Random(seed), [f"v{number}" for number in range(len(USES))]
    wgsl = "@group(1) @binding(0) var<storage, read_write> sum: u32;"
    for number, name in enumerate(names):
        wgsl += f"""@group(0) @binding({number}) var<uniform> {name}: u32;
        struct Named{name} {{ {name}: u32 }}
        fn hiding_{name}({name}: u32) -> u32 {{ return {name}; }}
        fn using_{name}() -> u32 {{ return {name}; }}"""
    statements = [
        use.format(name) for use, name in zip(generator.sample(USES, len(USES)), names, strict=True)
    ]
    wgsl += f"{MAIN} {{ {chr(10).join(statements)}\n }}"
    used = {variable.name for variable in parse(wgsl).entry_point(None, {}).variables}
    bits, total = {name: 1 << number for number, name in enumerate(names)}, State(np.uint32([0]))
    expected = sum(bit for name, bit in bits.items() if name in used)
    return Workload(Dispatch(wgsl, {**bits, "sum": total}, 1), 1, Expect(total, expected))


@pytest.mark.parametrize("host", HOSTS)
def test_layouts_constants_and_used_bindings_agree(host):
    makers = [layout_workload, scopes_workload]
    if host == "dawn":  # naga cannot evaluate many of the built-in functions.
        makers.append(constants_workload)
    workloads = {(make.__name__, seed): make(seed) for make in makers for seed in SEEDS}
    assert failures(measure(workloads, host)) == {}
