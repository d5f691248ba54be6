"""Starts Node as a worker."""

import gzip
import json
import os
import shutil
import subprocess
import tempfile
from collections import deque
from pathlib import Path

from ..cache import INSTALL_NODE, BuildError
from ..process import ProcessWorker
from ..protocol import OnPrint
from ..web_build import build as web_build
from ..web_build import bytecode, libraries
from ..web_build.payload import Payload
from . import build

_SCRIPT = Path(__file__).with_name("main.mjs")


class DawnWorker(ProcessWorker):
    """Node, with a folder of the files that Pyodide loads.

    Dawn warns of many harmless things, so its own output is shown only if it dies.
    """

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        folder: "tempfile.TemporaryDirectory[str]",
        on_print: OnPrint,
    ) -> None:
        self._folder = folder
        self._last_lines: deque[str] = deque(maxlen=3)
        super().__init__(process, "Dawn's process", on_print)

    def on_stray_line(self, line: str) -> None:
        if line.strip() and not line.startswith("Warning:"):
            self._last_lines.append(line[:200])

    def describe_death(self) -> str:
        return "\n".join([super().describe_death(), *self._last_lines])

    def close(self) -> None:
        super().close()
        self._folder.cleanup()


def start_dawn(payload: Payload, on_print: OnPrint) -> DawnWorker:
    node = shutil.which("node")
    if not node:
        raise BuildError(f"--dawn needs Node.js 20 or newer: {INSTALL_NODE}")
    dawn, built = build.ensure(on_print), web_build.libraries(on_print)
    folder = tempfile.TemporaryDirectory(prefix="uwgpu-", ignore_cleanup_errors=True)
    work = Path(folder.name)
    for packed in built.glob("pyodide/*.gz"):
        (work / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    (work / "python.zip").write_bytes(bytecode.archive_with(payload.contents, bytecode.read(built)))
    config = {"dawn": str(dawn), "abi": libraries.TARGET["abi"], "start": payload.start_arguments}
    (work / "config.json").write_text(json.dumps(config))
    process = subprocess.Popen(
        [node, _SCRIPT, work],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=_environment(work),
    )
    return DawnWorker(process, folder, on_print)


def _environment(work: Path) -> dict[str, str]:
    """Newer lavapipes keep their memory in XDG_RUNTIME_DIR, and crash if that is no folder."""
    runtime_folder = os.environ.get("XDG_RUNTIME_DIR")
    if runtime_folder and Path(runtime_folder).is_dir():
        return dict(os.environ)
    return {**os.environ, "XDG_RUNTIME_DIR": str(work)}
