"""Asks git where in a project's history a run is being measured."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from uwgpu_api_types import Context, first_problem
from uwgpu_api_types.base import MAX_LABEL

from ..catalog.selection import Target, is_file_target
from ..errors import UsageError

_GIT_SECONDS = 10
_ANCESTORS = 200
"""As many commits of one second can be told apart."""


def context_of(targets: Iterable[Target], labels: Mapping[str, object] | None) -> Context | None:
    """The labels, and the state of the repository that holds the first file among the targets.

    With no file, it is that of the working directory. None if there is nothing to record.
    """
    try:
        context = Context(labels={key: str(value) for key, value in (labels or {}).items()})
    except ValidationError as error:
        field, complaint = first_problem(error)
        if field.endswith("[key]"):
            complaint = "a key is a word of up to 64 letters, digits, '_', '.' and '-'"
        raise UsageError(f"{field.removesuffix('.[key]')}: {complaint}") from None
    file = next((Path(target).resolve() for target in targets if is_file_target(target)), None)
    folder = file.parent if file else Path()
    log = _git(folder, "log", f"-{_ANCESTORS}", "--no-show-signature", "--format=%H %ct")
    if not log:
        return context if context.labels else None
    (commit, second), *ancestors = map(str.split, log)
    context.commit, context.committed_at = commit, datetime.fromtimestamp(int(second), UTC)
    context.sequence = sum(other == second for _, other in ancestors)
    status = _git(folder, "status", "--porcelain=v2", "--branch", "--untracked-files=no")
    context.branch = _branch(status)
    untracked = file is not None and not _git(folder, "ls-files", "--", f":(literal){file.name}")
    context.dirty = untracked or any(not line.startswith("#") for line in status)
    return context


def _branch(status: Iterable[str]) -> str | None:
    name = next((line.split()[2] for line in status if line.startswith("# branch.head ")), "")
    if name == "(detached)":  # As GitHub Actions checks out a pull request.
        name = os.environ.get("GITHUB_HEAD_REF") or os.environ.get("GITHUB_REF_NAME", "")
    return name[:MAX_LABEL] or None


def _git(folder: Path, *arguments: str) -> list[str]:
    """The lines that git prints; none if there is no git, no repository or no commit."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_GIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [] if done.returncode else done.stdout.splitlines()
