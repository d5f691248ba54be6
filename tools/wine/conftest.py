import ctypes
import os
import sys
import tempfile
from pathlib import Path

import pytest
from pip._vendor.distlib.scripts import ScriptMaker

os.environ["TEMP"] = os.environ["TMP"] = tempfile.tempdir = os.environ["UWGPU_WINE_TEMP"]

# Wine starts its desktop when it is first needed. Started by a program under test, the desktop
# would hold that program's output open for ever.
ctypes.windll.user32.GetDesktopWindow()


@pytest.fixture(scope="session", autouse=True)
def programs(tmp_path_factory):
    """Puts uwgpu.exe and uwgpu-server.exe on the PATH as pip makes them, and two stand-ins."""
    folder = tmp_path_factory.mktemp("Scripts")
    maker = ScriptMaker(None, str(folder))
    maker.variants, maker.executable = {""}, sys.executable
    maker.make("uwgpu = uwgpu_cli:main")
    maker.make("uwgpu-server = uwgpu_web_server.command:main")
    maker.make("git = linux_git:main")
    maker.make("echoing-browser = echoing_browser:main")
    os.environ["PATH"] = f"{folder};{os.environ['PATH']}"
    os.environ["PYTHONPATH"] = str(Path(__file__).parent)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, whose name has a space and letters that the code page 1252 lacks."""
    made = tmp_path / "Łódź 東京"
    made.mkdir()
    monkeypatch.chdir(made)
    return made
