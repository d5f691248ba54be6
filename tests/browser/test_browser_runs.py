"""The collection and the device's faults, in real browsers."""

import json
from pathlib import Path

import pytest

import uwgpu
from support import browser
from uwgpu.capabilities import DEFAULT_LIMITS
from uwgpu.catalog.registry import is_built_in

FAULTS = Path(__file__).with_name("faults.py")

NATIVE_ONLY = {"flops-f64": "shader-f64", "flops-i64": "shader-int64"}
NEED_F16 = [
    *(f"flops-f16-{shape}" for shape in ("scalar", "vec4", "mat4", "matvec")),
    *(f"flops-f16-{function}" for function in ("div", "sqrt", "rsqrt", "pow", "log", "sincos")),
    "flops-i32-f16-convert",
    "matmul-f16",
]


@pytest.fixture(params=browser.PROGRAMS)
def name(request):
    return request.param


def test_the_default_suite_is_ok_but_for_absent_features(name):
    suite = [b for b in uwgpu.benchmarks().values() if b.in_default_suite and is_built_in(b)]
    stream = browser.events(name, *suite, samples=1)
    platform, results = stream[0].platform, browser.results(stream)

    assert sorted(result.benchmark for result in results) == sorted(b.name for b in suite)
    absent = dict(NATIVE_ONLY)
    if "shader-f16" not in platform.features:
        absent |= dict.fromkeys(NEED_F16, "shader-f16")
    assert {r.benchmark: (r.status, r.message) for r in results if r.status != "ok"} == {
        benchmark: ("skipped", f"needs the feature {feature}")
        for benchmark, feature in absent.items()
    }
    assert any(result.timer == "gpu" for result in results)
    assert platform.host == "browser"
    assert platform.browser.split()[0].lower() == name
    assert uwgpu.PACKED_DOT_PRODUCT in platform.features
    assert "Mozilla" not in platform.model_dump_json()
    if not any(Path("/dev").glob("dri/render*")) and not any(Path("/dev").glob("nvidia*")):
        assert platform.adapter_type == "software"


def test_each_fault_marks_its_own_result_and_the_run_goes_on(name, capsys):
    how = "sound,wgsl,invalid,raise,lost,after-loss,memory,replaced,after-replacement"
    options = {"wave": 1, "limits": "webgpu", "memory": "1GiB"}
    stream = browser.events(name, FAULTS, params={"how": how}, **options)
    results = {result.params["how"]: result for result in browser.results(stream)}
    messages = {how: result.message for how, result in results.items()}

    assert {how: result.status for how, result in results.items()} == {
        **dict.fromkeys(("sound", "after-loss", "memory"), "ok"),
        **dict.fromkeys(("wgsl", "invalid", "raise", "lost"), "error"),
        **dict.fromkeys(("replaced", "after-replacement"), "error"),
    }, messages
    assert "out[id.x] = missing_name;" in messages["wgsl"]
    assert "line 5" in messages["wgsl"] or ":5:" in messages["wgsl"]
    assert "lost" not in messages["invalid"]
    assert "the device was lost" in messages["lost"]
    assert "no longer offers" in messages["after-replacement"]
    assert "halved to 512 MiB" in messages["memory"]
    assert messages["raise"].startswith("faults.py, line ")
    assert "return 1 / 0" in messages["raise"]
    assert "printed by the benchmark" in capsys.readouterr().err
    opened = [event.platform for event in stream if event.kind == "opened"]
    assert len(opened) == 3
    # Firefox has no immediates.
    assert {**opened[0].limits, "maxImmediateSize": 64} == DEFAULT_LIMITS


def test_references_at_the_largest_sizes_are_those_of_a_native_run(capsys):
    (result,) = browser.results(browser.events("chromium", FAULTS.with_name("largest.py")))
    assert result.message == "printed"
    in_browser = json.loads(capsys.readouterr().err.splitlines()[-1])
    native = uwgpu.benchmarks()["largest-references"].function.__globals__["summary"]()
    assert in_browser.keys() == native.keys()
    assert native["buffer-to-buffer"]
    for benchmark, parts in native.items():
        for (total, size), (other, _) in zip(parts, in_browser[benchmark], strict=True):
            assert abs(total - other) <= 1e-9 * size, benchmark
