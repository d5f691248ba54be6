"""Copies a revision out of a git repository, and changes nothing in the repository."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from uwgpu import UsageError

_SUBMODULE_MODE = "160000"


def find_root() -> Path:
    """The top folder of the working tree that the current folder is in."""
    if not shutil.which("git"):
        raise UsageError("the gate needs git, which is not installed")
    return Path(_git(Path.cwd(), "rev-parse", "--show-toplevel").rstrip("\n")).resolve()


def find_commit(root: Path, revision: str) -> str:
    try:
        name = f"{revision}^{{commit}}"
        return _git(root, "rev-parse", "--verify", "--end-of-options", name).strip()
    except UsageError:
        raise UsageError(
            f"git knows no revision {revision[:80]!r}. The revision comes before the targets, "
            "and a shallow clone must fetch it first"
        ) from None


def former_names(root: Path, commit: str) -> dict[Path, Path]:
    """For each tracked file that has moved since a commit, its path there. All are relative."""
    only_renames = "--find-renames", "--diff-filter=R", "--name-status", "-z"
    fields = _git(root, "diff-index", *only_renames, commit, "--").split("\0")
    return {Path(new): Path(old) for old, new in zip(fields[1::3], fields[2::3], strict=True)}


def check_out(root: Path, commit: str, target: Path) -> None:
    """Writes a commit's files into a folder, with those of the submodules that are at hand."""
    target.mkdir(parents=True, exist_ok=True)
    # Unlike `git archive`, this keeps the files that are marked export-ignore.
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "index")
        _git(root, "read-tree", commit, index=index)
        _git(root, "checkout-index", "--all", f"--prefix={target.as_posix()}/", index=index)
    for entry in _git(root, "ls-tree", "-r", "-z", commit).split("\0"):
        details, _, path = entry.partition("\t")
        if details.startswith(_SUBMODULE_MODE) and (root / path / ".git").exists():
            check_out(root / path, details.split()[-1], target / path)


def _git(folder: Path, *arguments: str, index: Path | None = None) -> str:
    environment = {**os.environ, "GIT_INDEX_FILE": str(index)} if index else None
    done = subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        complaint = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise UsageError(f"git {arguments[0]}: {complaint.removeprefix('fatal: ')}")
    return os.fsdecode(done.stdout)
