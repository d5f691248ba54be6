"""Where in a project's history a run was measured. An upload leaves it out."""

from typing import Annotated

from pydantic import AwareDatetime, Field

from .base import Key, Label, Model, at_most


class Context(Model):
    """The state of the git repository, if there is one, and the user's labels."""

    commit: Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$", max_length=64)] | None = None
    committed_at: AwareDatetime | None = None
    sequence: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    """How many of the commit's ancestors date from the same second, as after a rebase."""
    branch: Label | None = None
    dirty: bool = False
    """Whether tracked files differed from the commit."""
    labels: Annotated[dict[Key, Label], at_most(32)] = {}
