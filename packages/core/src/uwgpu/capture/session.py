"""A whole capture: from a page to a folder."""

import tempfile
from pathlib import Path

from ..errors import UsageError, UwgpuError
from ..quantities import MiB
from .benchmarks import Capture, make_capture
from .browsing import record
from .folder import check_folder, write_folder
from .recording import Recording, Store

DEFAULT_LIMIT = 512 * MiB
_WORKING_ROOM = 4
"""The snapshots may take this many times the limit until it is known which of them are needed."""


def capture_page(
    page: str,
    folder: Path,
    limit: int = DEFAULT_LIMIT,
    seconds: float | None = None,
    browser: str = "chromium",
    headed: bool = False,
) -> tuple[Capture, list[str]]:
    """Records a page, and writes its benchmarks. Also returns what went wrong in the page."""
    if seconds is not None and not 0 < seconds < float("inf"):
        raise UsageError("--seconds takes a number above 0")
    if limit < 1:
        raise UsageError("--limit takes a size above 0, such as 2GiB")
    check_folder(folder)
    with tempfile.TemporaryDirectory(prefix="uwgpu-capture-") as work:
        recording = Recording(Store(Path(work), _WORKING_ROOM * limit))
        record(page, recording, limit, seconds, browser, headed)
        capture = make_capture(recording, limit)
        if not capture.replays:
            if recording.dispatches:
                lines = ["none of the page's kernels can be replayed", *capture.omissions]
            else:
                lines = ["the page dispatched no compute work; if it waits for you, add --headed"]
            raise UwgpuError("\n  ".join([*lines, *recording.problems]))
        write_folder(capture, recording.store, folder)
    return capture, recording.problems
