"""A run's context, `uwgpu history`, and the pytest fixture that feeds it."""

import csv
import random
import subprocess
import sys
import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from support import cli
from support.machine import ROOT, program
from support.runs import result, run, saved
from uwgpu import Results
from uwgpu.analysis.history import history
from uwgpu.hosts.context import context_of
from uwgpu_api_types import Context
from uwgpu_api_types.http.public import public_fields


def at_commit(number, *results, labels=None, **platform):
    made = run(*results, **platform)
    when = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)
    made.context = Context(
        commit=f"{number:07x}", committed_at=when, branch="main", labels=labels or {}
    )
    return made


def changes(times):
    runs = [at_commit(number, result(seconds)) for number, seconds in enumerate(times)]
    (series,) = history(runs[::-1])
    return {at: (o.is_step, o.change) for at, o in enumerate(series.observations) if o.change}


def test_a_change_that_lasts_is_a_step_and_a_lone_one_is_not():
    assert changes([1, 1.01, 2, 1, 1, 1.25, 1.25, 1.24, 0.625]) == {
        2: (False, "50% slower, at this commit only"),
        5: (True, "20% slower"),
        8: (True, "100% faster"),
    }


def test_a_noisy_history_shows_its_step_and_no_other():
    rng = random.Random(0)
    times = [(1 + (number >= 30)) * rng.gauss(1, 0.04) for number in range(60)]
    assert [at for at, (is_step, _) in changes(times).items() if is_step] == [30]


def test_samples_that_overlap_show_no_step():
    assert changes([[1, 1.3, 1.4], [1.2, 1.3, 1.5]]) == {}


def test_unlike_figures_are_never_joined():
    runs = [
        at_commit(0, result(1), device="A"),
        at_commit(1, result(2), device="B"),
        at_commit(2, result(4), device="A", backend="OpenGL"),
        at_commit(3, result(8, quick=True), device="A"),
        at_commit(4, result(16, cache="cold"), device="A"),
        at_commit(5, result(32, version=2), device="A"),
    ]
    assert [len(series.observations) for series in history(runs)] == [1] * 6


def test_a_step_names_its_cause_and_a_failure_is_one():
    runs = [
        at_commit(0, result(1), driver="1"),
        at_commit(0, result(1), driver="1"),
        at_commit(1, result(2), driver="2"),
        at_commit(2, result(status="wrong"), driver="2"),
    ]
    assert [each.change for each in history(runs)[0].observations] == [
        "",
        "50% slower (driver: 1 -> 2)",
        "was ok, is now wrong",
    ]


def test_the_command_reads_a_folder_and_writes_each_format(tmp_path):
    labels = {"note": "=<script>"}
    runs = {f"r{n}": at_commit(n, result(1 + (n > 1)), labels=labels) for n in range(4)}
    saved(tmp_path, **runs, other=at_commit(9, result(9)))
    (tmp_path / "package.json").write_text("{}")
    for suffix in ("csv", "md", "html", "svg"):
        done = cli.uwgpu(
            "history", tmp_path, "--label", "note==<script>", "-o", tmp_path / f"h.{suffix}"
        )
        text = (tmp_path / f"h.{suffix}").read_text(encoding="utf-8")
        assert "0000002" in text and "50% slower" in text
        assert suffix in ("csv", "md") or "=<script>" not in text
    assert "step: 50% slower" in done.stdout and "1 step in 1 series" in done.stdout
    assert "package.json" in done.stderr
    rows = csv.DictReader((tmp_path / "h.csv").read_text().splitlines())
    assert [row["step"] for row in rows] == ["False", "False", "True", "False"]
    assert "no run with this branch" in cli.refusal(
        "history", tmp_path / "r0.json", "--branch", "x"
    )


@pytest.fixture
def git(tmp_path):
    def git(*words):
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
        command = [program("git"), "-C", tmp_path, *identity, *words]
        return subprocess.check_output(command, text=True).strip()

    git("init", "-q", "-b", "trunk")
    return git


