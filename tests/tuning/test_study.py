"""A study keeps trials through a kill, shares them between processes, and reuses no stale one."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

import uwgpu
from support import cli, machine
from uwgpu import Benchmark, Count, Results, UsageError
from uwgpu.tuning.study import open_study


def test_a_rerun_goes_on_and_measures_again_whatever_has_changed(adapter, kernels, tmp_path):
    def reused(trials=4, changed=(), **settings):
        def build(device, tile):
            return kernels.successor(64, tile, kernels.RIGHT + " + 0u" * (tile in changed))

        made = Benchmark(
            build, "made-up", "OP/s", {"tile": Count(1, sweep=range(1, 5))}, tune=["tile"]
        )
        progress, settings = [], {"adapter": adapter, "quick": True, "samples": 1} | settings
        run = uwgpu.tune(
            made, trials=trials, study=tmp_path / "s.db", on_progress=progress.append, **settings
        )
        assert len(run.tuning[0].trials) == trials
        return progress[-1].reused

    assert reused(trials=3) == 0
    assert reused() == 3
    assert reused(changed=[3]) == 3
    assert reused(changed=[1, 2, 3, 4]) == 0
    assert reused() == 4
    assert reused(unchecked=True) == 0
    assert reused(adapter=machine.adapter_index("opengl")) == 0


def start(file, study, name, adapter, *more):
    """`uwgpu tune` in the background. It saves NAME.json, and logs its checks in NAME.log."""
    words = [
        file,
        "--study",
        study,
        "--quick",
        "--adapter",
        adapter,
        "--json",
        f"{name}.json",
        *more,
    ]
    return subprocess.Popen(
        [*cli.COMMAND, "tune", *map(str, words)],
        cwd=file.parent,
        env={**os.environ, "TRIAL_LOG": f"{name}.log"},
        stdout=subprocess.DEVNULL,
    )


def stored(study):
    with suppress(sqlite3.Error), closing(sqlite3.connect(study)) as connection:
        return connection.execute("SELECT COUNT(*) FROM uwgpu_trials").fetchone()[0]
    return 0


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.02)


def test_neither_ctrl_c_nor_a_kill_loses_a_trial(adapter, kernels, tmp_path):
    file, study = kernels.alone("logged", tmp_path), tmp_path / "study.db"
    kept = 0
    for name, ending in (("interrupted", signal.SIGINT), ("killed", signal.SIGKILL)):
        process = start(file, study, name, adapter, "--idle-ms", "30")
        wait_until(lambda kept=kept: stored(study) >= kept + 3, process)
        process.send_signal(ending)
        assert process.wait() == (130 if name == "interrupted" else -ending)
        kept = stored(study)
    early = Results.load(tmp_path / "interrupted.json")
    assert not early.complete and not early.tuning[0].winner

    assert start(file, study, "last", adapter, "--trials", kept + 2, "--samples", 1).wait() == 0
    trials = Results.load(tmp_path / "last.json").tuning[0].trials
    assert stored(study) == len(trials) == kept + 2
    assert trials[: len(early.tuning[0].trials)] == early.tuning[0].trials


def test_a_file_that_is_no_study_is_refused_and_left_alone(tmp_path):
    file = tmp_path / "run.json"
    file.write_text("{}" * 100)
    with pytest.raises(UsageError, match="not a database"):
        open_study(file)
    assert file.read_text() == "{}" * 100


@pytest.fixture(scope="module")
def postgresql():
    """The URL of a server of our own."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    programs = debian[-1] if debian else Path(machine.program("postgres")).resolve().parent
    user = None if os.geteuid() else "nobody"  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        free.close()
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [programs / program, "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=tuner",
            "--encoding=UTF8",
            "--no-locale",
        )
        run("pg_ctl", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "-l", "log", "start")
        yield f"postgresql://tuner@127.0.0.1:{port}/postgres"
        run("pg_ctl", "-m", "immediate", "stop")


def test_two_processes_share_one_search(adapter, kernels, postgresql, tmp_path):
    file, more = (
        kernels.alone("logged", tmp_path),
        ("--trials", 24, "--idle-ms", 80, "--samples", 1),
    )
    processes = [start(file, postgresql, name, adapter, *more) for name in "ab"]
    assert [process.wait() for process in processes] == [0, 0]
    first, second = (Results.load(tmp_path / f"{name}.json").tuning[0] for name in "ab")
    assert len(first.trials) == 24
    assert sorted(first.trials, key=repr) == sorted(second.trials, key=repr)
    checked = [set((tmp_path / f"{name}.log").read_text().splitlines()) for name in "ab"]
    finals = {"{a} {b}".format(**each.config) for each in [*first.finalists, first.default]}
    assert not (checked[0] & checked[1]) - finals
    assert checked[0] - finals and checked[1] - finals


def test_a_claim_ends_with_its_connection(postgresql):
    with closing(open_study(postgresql)) as mine:
        with closing(open_study(postgresql)) as theirs:
            assert theirs.claim("search", {"a": 1})
            assert not mine.claim("search", {"a": 1}) and mine.claim("another", {"a": 1})
            assert (mine.claims_of_others("search"), theirs.claims_of_others("search")) == (1, 0)
        while mine.claims_of_others("search"):
            time.sleep(0.01)
        assert mine.claim("search", {"a": 1})


@pytest.mark.parametrize("user", ["nobody:secret@", "tuner:secret%zz@"])
def test_no_error_repeats_a_password(postgresql, user):
    with pytest.raises(UsageError) as refusal:
        open_study(postgresql.replace("tuner@", user))
    assert "secret" not in str(refusal.value)
