"""What the parser makes of WGSL, and that any text gets a result or a clear error."""

import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import uwgpu
from support.kernels import measure_one
from uwgpu.errors import WorkloadError
from uwgpu.wgsl.module import parse
from uwgpu.wgsl.tokens import CLOSE, OPEN, tokenize
from uwgpu.wgsl.zeroing import with_zeroed_workgroup_memory

MAIN = "@compute @workgroup_size(1) fn main() { _ = &v; }"


def size_of(type, declarations="", constants=None):
    entry = parse(f"{declarations} var<workgroup> v: {type}; {MAIN}").entry_point(
        None, constants or {}
    )
    return entry.variables[0].type.size


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("array<vec4<f32>,2>", "array ( vec4 ( f32 ) , 2 )"),
        ("a<b<c>>=d", "a ( b ( c ) ) = d"),
        ("a<b||c>d", "a < b || c > d"),
        ("array<i32,1<<2>", "array ( i32 , 1 << 2 )"),
        ("array<i32,a[b>c]>", "array ( i32 , a [ b > c ] )"),
        ("a<b;c>d", "a < b ; c > d"),
        ("a/*/*>*/*/<//>\u2028b>", "a ( b )"),
        ("1.e-3h-0x1.8p+1f--.5", "1.e-3h - 0x1.8p+1f - - .5"),
        ("0x1e+2", "0x1e + 2"),
    ],
)
def test_tokens_and_template_lists(text, marked):
    tokens = [{OPEN: "(", CLOSE: ")"}.get(token, token) for token in tokenize(text)[0][:-1]]
    assert " ".join(tokens) == marked


@pytest.mark.parametrize("line_break", ["\n", "\r", "\r\n", "\v", "\f", "\x85", "\u2028", "\u2029"])
def test_every_line_break_ends_a_comment_and_counts_as_a_line(line_break):
    assert size_of("array<u32, N>", f"// no{line_break}const N = 3;") == 12
    with pytest.raises(WorkloadError, match="line 3: expected a declaration, found `oops`"):
        parse(line_break.join(["// one", "", "oops"]))


def test_names_may_be_in_any_script_and_may_hide_predeclared_ones():
    assert size_of("array<vec2f, गुणा>", "const गुणा = Δ\u200e; const Δ = 2; alias vec2f = f32;") == 8


@pytest.mark.parametrize(
    ("constants", "count"), [({}, 8), ({"A": 3}, 12), ({7: 3}, 12), ({"7": 3, "B": 5}, 5)]
)
def test_overrides_are_set_by_name_or_by_id(constants, count):
    declarations = "const ID = 7; @id(ID) override A = 2; override B: u32 = u32(A) * 4;"
    assert size_of("array<u32, B>", declarations, constants) == 4 * count


@pytest.mark.parametrize(
    ("declarations", "constants", "words"),
    [
        ("override N: u32;", {}, "cannot work out N: it has no default"),
        ("override N: u32;", {"M": 1}, "no override 'M', only N"),
        ("override N: u32;", {"N": 2.5}, "N is uint32, which cannot hold 2.5"),
        ("override N: u32;", {"N": "8"}, "N takes a number"),
        ("@id(0) override N: u32;", {"N": 1, 0: 1}, "N is given twice"),
        ("const N = M; const M = N;", {}, "it depends on itself"),
        ("const N = 1 / 0;", {}, "divides by zero"),
        ("const N = 1.5;", {}, "must be an integer"),
        ("const N = 1 - 1;", {}, "0 stands where at least 1 is needed"),
        ("const N = future(1);", {}, "declares no type or function future"),
        ("const N = array<i32, 2000000000>()[0];", {}, "too large"),
        ("const N = 1; const N = 2;", {}, "N is declared twice"),
        ("const N = 1", {}, "expected `;`, found `var`"),
        ("fn f() {", {}, "expected the `}` that ends f, found `fn`"),
        ("/* /* */", {}, "never closed"),
    ],
)
def test_what_cannot_be_worked_out_is_an_error(declarations, constants, words):
    with pytest.raises(WorkloadError, match=words):
        size_of("array<u32, N>", declarations, constants)


