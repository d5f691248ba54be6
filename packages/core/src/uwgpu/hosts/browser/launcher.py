"""Finds an installed browser, and runs it on one page with a profile of its own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import UsageError, unknown


class _Installation(NamedTuple):
    """Where a browser is found on each system."""

    commands: tuple[str, ...]
    """Its names on PATH."""
    on_macos: str
    """Within a folder of applications."""
    on_windows: str
    """Within a folder of programs."""


_KNOWN = {
    "chromium": _Installation(
        ("chromium", "chromium-browser", "chromium-headless-shell"),
        "Chromium.app/Contents/MacOS/Chromium",
        "Chromium/Application/chrome.exe",
    ),
    "chrome": _Installation(
        ("google-chrome", "google-chrome-stable", "chrome"),
        "Google Chrome.app/Contents/MacOS/Google Chrome",
        "Google/Chrome/Application/chrome.exe",
    ),
    "edge": _Installation(
        ("microsoft-edge", "microsoft-edge-stable", "msedge"),
        "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "Microsoft/Edge/Application/msedge.exe",
    ),
    "firefox": _Installation(
        ("firefox", "firefox-esr"),
        "Firefox.app/Contents/MacOS/firefox",
        "Mozilla Firefox/firefox.exe",
    ),
}

_CHROMIUM_FLAGS = (
    "--enable-unsafe-webgpu",
    "--enable-webgpu-developer-features",  # The GPU's model, and unrounded timestamps.
    "--disable-domain-blocking-for-3d-apis",  # A lost device must not bar the next one.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",  # Two more pages to load.
    "--no-first-run",
    "--no-default-browser-check",
    "--password-store=basic",
    "--use-mock-keychain",
)
_CHROMIUM_OFFLINE = (
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_CHROMIUM_DRIVEN = (
    "--remote-debugging-pipe",
    "--no-startup-window",
    # The browser's own requests end at a proxy that does not exist. A page's context has none.
    "--proxy-server=nowhere.invalid:1",
    "--host-resolver-rules=MAP nowhere.invalid ~NOTFOUND",
)
_CHROMIUM_ON_GPU = ("--enable-gpu", "--ignore-gpu-blocklist", "--force-high-performance-gpu")
_CHROMIUM_ON_VULKAN = (
    "--use-angle=vulkan",
    "--enable-features=Vulkan",
    "--enable-dawn-features=vulkan_enable_f16_on_nvidia",
)
_CHROMIUM_CANVAS_IN_SOFTWARE = (
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-angle=swiftshader",
    "--use-webgpu-adapter=swiftshader",
)
"""Without these, on Linux and with no GPU, a page that uses a canvas loses its device."""
_LINUX_DEVICES = ("dri/renderD*", "nvidia*", "dxg", "mali*", "kgsl*")
"""The files in /dev by which Linux shows a GPU: any with DRM, NVIDIA, WSL, Mali and Adreno."""
_FIREFOX_PREFERENCES = {
    "dom.webgpu.enabled": True,
    "gfx.webgpu.ignore-blocklist": True,
    "dom.allow_scripts_to_close_windows": True,
    "browser.shell.checkDefaultBrowser": False,
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.policy.dataSubmissionEnabled": False,
    "termsofuse.bypassNotification": True,
    "network.dns.disabled": True,  # The page is at an address, and nothing else is wanted.
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,  # No DNS over HTTPS.
}


def find_browser(name: str) -> Path:
    """The program of `chromium`, `chrome`, `edge` or `firefox`, or the one at a path."""
    if name.lower() not in _KNOWN:
        # A `Path` would drop the `./` that tells a file from a command.
        if found := shutil.which(os.path.expanduser(name)):  # noqa: PTH111
            return Path(found).absolute()
        if Path(name).name != name:
            raise UsageError(f"there is no program at {name}")
        raise unknown("browser", name, _KNOWN)
    installation = _KNOWN[name.lower()]
    program_folders = map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"))
    places = [
        *installation.commands,
        *(Path(root, "Applications", installation.on_macos) for root in ("/", Path.home())),
        *(Path(folder, installation.on_windows) for folder in program_folders if folder),
    ]
    for place in places:
        if found := shutil.which(str(place)):
            return Path(found)
    raise UsageError(f"{name} was not found: install it, or give the path of its program")


def is_firefox(program: Path) -> bool:
    """By its name, or by the archive that every browser built on Firefox has beside it."""
    return "firefox" in program.name.lower() or program.resolve().with_name("omni.ja").exists()


def _firefox_arguments(profile: Path, headless: bool) -> list[str]:
    lines = (
        f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _FIREFOX_PREFERENCES.items()
    )
    (profile / "user.js").write_text("".join(lines))
    arguments = ["--no-remote", "--profile", str(profile)]
    if sys.platform == "win32":
        # There the program that is started is only a launcher, unless it is told to stay.
        arguments.append("--wait-for-browser")
    if headless:
        arguments.append("--headless")
    return arguments


def _chromium_arguments(profile: Path, headless: bool, on_gpu: bool) -> list[str]:
    arguments = [*_CHROMIUM_FLAGS, f"--user-data-dir={profile}"]
    if headless:
        arguments.append("--headless")
    if on_gpu:
        arguments += _CHROMIUM_ON_GPU
    if sys.platform == "linux":
        if on_gpu:
            arguments += _CHROMIUM_ON_VULKAN
        if on_gpu and headless:
            arguments.append("--disable-vulkan-surface")
        if os.geteuid() == 0:
            arguments.append("--no-sandbox")  # It does not start as root otherwise.
    return arguments


def worth_forcing_gpu(program: Path) -> bool:
    """Whether to try Chromium with the flags that reach a GPU. Firefox needs none.

    Where no GPU answers to them, Chromium offers no adapter at all, or never loads the page.
    """
    if is_firefox(program):
        return False
    return sys.platform != "linux" or any(any(Path("/dev").glob(d)) for d in _LINUX_DEVICES)


@dataclass(frozen=True)
class RunningBrowser:
    """A browser's main process, and the file that takes its output."""

    process: subprocess.Popen[bytes]
    log: Path

    def last_words(self) -> str:
        """The end of its output, short enough for a result's message."""
        lines = self.log.read_text(errors="replace").strip().splitlines()
        return "\n".join(lines[-3:])[-600:]


