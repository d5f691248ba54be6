"""The runner of `--browser`: what it refuses, how it fails, and what it leaves behind."""

import json
import os
import signal
import socket
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import uwgpu
from support import browser, machine
from uwgpu import UsageError
from uwgpu.hosts.browser import launcher as browsers
from uwgpu.hosts.browser import loopback
from uwgpu.hosts.browser.channel import Channel
from uwgpu.hosts.protocol import WorkerFailed
from uwgpu.hosts.web_build import build

FAULTS = Path(__file__).with_name("faults.py")
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and runs shell scripts")


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def command_lines(profile):
    """Those of the processes of one browser, by their ids."""
    found = {}
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found[int(file.parent.name)] = file.read_text(errors="replace")
    return {pid: line for pid, line in found.items() if str(profile) in line}


@pytest.fixture
def scratch(monkeypatch):
    """Where profiles go. Short, as Chromium puts a socket in it."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


@linux
def test_an_engines_kernel_runs_and_closing_early_leaves_nothing(scratch, monkeypatch):
    # With no GPU here, the flags that force one fail, and software must follow.
    monkeypatch.setattr(browsers, "worth_forcing_gpu", lambda _: True)
    monkeypatch.setattr(browsers, "_CHROMIUM_ON_VULKAN", ())
    particles = machine.ROOT / "examples/engine/particles.py"
    stream = browser.stream(browser.program("chromium"), particles, "memory", wave=1)
    first = next(event for event in stream if event.kind == "finished")
    assert (first.index, first.result.status) == (0, "ok")
    words = " ".join(command_lines(scratch).values()).replace("\0", " ").split()
    port = urlsplit(next(word for word in words if word.startswith("http://"))).port

    stream.close()
    deadline = time.monotonic() + 60
    while command_lines(scratch) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert command_lines(scratch) == {}
    assert list(scratch.iterdir()) == []
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_the_end_of_python_and_a_hang_each_cost_one_result():
    how = {"how": "sound,abort,hang"}
    stream = browser.events("chromium", FAULTS, params=how, wave=1, timeout=8, watchdog=0.2)
    sound, aborted, hung = browser.results(stream)
    assert [sound.status, aborted.reason, hung.reason] == ["ok", "crash", "hang"]
    assert "Python stopped running" in aborted.message


@linux
def test_a_crashed_tab_is_reported(scratch, monkeypatch):
    stream = browser.stream(browser.program("chromium"), FAULTS, params={"how": "hang"})
    assert next(stream).kind == "opened"
    tabs = [pid for pid, line in command_lines(scratch).items() if "--type=renderer" in line]
    assert tabs
    for pid in tabs:
        with suppress(ProcessLookupError):  # A spare one may end by itself.
            os.kill(pid, signal.SIGKILL)
    monkeypatch.setattr(loopback, "PULSE_SECONDS", 3)
    (result,) = browser.results(stream)
    assert result.reason == "crash" and "tab has crashed" in result.message


@linux
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("echo no display >&2; exit 3", "ended with status 3\nno display"),
        ("exec sleep 600", "did not load the page"),
    ],
)
def test_a_browser_that_does_not_start_is_reported(tmp_path, monkeypatch, text, message):
    browser.program("chromium")
    monkeypatch.setattr(browsers, "worth_forcing_gpu", lambda _: False)
    if "sleep" in text:
        monkeypatch.setattr(loopback, "LOAD_SECONDS", 0.3)
    with pytest.raises(WorkerFailed, match=message):
        uwgpu.run("scan", browser=script(tmp_path / "broken", text))


@linux
def test_a_window_needs_a_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(UsageError, match="no display"):
        uwgpu.run("scan", browser=browser.program("chromium"), headed=True)


def test_unchecked_is_refused_before_a_browser_is_sought():
    with pytest.raises(UsageError, match="always checks bounds"):
        uwgpu.run("scan", unchecked=True, browser="no-such-browser")


def test_only_the_first_visitor_of_the_page_may_post():
    channel = Channel(build.ensure(download=False), print)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    done = json.dumps([{"done": True}]).encode()
    with channel.serving() as url:
        origin = url.rpartition("/")[0]
        private = opener.open(url).read().decode().split('data-mailbox="')[1].split('"')[0]
        for address, body in [(url, None), (url, done), (origin, done), (origin + "/x", done)]:
            with pytest.raises(urllib.error.HTTPError, match="404"):
                opener.open(address, body)
        assert channel.mailbox.messages.empty()
        opener.open(f"{origin}{private}?after=0", done).close()
        assert channel.mailbox.messages.get_nowait() == {"done": True}


@linux
def test_browsers_are_found_where_each_system_keeps_them(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path / "x86"))
    places = {
        "Firefox": "bin/firefox-esr",
        "chrome": "Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        "edge": "x86/Microsoft/Edge/Application/msedge.exe",
        "~/own/shell": "own/shell",
    }
    for name, place in places.items():
        script(tmp_path / place, "")
        assert browsers.find_browser(name) == tmp_path / place
    for name, message in [
        ("chromium", "chromium was not found"),
        ("firefx", "did you mean 'firefox'"),
        (str(tmp_path / "own"), "there is no program at"),
    ]:
        with pytest.raises(UsageError, match=message):
            browsers.find_browser(name)


def test_a_program_in_the_current_folder_is_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script(tmp_path / "program", "")
    assert browsers.find_browser("./program") == tmp_path / "program"
