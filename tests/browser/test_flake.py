"""flake.nix, evaluated against a stub of nixpkgs. Nothing is built."""

import json
import re
import subprocess
from pathlib import Path

from support import machine
from uwgpu.hosts.web_build.libraries import PINS

EXPRESSION = """{ root, stub }:
  (import (root + "/flake.nix")).outputs { self = "source"; nixpkgs = import stub; }"""


def test_the_flake_evaluates_and_its_server_holds_every_pinned_file():
    command = [machine.program("nix-instantiate"), "--eval", "--strict", "--json"]
    command += ["--store", "dummy://", "--expr", EXPRESSION, "--argstr", "root", machine.ROOT]
    command += ["--argstr", "stub", Path(__file__).with_name("stub_nixpkgs.nix")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outputs = json.loads(done.stdout)
    assert outputs["devShells"]["x86_64-linux"]["default"]
    packages = outputs["packages"]["x86_64-linux"]
    assert "/bin/uwgpu " in packages["cli"]
    assert f"UWGPU_WEB_BUILD {packages['web-build']}" in packages["web-server"]

    lock = json.loads((PINS / "package-lock.json").read_text())["packages"]
    hashes = [lock[f"node_modules/{name}"]["integrity"] for name in lock[""]["dependencies"]]
    hashes += re.findall(r"sha256:(\w+)", (PINS / "wheels.txt").read_text())
    assert sorted(re.findall(r"<\S+ (\S+)\n", packages["web-build"])) == sorted(hashes)