class DevToolsPipes(NamedTuple):
    """The file descriptors from which Chromium reads commands, and to which it replies."""

    commands: int
    replies: int


def _on_pipes(command: list[str], pipes: DevToolsPipes) -> tuple[list[str], dict[str, Any]]:
    """The command, and the keywords of `Popen`, that hand Chromium the pipes."""
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(pipe) for pipe in pipes]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        flag = f"--remote-debugging-io-pipes={handles[0]},{handles[1]}"
        inherited = subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})
        return [*command, flag], {"startupinfo": inherited}
    # Chromium expects the descriptors 3 and 4, which `Popen` cannot assign but a shell can.
    shell = ["/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
    return [*shell, *command], {"stdin": pipes.commands, "stdout": pipes.replies}


@contextmanager
def launched(
    program: Path, url_or_pipes: str | DevToolsPipes, headless: bool, on_gpu: bool
) -> Iterator[RunningBrowser]:
    """A browser on a page, or Chromium on pipes. Afterwards its processes and files are gone."""
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if not (headless or has_screen):
        raise UsageError("there is no display for the browser's window; run it headless")
    firefox = is_firefox(program)
    # A snap has a /tmp of its own, and sees only its folder of ours.
    snap = Path.home() / "snap" / ("firefox" if firefox else "chromium") / "common"
    with tempfile.TemporaryDirectory(
        prefix="uwgpu-", dir=snap if snap.is_dir() else None, ignore_cleanup_errors=True
    ) as folder:
        profile, log = Path(folder, "profile"), Path(folder, "log")
        profile.mkdir()
        if firefox:
            arguments = _firefox_arguments(profile, headless)
        else:
            arguments = _chromium_arguments(profile, headless, on_gpu)
        with log.open("wb") as output:
            command = [str(program), *arguments]
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output}
            if isinstance(url_or_pipes, DevToolsPipes):
                if sys.platform == "linux" and not on_gpu:
                    command += _CHROMIUM_CANVAS_IN_SOFTWARE
                command, on_pipes = _on_pipes([*command, *_CHROMIUM_DRIVEN], url_or_pipes)
                streams |= on_pipes
            else:
                command += [*(() if firefox else _CHROMIUM_OFFLINE), url_or_pipes]
            try:
                process = subprocess.Popen(
                    command,
                    **streams,
                    stderr=output,
                    env={**os.environ, "TMPDIR": folder, "MOZ_CRASHREPORTER_DISABLE": "1"},
                    start_new_session=True,
                )
            except OSError as error:
                raise UsageError(f"cannot start {program}: {error.strerror}") from None
        try:
            yield RunningBrowser(process, log)
        finally:
            _kill_tree(process)


def _kill_tree(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
