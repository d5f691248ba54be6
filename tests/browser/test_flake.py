"""flake.nix, evaluated against a stub of nixpkgs. Nothing is built."""

import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from support import machine
from uwgpu.hosts.web_build.libraries import PINS

EXPRESSION = """{ root, stub }:
  (import (root + "/flake.nix")).outputs { self = "source"; nixpkgs = import stub; }"""
WHEELS = json.loads((machine.ROOT / "tools/nix/wheels.json").read_text())["systems"]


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
    fetched = re.findall(r"<\S+ (\S+)\n", packages["cli"].partition("UWGPU_WEB_BUILD")[0])
    assert sorted(fetched) == sorted(WHEELS["x86_64-linux"].values())


@pytest.mark.parametrize("system", WHEELS)
def test_the_pinned_wheels_meet_every_dependency(system):
    project = tomllib.loads((machine.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [text for extra in project["optional-dependencies"].values() for text in extra]
    versions = dict(parse_wheel_filename(file)[:2] for file in WHEELS[system])
    for wanted in map(Requirement, project["dependencies"] + extras):
        version = versions.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"{wanted}: run tools/nix/pin_wheels.py"
