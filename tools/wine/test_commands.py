"""The programs as a user of Windows runs them. They measure on lavapipe, through Wine's Vulkan."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest

from uwgpu import Results
from uwgpu.hosts.browser.devtools import BrowserClosed, opened_with_devtools
from uwgpu.hosts.browser.launcher import find_browser
from uwgpu.hosts.browser.server import listening

pytestmark = pytest.mark.usefixtures("folder")

ROOT = Path(__file__).parents[2]
QUICKLY = "--adapter", "vulkan", "--quick", "--watchdog", "60"
TOKEN = "an-admin-token-for-tests"

SHADER = """// Zählt bis 東.
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&out) { out[id.x] = id.x * 2; }
}
"""
KERNEL = """import uwgpu

print("loading 東")
wgsl = uwgpu.Shaders(__file__)

@uwgpu.benchmark(unit="element/s", axes={"workgroup": uwgpu.Workgroup(64, sweep=(32, 64))},
                 tune=["workgroup"])
def count(device, workgroup):
    out = uwgpu.Output("u32", 4096)
    shader = wgsl("count.wgsl").replace("(64)", f"({workgroup})")
    step = uwgpu.Dispatch(shader, [out], 4096 // workgroup)
    return uwgpu.Workload(step, 4096, uwgpu.Expect(out, lambda _, i: 2 * i))
"""


def call(*command, status=0):
    """All that a program prints. One string is a line for cmd.exe."""
    is_line = len(command) == 1
    done = subprocess.run(
        command[0] if is_line else [*map(str, command)],
        shell=is_line,
        input="",
        capture_output=True,
        encoding="utf-8",
    )
    printed = done.stdout + done.stderr
    assert done.returncode == status and "Traceback" not in printed, printed
    return printed


@pytest.fixture
def kernel(folder):
    """A benchmark as Notepad may save it, with a byte order mark and CRLF."""
    (folder / "kernels").mkdir()
    (folder / "kernels" / "count.py").write_text(KERNEL, encoding="utf-8-sig")
    (folder / "kernels" / "count.wgsl").write_text(SHADER, encoding="utf-8-sig")
    return r".\kernels\count.py"


@contextmanager
def server(*options):
    """The address of a server whose database is in the current folder."""
    command = ["uwgpu-server", "serve", "--no-download", "--port", "0", "--db", "runs.duckdb"]
    with subprocess.Popen(
        [*command, "--admin-token", TOKEN, *options],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            printed = ""
            while not (found := re.search(r"Serving on (\S+)", printed)):
                line = process.stdout.readline()
                assert line, printed
                printed += line
            yield found[1]
        finally:
            process.kill()


def test_the_catalog_and_the_adapters_are_listed():
    assert "matmul" in call("uwgpu", "list")
    assert "@compute" in call("uwgpu", "show", "gather")
    assert "D3D12" in call("uwgpu", "devices")


def test_runs_are_measured_saved_compared_and_reported(kernel):
    call("uwgpu", "run", kernel, "gather", *QUICKLY, "--json", "first.json")
    run = Results.load("first.json")
    assert [result.status for result in run.results] == ["ok", "ok"]
    assert (run.platform.os, run.platform.compiler) == ("Windows", "naga")
    call(f"uwgpu run {kernel} {' '.join(QUICKLY)} --json - > second.json")
    assert "count" in call("uwgpu", "compare", "first.json", "second.json")
    call("uwgpu", "report", "*.json", "-o", "report.html")  # Neither shell expands a pattern.
    assert "µwgpu" in Path("report.html").read_text(encoding="utf-8")


def test_a_worker_that_crashes_or_hangs_costs_one_result(folder, monkeypatch):
    monkeypatch.setenv("MARKS", str(folder))
    faults = ROOT / "tests" / "cli" / "kernels.py", "-p", "fault=exits,hang,prints"
    how = "--adapter", "vulkan", "--quick", "--wave", "1", "--timeout", "15", "--json", "run.json"
    call("uwgpu", "run", *faults, *how, status=1)
    assert [result.reason for result in Results.load("run.json").results] == ["crash", "hang", None]


def test_a_run_is_saved_although_its_reader_has_left(kernel):
    command = ["uwgpu", "run", kernel, *QUICKLY, "--json", "run.json"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes, encoding="utf-8") as process:
        process.stdout.close()
        complaints = process.stderr.read()
    assert process.returncode == 0, complaints
    assert Results.load("run.json").results[0].status == "ok"


def test_the_gate_passes_and_fails_and_leaves_no_files(kernel):
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for command in (["init"], ["add", "."], ["commit", "-m", "Base"]):
        call("git", *author, *command)
    gate = "uwgpu", "gate", "HEAD", kernel, "--fail-over", "90", "--budget", "1", *QUICKLY
    call(*gate)
    Path("kernels/count.wgsl").write_text(SHADER.replace("* 2", "* 3"), encoding="utf-8")
    assert "wrong" in call(*gate, status=1)
    assert not list(Path(tempfile.gettempdir()).glob("uwgpu-gate-*"))


def test_a_search_keeps_its_study(kernel):
    call("uwgpu", "tune", kernel, *QUICKLY, "--study", "study.db", "--json", "tuned.json")
    assert Results.load("tuned.json").results[0].status == "ok"
    call("uwgpu", "configs", "tuned.json", "-o", "configs.ts")


def test_a_run_is_shared_shown_and_backed_up(kernel):
    call("uwgpu", "run", "gather", *QUICKLY, "--json", "run.json")
    with server("--benchmarks", kernel) as url:
        shared = call("uwgpu", "submit", "run.json", "--server", url)
        assert "curl.exe -X DELETE" in shared  # In PowerShell 5, `curl` is another program.
        with urlopen(re.search(r"Shared: (\S+)", shared)[1]) as page:
            assert "gather" in page.read().decode()
        backup = "backup", "copy 東.duckdb", "--server", url, "--admin-token", TOKEN
        assert "Saved 1 runs to copy 東.duckdb" in call("uwgpu-server", *backup)

        serve = "uwgpu-server", "serve", "--no-download", "--db"
        port = url.rpartition(":")[2]
        assert "is in use" in call(*serve, "other.duckdb", "--port", port, status=1)
        refusal = call(*serve, "runs.duckdb", "--port", "0", status=1)
        assert "Sharing violation" in refusal  # Wine's words for a file that is in use.


def test_the_command_that_sends_a_run_later_works_in_cmd(folder):
    saved = folder / "R&D (old).json"
    call("uwgpu", "run", "gather", *QUICKLY, "--json", saved)
    with server() as url:
        failed = call("uwgpu", "submit", saved, "--server", f"{url}/absent", status=1)
        command = re.search("To send it later: (.+)", failed)[1]
        assert "Shared: " in call(command.replace("/absent", ""))


@pytest.mark.parametrize("name", [r".\program", "./program.exe", "program"])
def test_a_browser_in_the_current_folder_is_found(name, folder):
    shutil.copy(os.environ["COMSPEC"], "program.exe")
    assert find_browser(name).samefile(folder / "program.exe")


def test_a_browser_gets_the_devtools_pipes_and_its_end_is_noticed():
    with opened_with_devtools(find_browser("echoing-browser"), True, False) as devtools:
        assert devtools.call("Browser.getVersion") == {"asked": "Browser.getVersion"}
        for _ in range(2):  # The second is written to a pipe that has closed.
            with pytest.raises(BrowserClosed):
                devtools.call("Browser.getVersion")


def test_a_port_in_use_is_refused_to_a_second_page_server():
    with listening(None, "127.0.0.1", 0) as port, pytest.raises(OSError):
        listening(None, "127.0.0.1", port).__enter__()
