import contextlib
import json
import os
import subprocess

import pytest

from support.cli import COMMAND, refusal, results, uwgpu
from support.server import Server
from uwgpu import Options, Results


@pytest.fixture(scope="module")
def saved(adapter, tmp_path_factory):
    """The file and the process of a small sweep."""
    file = tmp_path_factory.mktemp("saved") / "run.json"
    arguments = "Buffer_To_Buffer", "-w", "64", "-w", "2^7", "-w", "8192", "--quick"
    options = "--samples", "4", "--adapter", adapter, "--json", file
    return file, uwgpu("run", *arguments, *options, env={"XDG_RUNTIME_DIR": None})


def test_piped_output_is_a_plain_table_of_the_saved_run(saved):
    file, done = saved
    run = Results.load(file)
    assert [(r.params["workgroup"], r.status) for r in run.results] == [
        (64, "ok"),
        (128, "ok"),
        (8192, "skipped"),
    ]
    assert all(len(r.samples) + len(r.throttled_samples) == 4 for r in run.results[:2])
    assert run.shaders and run.benchmarks["buffer-to-buffer"].description
    assert run.platform.device in done.stdout.splitlines()[0]
    assert ("software adapter" in done.stdout) == (run.platform.adapter_type == "software")
    assert "maxComputeInvocationsPerWorkgroup" in done.stdout
    assert "Best buffer-to-buffer" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    assert "XDG_RUNTIME_DIR" not in done.stderr


def test_pin_repeats_points_sizes_samples_and_quick(saved, adapter):
    baseline = Results.load(saved[0]).results
    again = results("--pin", saved[0], "--adapter", adapter, "--dispatch-ms", "0.001")
    for old, new in zip(baseline, again, strict=True):
        assert (new["params"], new["resolved"], new["quick"]) == (old.params, old.resolved, True)
        assert len(new["cpu_samples"]) == len(old.cpu_samples)


@pytest.mark.parametrize(("floor", "status"), [("1kB/s", 0), ("900 PB/s", 1)])
def test_fail_under(adapter, floor, status):
    arguments = "write-bandwidth", "-p", "size=64KiB", "--quick", "--adapter", adapter
    text = uwgpu("run", *arguments, "--fail-under", floor, status=status).stdout
    assert f"{1 - status} of 1 met the floor" in text
    assert ("misses the floor of 900 PB/s" in text) == bool(status)


def test_device_options_reach_the_worker(adapter):
    options = "--limits", "WebGPU", "--timer", "cpu", "--unchecked", "--memory", "1MiB"
    arguments = "write-bandwidth", "-p", "size=4KiB,2MiB", "-w", "64", "-w", "512"
    small, wide, large, _ = results(*arguments, *options, "--quick", "--adapter", adapter)
    assert (small["status"], small["timer"], small["unchecked"]) == ("ok", "cpu", True)
    assert wide["status"] == large["status"] == "skipped"
    assert "256" in wide["message"] and "memory" in large["message"]


def test_every_option_is_a_flag():
    text = " ".join(uwgpu("run", "--help").stdout.split())
    for name, field in Options.model_fields.items():
        assert f"--{name.replace('_', '-')} " in text
        assert field.description in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["bufer-to-buffer"], "did you mean 'buffer-to-buffer'"),
        (["buffer-to-buffer", "-p", "sise=1"], "did you mean 'size'"),
        (["buffer-to-buffer", "-p", "size=big"], "not a number"),
        (["buffer-to-buffer", "--adapter", "no such card"], "no adapter matches"),
        (["buffer-to-buffer", "--json", "absent/run.json"], "cannot write absent/run.json"),
        (["buffer-to-buffer", "--fail-under", "1TFLOP/s"], "measured in B/s"),
        (["absent.py"], "cannot read absent.py"),
        (["broken.py"], "broken.py, line 2: ZeroDivisionError"),
        (["--pin", "broken.py"], "not a µwgpu run"),
        (["--sample", "3"], "--samples"),
        (["--submit", "nowhere"], "not a server's address"),
        (["buffer-to-buffer", "--browser", "chromiun"], "chromium"),
        (["--headed"], "needs --browser"),
    ],
)
def test_bad_input_is_one_line(arguments, words, tmp_path):
    (tmp_path / "broken.py").write_text("x = 0\n1 / x\n")
    assert words in refusal("run", *arguments, cwd=tmp_path)


def test_pin_refuses_other_parameters(saved):
    assert "--pin" in refusal("run", "--pin", saved[0], "-w", "64")


def test_the_run_is_saved_though_the_reader_has_gone(adapter, tmp_path):
    file, (reader, writer) = tmp_path / "run.json", os.pipe()
    os.close(reader)
    arguments = "write-bandwidth", "-w", "64", "-w", "32", "--quick", "--adapter", adapter
    done = subprocess.run(
        [*COMMAND, "run", *arguments, "--json", file], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert b"Traceback" not in done.stderr and b"Exception" not in done.stderr
    assert [r.status for r in Results.load(file).results] == ["ok", "ok"]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_progress_while_the_pipe_gets_results(adapter):
    screen, terminal = os.openpty()
    command = [*COMMAND, "run", "write-bandwidth", "--quick", "--adapter", adapter]
    env = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=env) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # Linux's way to end a terminal's output.
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        table = process.stdout.read()
    assert process.returncode == 0
    assert b"0 of 1 done" in shown and b"1 of 1 done" in shown
    assert b"write-bandwidth" in table and b"\x1b" not in table and b"done" not in table


def test_submit_shares_the_run_or_keeps_it(adapter, tmp_path):
    arguments = "run", "write-bandwidth", "--quick", "--adapter", adapter, "--json"
    env = {"XDG_DATA_HOME": str(tmp_path)}
    with Server(tmp_path / "runs.duckdb") as server:
        done = uwgpu(*arguments, "-", "--submit", server.url, env=env)
        run_id = json.loads(done.stdout)["id"]
        assert f"{server.url}/runs/{run_id}" in done.stderr
        assert server.get(f"/api/v1/runs/{run_id}").status_code == 200
        file = tmp_path / "run.json"
        done = uwgpu(*arguments, file, "--submit", f"{server.url}/elsewhere", env=env, status=1)
    assert str(file) in done.stderr and Results.load(file).results
