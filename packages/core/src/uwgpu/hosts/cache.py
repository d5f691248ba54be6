"""The user's cache, and the tools that fetch pinned third-party files into it."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..errors import UwgpuError

INSTALL_NODE = (
    "install Node.js (Debian, Ubuntu: apt install npm; macOS: brew install node; "
    "Windows: winget install OpenJS.NodeJS.LTS)"
)


class BuildError(UwgpuError):
    """Third-party files cannot be fetched or assembled. The message says what to do."""


def cache_folder() -> Path:
    if chosen := os.environ.get("UWGPU_CACHE"):
        return Path(chosen).resolve()
    import platformdirs  # A prebuilt folder needs nothing beyond the standard library.

    return Path(platformdirs.user_cache_dir("uwgpu", appauthor=False)).resolve()


def digest_of(*files: Path) -> str:
    """A short hash of text files, which their line endings do not change."""
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def publish(
    target: Path, make: Callable[[Path, Path], None], is_whole: Callable[[Path], bool]
) -> Path:
    """Builds aside and renames, so that a folder is whole or absent, however many race.

    `make` gets a folder to work in, and the path of the folder that it is to make.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix="building-") as work:
        draft = Path(work, "out")
        make(Path(work), draft)
        try:
            if target.exists() and not is_whole(target):
                target.rename(Path(work, "damaged"))
            draft.rename(target)
        except OSError:
            if not is_whole(target):
                raise
    return target


def run_tool(name: str, folder: Path, *command: str | Path) -> None:
    """Runs a command in a folder. Its output is shown only if it fails."""
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    if done.returncode:
        last_words = "\n".join((done.stdout + done.stderr).strip().splitlines()[-8:])
        raise BuildError(f"{name} failed:\n{last_words}")


def fetch_node_modules(pins: Path, work: Path, without_npm: str) -> Path:
    """Installs what the lock file in `pins` names, and runs none of its scripts.

    `without_npm` is the error's message on a machine that has no npm.
    """
    npm = shutil.which("npm")
    if not npm:
        raise BuildError(without_npm)
    for name in ("package.json", "package-lock.json"):
        shutil.copyfile(pins / name, work / name)
    run_tool("npm ci", work, npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund")
    return work / "node_modules"
