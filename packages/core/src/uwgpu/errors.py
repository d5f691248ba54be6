"""The ways in which a request, a workload or a device fails."""

import difflib
import os
import re
import traceback
from collections.abc import Iterable
from pathlib import Path, PurePath

import uwgpu_api_types
from uwgpu_api_types import Reason


class UwgpuError(Exception):
    """An error whose message is complete without a traceback.

    `reason` is the fixed code that a result gets from it. Each subclass has a default.
    """

    reason: Reason = "exception"

    def __init__(self, message: object = "", reason: Reason | None = None) -> None:
        super().__init__(message)
        self.reason = reason or self.reason


class UsageError(UwgpuError, ValueError):
    """A bad name, parameter, option or file. Raised before anything is measured."""


class Skip(UwgpuError):
    """Raise in a benchmark when this device cannot run this point, with the reason."""

    reason: Reason = "declined"


class Mismatch(UwgpuError):
    """The output of the timed work is wrong."""

    reason: Reason = "mismatch"


class WorkloadError(UwgpuError):
    """A workload contradicts itself or its WGSL."""

    reason: Reason = "workload"


class NoAdapter(UwgpuError):
    """There is no GPU or software adapter. The message says what to do."""

    reason: Reason = "device-lost"


class DeviceError(UwgpuError):
    """The device refused a shader or a command, and can go on."""

    reason: Reason = "refused"


class DeviceLost(DeviceError):
    """The device is gone; only a new one can go on."""

    reason: Reason = "device-lost"


class OutOfMemory(DeviceError):
    """An allocation failed."""

    reason: Reason = "out-of-memory"


def unknown(what: str, given: str, known: Iterable[str]) -> UsageError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = list(known)
    if near := difflib.get_close_matches(given.lower(), names, n=1, cutoff=0.5):
        hint = f"; did you mean {near[0]!r}?"
    else:
        hint = f"; choose from {', '.join(names)}" if 0 < len(names) <= 10 else ""
    return UsageError(f"unknown {what} {given[:80]!r}{hint}")


_OURS = (Path(__file__).parent, Path(uwgpu_api_types.__file__).parent)
_FOLDERS = re.compile(r"""(?<![\w)\]])(?:[A-Za-z]:)?(?:[\\/]+[^\s\\/'"][^\\/'"\n]*)+[\\/]+""")


def _without_paths(text: str) -> str:
    """Text in which each path is cut down to its file's name, and the home folder is unnamed."""
    home = os.path.expanduser("~")  # noqa: PTH111 - `Path.home` raises where there is none.
    return _FOLDERS.sub("", text.replace(home, "~") if len(home) > 3 else text)


def explain(error: BaseException) -> str:
    """An exception as a result's message: the author's line, and no path of this machine."""
    if isinstance(error, DeviceError):
        return str(error)  # It may quote WGSL, whose slashes are no path.
    if isinstance(error, UwgpuError):
        return _without_paths(str(error))
    if isinstance(error, SyntaxError):
        place = f"{PurePath(error.filename or '').name}, line {error.lineno}: "
        return f"{place}SyntaxError: {error.msg}"
    text = _without_paths(f"{type(error).__name__}: {error}")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<frozen")
        and not any(Path(frame.filename).is_relative_to(ours) for ours in _OURS)
    ]
    if not frames:
        return text
    # The author's file is the outermost one; the deepest line in its folder is the one to show.
    folder = Path(frames[0].filename).parent
    frame = [frame for frame in frames if Path(frame.filename).parent == folder][-1]
    line = f" (in `{_without_paths(frame.line)}`)" if frame.line else ""
    return f"{PurePath(frame.filename).name}, line {frame.lineno}: {text}{line}"
