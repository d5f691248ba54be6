"""Generated workloads of every buffer kind: none with a fault is `ok`, and every right one is."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import uwgpu
from support.device import measure
from uwgpu import Dispatch, Expect, Input, Output, Random, Scratch, State, Texture, Workload

WGSL = """
struct Plan { n: u32, first: u32, end: u32, period: u32, clobber: u32 }
@group(0) @binding(0) var<uniform> plan: Plan;
@group(0) @binding(1) var<storage, read_write> x: array<${T}>;
@group(0) @binding(2) var<storage, read_write> y: array<${T}>;
@group(0) @binding(3) var image: texture_storage_2d<r32${format}, write>;

fn skipped(i: u32) -> bool {
    return i >= plan.n || (i % plan.period >= plan.first && i % plan.period < plan.end);
}
#for name, statement in statements.items()
@compute @workgroup_size(256) fn ${name}(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if skipped(i) { return; }
    let value = x[i];
    ${statement}
    if i == plan.clobber { x[i] = value + 1; }
}
#end
"""
STATEMENTS = {
    "store": "y[i] = 3 * value;",
    "add": "y[i] += 3 * value;",
    "remember": "if y[i] == 0 { y[i] = 3 * value; }",
    "paint": "let w = textureDimensions(image).x;"
    " textureStore(image, vec2u(i % w, i / w), vec4(3 * value));",
}
FORMATS = {"u32": "uint", "i32": "sint", "f32": "float"}
HOLES = ["workgroup", "one workgroup in 64", "range", "store"]
FAULTS = {
    "output": [*HOLES, "overwritten input", "reads its output"],
    "state": [*HOLES, "overwritten input"],
    "texture": [*HOLES, "overwritten input"],
    "scratch": [*HOLES, "overwritten input", "swapped passes", "no reset", "remembers"],
}
NEVER = 2**31


@dataclass(frozen=True)
class Case:
    kind: str
    n: int
    scalar: str = "u32"
    place: float = 0.5
    on_host: bool = False
    """Whether the data and the expected values are arrays, or generated and a function."""


def hole(fault, n, at):
    group = at // 256 * 256
    return {
        "workgroup": (group, group + 256, NEVER),
        "one workgroup in 64": (group % 16384, group % 16384 + 256, 16384),
        "range": (at, at + 1 + n // 100, NEVER),
        "store": (at, at + 1, NEVER),
    }.get(fault, (0, 0, NEVER))


def build(case, fault=None):
    width = min(case.n, 1021)
    n = case.n // width * width if case.kind == "texture" else case.n
    at = int(case.place * (n - 1))
    # No value is zero, so every store that is left out changes the answer.
    data = [Random(case.scalar, n, 1, 1000) for _ in range(2)]
    on_host = case.on_host and fault != "remembers"  # Only generated inputs can be changed.
    if on_host:
        data = [each.values(np.arange(n), key) for key, each in enumerate(data)]
    x = Input(data[0])
    shader = uwgpu.render(WGSL, T=case.scalar, format=FORMATS[case.scalar], statements=STATEMENTS)

    def step(entry, source, target, faulty=True):
        first, end, period = hole(fault if faulty else None, n, at)
        clobber = at if faulty and fault == "overwritten input" else NEVER
        plan = {"n": n, "first": first, "end": end, "period": period, "clobber": clobber}
        bindings = {"plan": plan, "x": source, "image" if entry == "paint" else "y": target}
        return Dispatch(shader, bindings, uwgpu.ceil_div(n, 256), entry=entry)

    factor, y = 3, Output(case.scalar, n)
    if case.kind == "output":
        steps = [step("add" if fault == "reads its output" else "store", x, y)]
    elif case.kind == "state":
        y = State(data[1])
        steps = [step("add", x, y)]
    elif case.kind == "texture":
        y = Texture(f"r32{FORMATS[case.scalar]}", width, n // width)
        steps = [step("paint", x, y)]
    else:
        factor, between = 9, Scratch(case.scalar, n)
        entry = {"no reset": "add", "remembers": "remember"}.get(fault, "store")
        steps = [step(entry, x, between), step("store", between, y, faulty=False)]
        if fault == "swapped passes":
            steps.reverse()

    def reference(initial, i):
        return factor * initial(x, i) + (initial(y, i) if case.kind == "state" else 0)

    expected = factor * data[0] + data[1] * (case.kind == "state") if on_host else reference
    return Workload(steps, n, Expect(y, expected), cold=False)


def cases(kind):
    sizes = st.integers(0, 22).flatmap(lambda bits: st.integers(2**bits // 2 + 1, 2**bits))
    scalars = st.sampled_from(list(FORMATS))
    return st.builds(Case, st.just(kind), sizes, scalars, st.floats(0, 1), st.booleans())


@pytest.mark.parametrize(
    ("kind", "fault"), [(k, f) for k, faults in FAULTS.items() for f in faults]
)
def test_no_planted_fault_is_ok(adapter, kind, fault):
    @settings(max_examples=4)
    @given(cases(kind), st.integers(0, 1000))
    @example(Case(kind, 1), 0)
    @example(Case(kind, 2**22, "f32", 0.61803), 0)
    def run(case, seed):
        result = measure(adapter, build(case, fault), seed=seed)
        assert (result.status, result.value) == ("wrong", None), result.message

    run()


@pytest.mark.parametrize("kind", FAULTS)
def test_no_right_workload_is_wrong(each_adapter, kind):
    @settings(max_examples=4)
    @given(cases(kind), st.integers(0, 1000))
    @example(Case(kind, 1), 0)
    def run(case, seed):
        result = measure(each_adapter, build(case), seed=seed)
        assert result.status == "ok", result.message
        assert result.checked.elements == result.checked.of > case.n // 2

    run()


@pytest.mark.parametrize("fault", HOLES)
@pytest.mark.parametrize(
    "case",
    [
        Case("output", 2**22 + 5, "f32", 0.377),
        Case("output", 2**22 + 5, "i32", 0.377),
        Case("state", 2**22 + 5, "f32", 0.377),
        Case("texture", 2**22 + 5000, "u32", 0.9991),
    ],
    ids=lambda case: f"{case.kind}-{case.scalar}",
)
def test_the_gpu_finds_a_hole_in_an_output_too_large_to_compare(adapter, case, fault):
    assert measure(adapter, build(case, fault)).status == "wrong"


RACY_SUM = """
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<atomic<u32>>;
@compute @workgroup_size(16) fn main(@builtin(global_invocation_id) id: vec3u) {
    let bin = id.x % arrayLength(&sums);
    var seen = atomicLoad(&sums[bin]);
    loop {
        let sum = bitcast<u32>(bitcast<f32>(seen) + x[id.x]);
        let tried = atomicCompareExchangeWeak(&sums[bin], seen, sum);
        if tried.exchanged { break; }
        seen = tried.old_value;
    }
}"""


@pytest.mark.parametrize("as_state", [False, True])
@pytest.mark.parametrize("bins", [64, 1024])
def test_a_float_sum_in_any_order_is_right(adapter, as_state, bins):
    x = Input(Random("f32", (64, bins)))
    sums = State(np.zeros(bins, np.float32)) if as_state else Output("f32", bins)
    steps = [] if as_state else [uwgpu.Clear(sums)]
    steps.append(Dispatch(RACY_SUM, [x, sums], x.count // 16))
    check = Expect(sums, lambda initial, i: initial(x).sum(axis=0)[i])
    result = measure(adapter, Workload(steps, x.count, check), verify=20, samples=6)
    assert result.status == "ok", result.message
