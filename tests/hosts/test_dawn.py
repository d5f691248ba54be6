"""The collection, the options and the matrix units under `--dawn`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import machine
from support.cli import COMMAND, NO_DRIVERS, refusal, results, uwgpu
from support.processes import children_of, is_running, wait_for
from uwgpu import Results
from uwgpu.hosts.cache import BuildError
from uwgpu.hosts.dawn import build

KERNELS = Path(__file__).with_name("dawn_kernels.py")


@pytest.fixture(autouse=True)
def _node():
    machine.program("node")


@pytest.fixture
def lavapipe():
    """An environment whose one Vulkan driver has f16 and subgroup matrices, as in a container."""
    unset = dict.fromkeys(["VK_ADD_DRIVER_FILES", "XDG_RUNTIME_DIR"])
    return {"VK_DRIVER_FILES": machine.matrix_driver(), **unset}


def test_every_benchmark_is_ok_but_for_absent_features(lavapipe, tmp_path):
    arguments = "all", "--quick", "--dawn", "--watchdog", "60", "--json", tmp_path / "run.json"
    # A software driver compiles attention on matrix units in good time only for small heads.
    done = uwgpu("run", *arguments, "--samples", "1", "-p", "head_size=32", env=lavapipe)
    run = Results.load(tmp_path / "run.json")
    assert {r.benchmark: r.message for r in run.results if r.status != "ok"} == {
        "flops-f64": "needs the feature shader-f64",
        "flops-i64": "needs the feature shader-int64",
    }
    platform = run.platform
    assert (platform.host, platform.implementation, platform.compiler) == ("native", "dawn", "Tint")
    assert (platform.backend, platform.adapter_type) == ("Vulkan", "software")
    assert platform.device.startswith("llvmpipe") and platform.browser is None
    assert any(result.timer == "gpu" for result in run.results)
    assert "Warning:" not in done.stderr


def test_a_subgroup_matrix_product_runs_and_is_checked(lavapipe):
    arguments = KERNELS, "-p", "case=product,transposed", "--quick", "--dawn"
    right, transposed = results(*arguments, env=lavapipe, status=1)
    assert (right["status"], transposed["status"]) == ("ok", "wrong"), right["message"]


def test_unchecked_removes_the_bounds_checks(lavapipe):
    arguments = KERNELS, "-p", "case=overrun", "--quick", "--dawn"
    assert results(*arguments, env=lavapipe)[0]["status"] == "ok"
    (unchecked,) = results(*arguments, "--unchecked", env=lavapipe, status=1)
    assert (unchecked["status"], unchecked["unchecked"]) == ("wrong", True)


def test_adapter_chooses_among_dawns_adapters(lavapipe):
    drivers = [lavapipe["VK_DRIVER_FILES"], os.environ["VK_ADD_DRIVER_FILES"]]
    env = {**lavapipe, "VK_DRIVER_FILES": os.pathsep.join(drivers)}
    arguments = "run", "write-bandwidth", "--quick", "--dawn", "--adapter"
    for name, has_f16 in (("SwiftShader", False), ("llvmpipe", True)):
        run = json.loads(uwgpu(*arguments, name.upper(), "--json", "-", env=env).stdout)
        assert run["platform"]["device"].startswith(name)
        assert ("shader-f16" in run["platform"]["features"]) == has_f16
    assert "1: " in refusal(*arguments, "voodoo", env=env)


def test_without_an_adapter_or_node_it_says_what_to_install():
    for env, advice in ((NO_DRIVERS, "install your GPU's driver"), ({"PATH": ""}, "Node.js")):
        assert advice in uwgpu("run", "scan", "--dawn", env=env, status=1).stderr


def test_a_killed_parent_leaves_no_node_though_python_is_stuck(tmp_path):
    command = [*COMMAND, "run", KERNELS, "-p", "case=stuck", "--dawn"]
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        assert any(line.strip() == "stuck" for line in process.stderr)
        (node,) = children_of(process.pid)
        process.kill()
    wait_for(lambda: not is_running(node))


def test_a_prebuilt_folder_needs_no_npm_and_a_stale_one_is_refused(tmp_path, monkeypatch):
    copy = Path(shutil.copytree(build.ensure(print), tmp_path / "dawn"))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("UWGPU_CACHE", str(tmp_path / "empty"))
    monkeypatch.delenv("UWGPU_DAWN_BUILD", raising=False)
    with pytest.raises(BuildError, match="needs npm"):
        build.ensure(print)
    monkeypatch.setenv("UWGPU_DAWN_BUILD", str(copy))
    assert build.ensure(print) == copy
    (copy / "stamp").write_text("of another release")
    with pytest.raises(BuildError, match="no Dawn of this release"):
        build.ensure(print)
