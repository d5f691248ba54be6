"""Aborts, hangs, signals and prints, in real worker processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.cli import COMMAND, NO_DRIVERS, results, uwgpu
from support.processes import is_running, wait_for
from uwgpu import Results

KERNELS = Path(__file__).with_name("kernels.py")
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def faults(adapter, tmp_path, monkeypatch):
    """The arguments that measure these faults one after another."""
    monkeypatch.setenv("MARKS", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return lambda *names: [
        *(str(KERNELS), "-p", f"fault={','.join(names)}"),
        *("--adapter", adapter, "--quick", "--wave", "1", "--dispatch-ms", "500"),
    ]


@pytest.fixture
def hanging(faults, tmp_path):
    """A run with one finished result and a worker that hangs; and that worker's id."""
    command = [*COMMAND, "run", *faults("none", "hang", "fine"), "--json", "run.json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert any(line.startswith("faulty") for line in process.stdout)
            wait_for((tmp_path / "hanging").exists)
            yield process, int((tmp_path / "hanging").read_text())
        finally:
            process.kill()


def test_an_abort_costs_one_result_and_the_sweep_keeps_its_size(faults):
    before, aborted, exited, after = results(*faults("none", "abort", "exits", "fine"), status=1)
    assert [r["status"] for r in (before, aborted, exited, after)] == ["ok", "error", "error", "ok"]
    assert "died" in aborted["message"] and aborted["value"] is None
    assert aborted["reason"] == exited["reason"] == "crash"
    assert "exit status 3" in exited["message"]
    assert after["params"]["fault"] == "fine"
    assert before["resolved"] == after["resolved"] == {"n": 128}


def test_an_abort_spares_the_others_of_its_wave(faults):
    found = results(*faults("none", "abort", "fine"), "--wave", "8", status=1)
    assert [r["status"] for r in found] == ["ok", "error", "ok"]


@posix
def test_a_hang_costs_one_result(faults, tmp_path):
    hung, after = results(*faults("hang", "fine"), "--timeout", "8", status=1)
    assert (hung["status"], hung["reason"]) == ("error", "hang") and "hung" in hung["message"]
    assert after["status"] == "ok"
    assert not is_running(int((tmp_path / "hanging").read_text()))


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_finished_results(hanging, number):
    process, worker = hanging
    os.killpg(process.pid, number)  # As a terminal does: to the worker too.
    _, errors = process.communicate()
    assert process.returncode == 130
    assert "1 of 3" in errors and "Traceback" not in errors
    assert [r.status for r in Results.load("run.json").results] == ["ok"]
    assert not Results.load("run.json").complete
    assert not is_running(worker)


@posix
def test_a_killed_parent_leaves_no_worker(hanging):
    process, worker = hanging
    assert is_running(worker)
    process.kill()
    wait_for(lambda: not is_running(worker))


def test_prints_go_to_standard_error_once(faults):
    done = uwgpu("run", *faults("prints"), "--json", "-")
    assert json.loads(done.stdout)["results"][0]["status"] == "ok"
    assert done.stderr.count("printed while loading") == 1
    assert "printed by Python" in done.stderr and "written by C" in done.stderr


def test_each_failure_is_a_row_with_its_reason(faults):
    names = "none", "wrong", "unchecked", "syntax", "raises", "skip", "escapes"
    table = uwgpu("run", *faults(*names), status=1).stdout
    assert "index 0: expected 1, got 0" in table
    assert "element/s (unverified)" in table
    assert "out[id.x] = nowhere;" in table
    assert "kernels.py, line" in table and "KeyError" in table
    assert "not today" in table
    assert "[red]:smile:[/oops]" in table and "\x1b" not in table
    assert table.splitlines()[-1] == "1 ok, 1 wrong, 1 unverified, 2 error, 2 skipped"


def test_a_restart_that_fails_leaves_no_path_in_the_run(faults, tmp_path):
    vanishing = tmp_path / "private folder" / "kernels.py"
    vanishing.parent.mkdir()
    source = KERNELS.read_text().replace("os.abort()", "os.remove(__file__); os.abort()")
    vanishing.write_text(source)
    done = uwgpu("run", vanishing, *faults("abort", "fine")[1:], "--json", "-", status=1)
    assert "the restart failed: cannot read kernels.py" in done.stdout
    assert "private folder" not in done.stdout and tmp_path.name not in done.stdout


def test_a_run_without_any_rate_fails(faults):
    assert [r["status"] for r in results(*faults("skip"), status=1)] == ["skipped"]


def test_a_worker_that_dies_as_it_starts_is_one_line(faults, tmp_path):
    dies = "import os, sys\nif 'launch.py' in sys.orig_argv[-1]: print('hello'); os._exit(9)\n"
    (tmp_path / "sitecustomize.py").write_text(dies)
    (tmp_path / "run.json").write_text("an earlier run")
    env = {"PYTHONPATH": str(tmp_path)}
    done = uwgpu("run", "buffer-to-buffer", "--json", "run.json", status=1, env=env)
    assert done.stdout == ""
    assert "error: the worker process died (exit status 9)" in done.stderr
    assert (tmp_path / "run.json").read_text() == "an earlier run"


@pytest.mark.skipif(sys.platform != "linux", reason="hides Linux's drivers")
@pytest.mark.parametrize("command", [["run", "buffer-to-buffer"], ["devices"]])
def test_without_an_adapter_it_says_what_to_install(command):
    assert "apt install mesa-vulkan-drivers" in uwgpu(*command, status=1, env=NO_DRIVERS).stderr