def test_a_run_records_its_commit_and_an_upload_leaves_that_out(
    adapter, git, kernels, tmp_path, monkeypatch
):
    file = kernels.alone("peaked", tmp_path)
    assert context_of([file], {}) is None
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z")
    git("add", ".")
    for _ in range(2):
        git("commit", "-q", "--allow-empty", "-m", "Work")
    clean = context_of([file], {})
    assert (clean.branch, clean.dirty, clean.sequence) == ("trunk", False, 1)
    untracked = file.with_name("untracked.py")
    untracked.write_text(file.read_text())
    assert context_of([untracked], {}).dirty and not context_of([file], {}).dirty
    file.write_text(file.read_text() + "\n")
    cli.uwgpu(
        "run",
        file,
        "--quick",
        "--adapter",
        adapter,
        "--label",
        "lab=private",
        "--json",
        tmp_path / "run.json",
    )
    measured = Results.load(tmp_path / "run.json")
    commit, context = git("rev-parse", "HEAD"), measured.context
    assert (context.commit, context.dirty, context.labels) == (commit, True, {"lab": "private"})
    assert not any(word in str(public_fields(measured)) for word in (commit, "trunk", "private"))


PROJECT = """
import numpy as np
import pytest
import uwgpu
from peaked import RIGHT, WGSL, peaked, successor

def test_benchmark(gpu_benchmark):
    assert gpu_benchmark(peaked, params={"tile": 2}).params["tile"] == 2

@pytest.mark.parametrize("n", [64, 128])
def test_workload(gpu_benchmark, n):
    assert gpu_benchmark(successor(n, 0), unit="OP/s").value > 0

@pytest.mark.parametrize("added", [1, 2])
def test_shader(gpu_benchmark, added):
    x = np.arange(64, dtype=np.uint32)
    gpu_benchmark(uwgpu.render(WGSL, value=RIGHT), {"x": x}, 1, expected=x + added)

def test_without_a_check(gpu_benchmark):
    gpu_benchmark(successor(64, 0, check=None))

def test_too_large(gpu_benchmark):
    gpu_benchmark(successor(2**36, 0))
"""


def test_the_fixture_times_verifies_and_saves_a_run(adapter, git, kernels, tmp_path):
    kernels.alone("peaked", tmp_path)
    (tmp_path / "test_mine.py").write_text(PROJECT)
    git("commit", "-q", "--allow-empty", "-m", "Start")
    flags = "--gpu-quick", f"--gpu-adapter={adapter}", "--gpu-label=a=b"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    plugin = project["entry-points"]["pytest11"]["uwgpu"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", plugin, *flags],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "2 failed, 4 passed, 1 skipped" in done.stdout, done.stdout + done.stderr
    assert "mine.shader case=2 is wrong: index 0: expected 2, got 1" in done.stdout
    (file,) = (tmp_path / ".uwgpu").iterdir()
    measured = Results.load(file)
    assert [(r.benchmark, r.params.get("case"), r.status) for r in measured.results] == [
        ("peaked", None, "ok"),
        ("mine.workload", "64", "ok"),
        ("mine.workload", "128", "ok"),
        ("mine.shader", "1", "ok"),
        ("mine.shader", "2", "wrong"),
        ("mine.without-a-check", None, "unverified"),
        ("mine.too-large", None, "skipped"),
    ]
    assert (measured.context.commit, measured.context.labels) == (
        git("rev-parse", "HEAD"),
        {"a": "b"},
    )


def test_an_untracked_shader_that_changed_is_not_pooled_with_its_faster_self():
    edits = (1, "a"), (1, "a"), (2, "b")
    (series,) = history([at_commit(0, result(s, shaders=[letter * 16])) for s, letter in edits])
    assert [each.change for each in series.observations] == ["", "50% slower (WGSL changed)"]
