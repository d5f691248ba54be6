"""Workloads of every shape on real adapters, right and deliberately broken."""

import asyncio

import numpy as np
import pytest

import uwgpu
from support.device import measure
from uwgpu import Check, Dispatch, Expect, Input, Output, Random, Scratch, State, Workload

N = 4096
SHADER = """
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> result: array<u32>;
@group(0) @binding(2) var<storage, read_write> total: atomic<u32>;
@group(0) @binding(3) var<uniform> trips: u32;

@compute @workgroup_size(64) fn accumulate(@builtin(global_invocation_id) id: vec3u) {
    for (var trip = 0u; trip < trips; trip++) { result[id.x] += source[id.x]; }
}
@compute @workgroup_size(1) fn reset() { atomicStore(&total, 0u); }
@compute @workgroup_size(64) fn gather(@builtin(global_invocation_id) id: vec3u) {
    atomicAdd(&total, source[id.x]);
}
@compute @workgroup_size(64) fn gather_once(@builtin(global_invocation_id) id: vec3u) {
    if id.x == 0u && atomicLoad(&total) == 0u {
        for (var i = 0u; i < arrayLength(&source); i++) { atomicAdd(&total, source[i]); }
    }
}
@compute @workgroup_size(1) fn publish() { result[0] = atomicLoad(&total); }
"""