def test_workgroup_memory_of_any_spelling_counts_against_the_limit():
    wgsl = f"var<workgroup> v: array<vec4<f32>, 4096>; {MAIN}"
    result = measure_one(uwgpu.Workload(uwgpu.Dispatch(wgsl, [], 1), 1), limits="webgpu")
    assert result.message.startswith("needs maxComputeWorkgroupStorageSize of 65,536")


def test_a_byte_order_mark_is_harmless_wherever_joining_files_leaves_it():
    wgsl = f"\ufeffvar<workgroup> v: u32;\n\ufeff{MAIN}"
    assert measure_one(uwgpu.Workload(uwgpu.Dispatch(wgsl, [], 1), 1)).status == "unverified"


DEPTH = 20_000


@pytest.mark.parametrize(
    "declarations",
    [
        f"const N = {'(' * DEPTH}1{')' * DEPTH};",
        f"const N = {'-' * DEPTH}1;",
        f"const N = 1; alias T = {'array<' * DEPTH}u32{', 1>' * DEPTH};",
        "".join(f"const N{i or ''} = N{i + 1};" for i in range(DEPTH)),
    ],
    ids=["brackets", "signs", "templates", "constants"],
)
def test_deep_nesting_is_a_clear_error(declarations):
    with pytest.raises(WorkloadError, match="nested too deeply"):
        size_of("array<u32, N>", declarations)


def test_long_and_wide_shaders_are_read():
    assert size_of("array<u32, N>", f"const N = 1{' + 1' * DEPTH};") == 4 * (DEPTH + 1)
    assert size_of("u32", f"fn f() {'{' * DEPTH}{'}' * DEPTH} {'/*' * DEPTH}{'*/' * DEPTH}") == 4
    doubling = "".join(f"struct S{i} {{ a: S{i + 1}, b: S{i + 1} }}" for i in range(50))
    assert size_of("S0", doubling + "alias S50 = u32;") == 4 * 2**50


SAMPLE = """enable f16; requires a, b; diagnostic(off, x.y);
const N = max(vec2(1, 2).y << 1u, array(3, 4)[1]) % 5 + i32(bitcast<f32>(1u) > 0.5 || !true);
@id(1) override W: u32 = u32(mat2x2(1, 2, 3, 4)[1].x) + S().a; const_assert N > 0;
struct S { @align(16) a: u32, @size(64) b: array<vec3<f32>, N> } alias T = array<S, W>;
@group(0) @binding(N) var<storage, read_write> s: array<atomic<u32>>;
@group(1) @binding(0) var t: texture_storage_2d<r32float, write>; var<workgroup> w: T;
fn f(p: ptr<function, u32>) -> u32 { for (var s = 0; s < 2; s++) { let t = t; } return w[0].a; }
@compute @workgroup_size(W, 2) fn main(@builtin(local_invocation_id) i: vec3u) { _ = f(&s); }"""
WORDS = [{OPEN: "<", CLOSE: ">"}.get(token, token) for token in tokenize(SAMPLE)[0][:-1]]


def read_or_refuse(text):
    with contextlib.suppress(WorkloadError):
        with_zeroed_workgroup_memory(text, "main", {})
        return True
    return False


def test_a_damaged_shader_is_read_or_refused():
    generator, outcomes = random.Random(1), set()
    assert read_or_refuse(SAMPLE)
    for _ in range(2000):
        words = list(WORDS)
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(words))
            words[at : at + generator.randint(0, 2)] = generator.choices(
                WORDS, k=generator.randint(0, 2)
            )
        outcomes.add(read_or_refuse(" ".join(words)))
    assert outcomes == {True, False}


@settings(max_examples=200)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)).map("".join))
def test_noise_is_refused(text):
    assert not read_or_refuse(text)
