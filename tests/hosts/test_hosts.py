"""What every host promises, on real workers, a real browser and Dawn."""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import uwgpu
from uwgpu.hosts.definitions import Definitions
from uwgpu.hosts.places import Place, open_host
from uwgpu_api_types import parse_run

SCALE = """
override FACTOR: u32 = 2;
@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) { out[id.x] = x[id.x] * FACTOR; }
"""


def on(*hosts):
    return pytest.mark.parametrize("where", hosts, indirect=True)


@on("isolated", "chromium", "dawn")
def test_a_notebooks_benchmark_runs_and_an_abort_costs_one_result(where, tmp_path):
    (tmp_path / "shaders").mkdir()
    (tmp_path / "shaders" / "scale.wgsl").write_text(SCALE)
    (tmp_path / "helper.py").write_text("def times(x, factor):\n    return x * factor\n")
    command = [sys.executable, Path(__file__).with_name("notebook.py"), json.dumps(where)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    right, wrong, aborted, raised, after = parse_run(done.stdout).results
    assert (right.status, after.status) == ("ok", "ok"), right.message
    assert wrong.status == "wrong" and "index 0: expected 1, got 0" in wrong.message
    assert (aborted.status, aborted.reason) == ("error", "crash")
    assert "ZeroDivisionError" in raised.message and "return 1 / 0" in raised.message
    assert tmp_path.name not in done.stdout


@on("in process", "isolated", "chromium", "dawn")
def test_further_batches_find_the_device_open_and_their_pipelines_compiled(where):
    compiled = []

    def counting(device, factor):
        from uwgpu.backends import protocol

        if sys.platform == "emscripten":
            from uwgpu.backends.browser.backend import BrowserBackend as Backend
        else:
            from uwgpu.backends.native.backend import NativeBackend as Backend
        if not compiled:
            compiled.append(Backend.compile)

            async def compile(backend, kernel: protocol.Kernel):
                compiled.append(kernel.wgsl == SCALE)
                return await compiled[0](backend, kernel)

            Backend.compile = compile
        if factor == 0:
            Backend.compile = compiled[0]
            raise uwgpu.Skip(f"compiled {compiled.count(True)}")
        x, out = np.arange(64, dtype=np.uint32), uwgpu.Output("u32", 64)
        step = uwgpu.Dispatch(SCALE, [x, out], 1, constants={"FACTOR": factor})
        return uwgpu.Workload(step, 1, uwgpu.Expect(out, x * factor))

    benchmark = uwgpu.Benchmark(counting, "counting", "s", {"factor": uwgpu.Choice(0, 2, 3)})
    options = uwgpu.Options.of(adapter=where.pop("adapter", None), quick=True, compile_ahead=0)
    results = []
    with closing(open_host(Place(**where), Definitions.of([benchmark]))) as host:
        for factor in (2, 3, 2, 3, 0):
            events = list(host.measure(uwgpu.select([benchmark], {"factor": factor}), options))
            assert events[0].kind == "opened"
            results += [event.result for event in events if event.kind == "finished"]
    assert [result.status for result in results[:4]] == ["ok"] * 4, results[0].message
    assert results[4].message == "compiled 2"


@on("isolated", "dawn")
def test_time_kernel_takes_a_host_too(where):
    x = np.arange(64, dtype=np.uint32)
    result = uwgpu.time_kernel(SCALE, {"x": x}, 1, expected={"out": 2 * x}, quick=True, **where)
    assert result.status == "ok"


def test_a_host_goes_on_after_a_batch_is_abandoned_or_the_options_change(adapter):
    points = uwgpu.select(["write-bandwidth"], {"size": "4KiB", "workgroup": [32, 64]})
    with closing(open_host(Place(isolated=True), Definitions())) as host:
        with closing(host.measure(points, uwgpu.Options(adapter=adapter))) as abandoned:
            assert next(abandoned).kind == "opened"
        for unchecked in (False, True):
            options = uwgpu.Options(adapter=adapter, quick=True, unchecked=unchecked)
            results = [e.result for e in host.measure(points[1:], options) if e.kind == "finished"]
            assert [(r.params["workgroup"], r.unchecked) for r in results] == [(64, unchecked)]


def test_an_isolated_run_leaves_no_process(adapter):
    def tell_pid(device):
        raise uwgpu.Skip(str(os.getpid()))

    benchmark = uwgpu.Benchmark(tell_pid, "pid", "s", {})
    (result,) = uwgpu.run(benchmark, isolated=True, adapter=adapter).results
    assert int(result.message) != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(int(result.message), 0)


def test_what_cannot_travel_is_refused_with_advice():
    lock = threading.Lock()
    holding = uwgpu.Benchmark(lambda device: lock, "holding", "s", {})
    with pytest.raises(uwgpu.UsageError, match=r"holding cannot be sent.*lock.*in a file"):
        uwgpu.run(holding, isolated=True)
    sourceless = uwgpu.Benchmark(eval("lambda device: None"), "sourceless", "s", {})
    with pytest.raises(uwgpu.UsageError, match="needs the source of <lambda>"):
        uwgpu.run(sourceless, dawn=True)


def test_a_function_whose_file_was_edited_is_not_sent_as_the_new_text(tmp_path):
    file = tmp_path / "edited.py"
    file.write_text("def function(device):\n    return 1\n")
    names = {}
    exec(compile(file.read_text(), file, "exec"), names)
    file.write_text("def function(device):\n    return 2\n")
    with pytest.raises(uwgpu.UsageError, match="has changed"):
        uwgpu.run(uwgpu.Benchmark(names["function"], "edited", "s", {}), dawn=True)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"browser": "chromium", "dawn": True}, "choose one"),
        ({"headed": True}, "needs --browser"),
        ({"timeout": 5}, "isolated=True"),
        ({"timeout": 0, "isolated": True}, "1 s or more"),
    ],
)
def test_a_contradictory_choice_of_host_is_refused(keywords, words):
    with pytest.raises(uwgpu.UsageError, match=words):
        uwgpu.run("scan", **keywords)