def two_passes(*entries, clear=False):
    source, result, total = Input(Random("u32", N)), Output("u32", 1), Scratch("u32", 1)
    steps = [
        Dispatch(SHADER, [source, result, total], N // 64 if "gather" in name else 1, entry=name)
        for name in entries
    ]
    check = Expect(result, lambda initial, _: initial(source).sum(dtype=np.uint32))
    return Workload([uwgpu.Clear(total)] * clear + steps, N, check)


def accumulator(workgroups=N // 64, trips=4, pattern=lambda add: [add], times=1):
    source, result = Input(Random("u32", N)), State(Random("u32", N))
    bindings = {"source": source, "result": result, "trips": trips}
    add = Dispatch(SHADER, bindings, workgroups, entry="accumulate")
    check = Expect(result, lambda initial, i: initial(result, i) + 4 * times * initial(source, i))
    return Workload(pattern(add), N, check)


def submissions(add):
    return [add, add, uwgpu.Submit(), add, uwgpu.Wait(), add]


@pytest.mark.parametrize(
    ("workload", "timer"),
    [
        (two_passes("reset", "gather", "publish"), "gpu"),
        (two_passes("gather", "publish", clear=True), "gpu"),
        (accumulator(), "gpu"),
        (accumulator(pattern=submissions, times=4), "cpu"),
    ],
    ids=["scratch", "clear", "in-place", "submissions"],
)
def test_a_right_workload_has_a_rate(each_adapter, workload, timer):
    result = measure(each_adapter, workload)
    assert result.status == "ok", result.message
    assert result.value == N / min(result.samples)
    # On a loaded machine the timestamps may rightly be set aside, but never without a word.
    assert result.timer == timer or "contradict" in result.message


@pytest.mark.parametrize(
    "workload",
    [
        accumulator(workgroups=N // 128),
        accumulator(trips=2),
        accumulator(pattern=lambda add: submissions(add)[1:], times=4),
        two_passes("gather", "publish"),
        two_passes("gather_once", "publish"),
    ],
    ids=["half-groups", "half-trips", "lost-dispatch", "no-reset", "stale-answer"],
)
def test_a_broken_workload_is_wrong_and_has_no_rate(each_adapter, workload):
    result = measure(each_adapter, workload)
    assert (result.status, result.value, result.samples) == ("wrong", None, [])


def test_a_wrong_result_shows_the_first_bad_index_and_both_values(adapter):
    shader = """@group(0) @binding(0) var<storage, read_write> out: array<f32>;
    @compute @workgroup_size(10) fn main(@builtin(local_invocation_index) i: u32) {
        if i != 9u { out[i] = select(f32(i), 0.5, i == 7u); }
    }"""
    with pytest.raises(uwgpu.Mismatch) as caught:
        uwgpu.time_kernel(
            shader, {}, 1, expected={0: np.arange(10.0).reshape(2, 5)}, adapter=adapter
        )
    assert (
        str(caught.value) == "index 7 [1, 2]: expected 7.0, got 0.5; 2 of 10 checked values differ"
    )


def test_without_a_check_the_rate_is_unverified(adapter):
    result = measure(adapter, Workload(accumulator().steps, N))
    assert (result.status, result.value > 0) == ("unverified", True)


def test_a_check_function_judges_and_observes(adapter):
    def judged(function):
        workload = accumulator()
        return measure(adapter, Workload(workload.steps, N, Check(function, workload.check.target)))

    assert judged(lambda _, out: {"size": out.size}).observed == {"size": N}
    assert judged(lambda _, out: out.size == 0).status == "wrong"
    assert judged(lambda _, out: np.testing.assert_array_equal(out, 0)).status == "wrong"
    failed = judged(lambda _, out: 1 / 0)
    assert (failed.status, failed.message[:24]) == ("error", "test_workloads.py, line ")


@pytest.mark.parametrize(
    "data",
    [
        Random("u8", 1001),
        Random("u32", 1001),
        Random("i32", 1001, -5, 9),
        Random("f32", 1001),
        Random("f32", 1001, 0.3, 1e6),
        Random("f32", 1001, -8, 8, whole=True),
        Random("f16", 1001),
        Random("u64", 1001),
    ],
    ids=lambda data: f"{data.dtype}",
)
def test_the_gpu_and_numpy_generate_the_same_bits(each_adapter, data):
    source, target = Input(data), Output(data.dtype, 1001)
    check = Expect(target, lambda initial, i: initial(source, i), rtol=0)
    result = measure(each_adapter, Workload(uwgpu.Copy(source, target), 1, check), seed=5)
    assert result.status == "ok", result.message


ENGINE = """
struct Light { colour: vec3f, power: f32 }
struct Frame { count: u32, turn: mat2x3f, lights: array<Light, 2>, _pad: u32 }
@id(7) override WIDTH: u32 = 1;
@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(5) var<storage, read_write> unused: array<u32>;
@group(2) @binding(1) var<storage, read_write> out: array<f32>;
/* fn main() { /* unused[0] = 1u; */ } */
fn shade(i: u32) -> f32 {
    return frame.lights[i % 2u].colour.z * frame.turn[1].x + frame.lights[1].power;
}
@compute @workgroup_size(1) fn other() { unused[0] = 1u; }
@compute @workgroup_size(WIDTH) fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < frame.count { out[id.x] = shade(id.x); }
}
"""
LIGHTS = [{"colour": (0, 0, 2), "power": 0}, {"colour": np.array([0, 0, 3]), "power": 0.5}]
FRAME = {"count": 8, "turn": [[0, 0, 0], [10, 0, 0]], "lights": LIGHTS}


def engine(frame=FRAME, entry="main", width=4, out=None):
    out = Output("f32", 8) if out is None else out
    grid = np.array([2, 1, 1], np.uint32)
    bindings = {"frame": frame, (0, 5): grid, (2, 1): out}
    dispatch = Dispatch(ENGINE, bindings, entry=entry, constants={"WIDTH": width}, indirect=grid)
    return Workload(dispatch, 1, Expect(out, [20.5, 30.5] * 4))


def test_structs_groups_overrides_and_an_indirect_grid(each_adapter):
    result = measure(each_adapter, engine())
    assert result.status == "ok", result.message


@pytest.mark.parametrize(
    ("workload", "status", "message"),
    [
        (engine(entry=None), "error", "`entry` must name one of other, main"),
        (engine({**FRAME, "cuont": 1}), "error", "frame has no field 'cuont'"),
        (engine({"count": 8}), "error", "frame needs a value for 'turn'"),
        (engine({**FRAME, "count": -1}), "error", "frame.count is u32, which cannot hold -1"),
        (engine(out=np.zeros(8)), "error", "convert it with .astype(numpy.float32)"),
        (engine(width=512), "skipped", "needs maxComputeInvocationsPerWorkgroup of 512"),
        (engine(out=Output("f32", 2**26)), "skipped", "needs maxStorageBufferBindingSize"),
    ],
)
def test_a_mistake_or_a_limit_is_named(adapter, workload, status, message):
    result = measure(adapter, workload, limits="webgpu")
    assert result.status == status
    assert message in result.message


def test_too_much_workgroup_memory_is_refused_although_wgpu_allows_it(adapter):
    shader = """const SIDE = 1u << 6u; var<workgroup> tile: array<array<vec3f, SIDE / 2>, SIDE>;
    @compute @workgroup_size(1) fn main() { tile[0][0].x = 1.0; }"""
    with pytest.raises(uwgpu.Skip, match="maxComputeWorkgroupStorageSize of 32,768"):
        uwgpu.time_kernel(shader, [], 1, adapter=adapter, limits="webgpu")


def test_a_wgsl_error_shows_its_line(adapter):
    shader = "enable subgroups;\n@compute @workgroup_size(1)\nfn main() { let x = nothing; }"
    with pytest.raises(uwgpu.UwgpuError, match=r"3 │ fn main\(\) \{ let x = nothing; \}"):
        uwgpu.time_kernel(shader, [], 1, adapter=adapter)


def test_each_pass_is_timed_if_asked(adapter):
    result = measure(adapter, two_passes("reset", "gather", "publish"), passes=True)
    assert [p.name for p in result.passes] == [
        "reset",
        "gather",
        "publish",
    ] or result.timer == "cpu"


def test_one_call_on_arrays_works_unchecked_and_inside_an_event_loop(adapter):
    x, y = np.arange(128, dtype=np.uint32), np.ones(128, np.uint32)

    async def cell():
        return uwgpu.time_kernel(
            SHADER,
            {"source": x, "result": y, "trips": 3},
            2,
            entry="accumulate",
            expected={"result": 3 * x + 1},
            adapter=adapter,
            unchecked=True,
            quick=True,
        )

    result = asyncio.run(cell())
    assert (result.status, result.unit, result.unchecked) == ("ok", "s", True)
    assert (y == 1).all()


def test_one_call_finds_the_buffer_however_it_is_named(adapter):
    def call(bindings, expected):
        return uwgpu.time_kernel(
            SHADER, bindings, 1, entry="accumulate", expected=expected, adapter=adapter, quick=True
        )

    x, y = np.arange(64, dtype=np.uint32), np.ones(64, np.uint32)
    assert call([x, y, 0, 1], {"result": x + 1}).status == "ok"
    assert call([x, y, 0, 1], x + 1).status == "ok"
    assert call([x, y, 0, 1], lambda actual: actual[5] == 6).status == "ok"
    with pytest.raises(uwgpu.UwgpuError, match="the bindings lack trips"):
        call([x, y], x + 1)
    with pytest.raises(uwgpu.UwgpuError, match="result and source are one buffer"):
        call([x, x, 0, 1], 2 * x)


QUEUE = """@group(0) @binding(0) var<storage, read_write> done: array<u32>;
@group(0) @binding(1) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    if done[id.x] == 0u {
        var x = id.x;
        for (var i = 0u; i < 2000u; i++) { x = x * x + i; }
        done[id.x] = x | 1u;
    }
    out[id.x] = done[id.x] & 1u;
}"""


@pytest.mark.parametrize("done", [State(np.zeros(N, np.uint32)), Scratch("u32", N)])
def test_repeats_that_find_their_work_done_do_not_inflate_the_rate(adapter, done):
    out = Output("u32", N)
    step = Dispatch(QUEUE, [done, out], N // 64)
    honest = measure(adapter, Workload([uwgpu.Clear(done), step], N, Expect(out, 1)))
    careless = measure(adapter, Workload(step, N, Expect(out, 1)), sample_ms=500)
    assert "one iteration at a time" in careless.message
    assert "one iteration at a time" not in (honest.message or "")


FILL = """@group(0) @binding(0) var<storage, read_write> out: array<f32>;
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { out[i] = f32(i); }"""


def test_one_call_takes_types_from_the_shader_and_refuses_what_proves_nothing(adapter):
    def call(bindings, expected):
        return uwgpu.time_kernel(FILL, bindings, 1, expected=expected, adapter=adapter, quick=True)

    assert call([], np.arange(4)).status == "ok"
    assert call([[9, 9, 9, 9]], [0, 1, 2, 3]).status == "ok"
    with pytest.raises(uwgpu.UsageError, match="does not tell how long out is"):
        call([], 0.0)
    for not_a_verdict in (
        lambda out: out + 1,
        lambda out: abs(out - 7).max(),
        lambda out: out[:0] > 0,
    ):
        with pytest.raises(uwgpu.UwgpuError, match="returns True or False"):
            call([np.zeros(4, np.float32)], not_a_verdict)


@pytest.mark.parametrize(
    ("name", "params"), [("read-bandwidth", {"size": "16GiB"}), ("reduction", {"n": "2^32"})]
)
def test_a_size_that_overflows_a_parameter_is_skipped_for_its_limit(adapter, name, params):
    (result,) = uwgpu.run(name, params=params, adapter=adapter).results
    assert (result.status, result.message[:33]) == ("skipped", "needs maxStorageBufferBindingSize")


def test_a_submit_that_fixed_axes_make_too_long_is_never_made(adapter):
    params = {"n": 2**24, "ops": 10_000, "sequences": 1, "iterations": 1}
    (result,) = uwgpu.run(
        "dispatch-sequences", params=params, adapter=adapter, watchdog=0.1
    ).results
    assert "watchdog" in result.message


def test_an_interrupt_carries_what_had_finished(adapter):
    def interrupt(event):
        if event.kind == "finished":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        uwgpu.run("dispatch", adapter=adapter, quick=True, on_event=interrupt)
    assert len(caught.value.results.results) == 1


def test_a_command_that_the_device_refuses_is_an_error_and_not_an_abort(adapter):
    both = Output("u32", 8)
    result = measure(adapter, Workload(uwgpu.Copy(both.range(0, 16), both.range(16)), 1))
    assert (result.status, "same buffer" in result.message) == ("error", True), result.message
