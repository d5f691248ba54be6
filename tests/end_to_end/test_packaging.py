"""The bundle agrees with its members, and each way to install gives a working program."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support.cli import uwgpu
from support.machine import ROOT, program


def read(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))


BUNDLE = read(ROOT)
MEMBERS = {file.parent: read(file.parent) for file in ROOT.glob("packages/*/pyproject.toml")}
PROJECTS = [member["project"] for member in MEMBERS.values()]
NAMES = {project["name"] for project in PROJECTS}


def outside(requirements):
    return {str(r) for r in map(Requirement, requirements) if r.name not in NAMES}


def sources(project):
    return project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def test_the_bundle_has_its_members_dependencies():
    needed = outside(r for project in PROJECTS for r in project["dependencies"])
    assert outside(BUNDLE["project"]["dependencies"]) == needed


def test_the_bundle_has_its_members_extras_and_scripts():
    extras, scripts = {}, {}
    for project in PROJECTS:
        scripts |= project.get("scripts", {})
        for name, requirements in project.get("optional-dependencies", {}).items():
            extras.setdefault(name, set()).update(outside(requirements))
    bundled = BUNDLE["project"]["optional-dependencies"]
    assert {name: outside(requirements) for name, requirements in bundled.items()} == extras
    assert BUNDLE["project"]["scripts"] == scripts


def test_the_bundle_has_its_members_code_and_version():
    assert len(MEMBERS) == 5
    folders = {folder / path for folder, member in MEMBERS.items() for path in sources(member)}
    assert {ROOT / path for path in sources(BUNDLE)} == folders
    assert all((folder / "py.typed").exists() for folder in folders)
    version = BUNDLE["project"]["version"]
    assert uwgpu("--version").stdout.split() == ["uwgpu", version]
    for project in PROJECTS:
        assert project["version"] == version
        assert project["requires-python"] == BUNDLE["project"]["requires-python"]
        siblings = [r for r in map(Requirement, project["dependencies"]) if r.name in NAMES]
        assert all(r.specifier == f"=={version}" for r in siblings)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the work tree as it is now, uncommitted changes included."""
    git, folder = program("git"), tmp_path_factory.mktemp("clone")
    listing = [git, "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in os.fsdecode(subprocess.check_output(listing, cwd=ROOT)).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        subprocess.run([git, *author, *command], cwd=folder, check=True, capture_output=True)
    return folder


def uv(*arguments):
    """Hatch names its own uv, which is not on the PATH."""
    path = os.environ.get("HATCH_UV") or program("uv")
    subprocess.run([path, "--quiet", *map(str, arguments)], check=True)


class Environment:
    def __init__(self, folder):
        self.folder = folder
        uv("venv", "--python", sys.executable, folder)

    def install(self, *requirements):
        uv("pip", "install", "--python", self.folder, *requirements)

    def run(self, script, *arguments, env=None):
        scripts = self.folder / ("Scripts" if os.name == "nt" else "bin")
        command = [shutil.which(script, path=scripts), *arguments]
        env = {**os.environ, "PYTHONPATH": "", **(env or {})}
        return subprocess.check_output(command, cwd=self.folder, env=env, encoding="utf-8")


def member_wheels(clone, folder):
    for member in MEMBERS:
        uv("build", "--wheel", "--out-dir", folder, clone / member.relative_to(ROOT))
    return list(folder.glob("*.whl"))


@pytest.mark.parametrize("way", ["clone", "git", "wheels"])
def test_an_install_works_outside_the_checkout(way, clone, adapter, tmp_path):
    environment = Environment(tmp_path / "environment")
    if way == "wheels":
        environment.install(*member_wheels(clone, tmp_path / "wheels"))
    else:
        environment.install(clone if way == "clone" else f"git+{clone.as_uri()}")

    # Shaders, templates and every other file of the packages arrive.
    installed = Path(
        environment.run("python", "-c", "import uwgpu; print(uwgpu.__path__[0])").strip()
    )
    assert installed.is_relative_to(environment.folder)
    for package in (clone / path for path in sources(BUNDLE)):
        for file in filter(Path.is_file, package.rglob("*")):
            assert (installed.parent / file.relative_to(package.parent)).is_file()

    arguments = "run", "buffer-to-buffer", "--quick", "--adapter", adapter, "--json", "-"
    (result,) = json.loads(environment.run("uwgpu", *arguments))["results"]
    assert result["status"] == "ok"
    assert "Commands:" in environment.run("cli", "--help")
    assert "serve" in environment.run("uwgpu-server", "--help")


def test_the_command_line_needs_no_server_to_run_in_a_browser(clone, tmp_path):
    wheels = member_wheels(clone, tmp_path / "wheels")
    environment = Environment(tmp_path / "environment")
    environment.install(*(wheel for wheel in wheels if "web_server" not in wheel.name))
    listing = "import importlib.metadata as m; print(*(d.name for d in m.distributions()))"
    installed = set(environment.run("python", "-c", listing).lower().split())
    assert "uwgpu-cli" in installed
    assert not installed & {"duckdb", "flask", "pyarrow", "uwgpu-web-server"}

    # With an empty cache, the web build is made with nothing but what the wheels brought.
    program("npm")
    env = {"UWGPU_CACHE": str(tmp_path / "cache"), "UWGPU_WEB_BUILD": ""}
    arguments = "run", "write-bandwidth", "--quick", "--browser", program("chromium"), "--json", "-"
    run = json.loads(environment.run("uwgpu", *arguments, env=env))
    assert (run["platform"]["host"], run["results"][0]["status"]) == ("browser", "ok")


def test_a_plug_in_package_adds_its_benchmark(clone, adapter, tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, clone / "examples" / "plugin")
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    broken = tmp_path / "site" / "broken-1.dist-info"
    broken.mkdir()
    (broken / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (broken / "entry_points.txt").write_text("[uwgpu.benchmarks]\nbroken = no_such_module\n")

    arguments = "run", "bits", "--quick", "--adapter", adapter, "--json", "-"
    done = uwgpu(*arguments, env={"PYTHONPATH": str(tmp_path / "site")}, cwd=tmp_path)
    (result,) = json.loads(done.stdout)["results"]
    assert (result["benchmark"], result["status"]) == ("popcount", "ok")
    assert done.stderr.count("warning: the plug-in 'broken' did not load") == 1
