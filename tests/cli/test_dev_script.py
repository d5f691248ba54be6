"""dev.py on a machine whose apt and Hatch are stand-ins, which only note what they are asked."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.cli import NO_DRIVERS
from support.machine import ROOT, program

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")

STAND_INS = {
    "hatch": f"""case "$1 $2" in
        --version*) echo 'Hatch, version 1.18.2';;
        'run python') shift 2; exec '{sys.executable}' "$@";;
        *) echo "hatch $*"; exit 5;;
    esac""",
    "dpkg-query": "echo 'libegl1 installed'; echo 'libvulkan1 config-files'",
    "apt-cache": '[ "$2" = firefox-esr ] || echo offered',
    "apt-get": 'echo "apt-get $*"',
    "sudo": 'exec "$@"',
    "npm": "",
}


@pytest.fixture
def dev(tmp_path):
    tools, clone = tmp_path / "tools", tmp_path / "clone"
    for folder in (tools, clone):
        folder.mkdir()
    for name, script in STAND_INS.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    (tools / "env").symlink_to(program("env"))
    command = [sys.executable, shutil.copy(ROOT / "dev.py", clone)]

    def run(*arguments, **env):
        env = {**os.environ, "PATH": str(tools), **env}
        return subprocess.run(
            [*command, *arguments], env=env, cwd=tmp_path, capture_output=True, text=True
        )

    return run


def installed(done):
    lines = [line for line in done.stderr.splitlines() if line.startswith("apt-get -qq install")]
    return {word for line in lines for word in line.split()[3:] if not word.startswith("-")}


def test_test_installs_what_is_missing_and_offered_and_says_so(dev):
    done = dev("test", "-k", "one")
    assert (done.returncode, done.stdout) == (5, "hatch run check:test -k one\n")
    assert {"libvulkan1", "chromium"} <= installed(done)
    assert not {"libegl1", "npm", "firefox-esr"} & installed(done)
    assert all(name in done.stderr.splitlines()[0] for name in installed(done))


def test_run_works_in_the_callers_folder_and_installs_nothing_beside_an_adapter(
    dev, adapter, tmp_path
):
    shutil.copy(ROOT / "examples" / "saxpy.py", tmp_path / "my {kernel}.py")
    done = dev("run", "my {kernel}.py", "--quick", "--adapter", adapter, "--json", "-")
    assert json.loads(done.stdout)["results"][0]["status"] == "ok"
    assert "apt" not in done.stderr.split("Adapter")[0]


@pytest.mark.skipif(sys.platform != "linux", reason="hides Linux's drivers")
def test_run_without_an_adapter_installs_only_one(dev):
    assert installed(dev("run", "matmul", **NO_DRIVERS)) == {"libvulkan1", "mesa-vulkan-drivers"}
