import os
import sys
import tempfile
from pathlib import Path

import pytest
from pip._vendor.distlib.scripts import ScriptMaker

os.environ["TEMP"] = os.environ["TMP"] = tempfile.tempdir = os.environ["UWGPU_WINE_TEMP"]


@pytest.fixture(scope="session", autouse=True)
def programs(tmp_path_factory):
    """Puts uwgpu.exe and uwgpu-server.exe on the PATH as pip makes them, and a git.exe."""
    folder = tmp_path_factory.mktemp("Scripts")
    (folder / "linux_git.py").write_bytes(Path(__file__).with_name("git.py").read_bytes())
    maker = ScriptMaker(None, str(folder))
    maker.variants, maker.executable = {""}, sys.executable
    maker.make("uwgpu = uwgpu_cli:main")
    maker.make("uwgpu-server = uwgpu_web_server.command:main")
    maker.make("git = linux_git:main")
    os.environ["PATH"] = f"{folder};{os.environ['PATH']}"
    os.environ["PYTHONPATH"] = str(folder)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, whose name has a space and letters that the code page 1252 lacks."""
    made = tmp_path / "Łódź 東京"
    made.mkdir()
    monkeypatch.chdir(made)
    return made
