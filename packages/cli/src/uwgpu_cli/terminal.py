"""Consoles that take text as text."""

import errno
import os
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """The text without the control characters that a terminal would obey."""
    return _CONTROL.sub("?", text.replace("\r\n", "\n"))


def console(*, stderr: bool = False) -> "Console":
    """Reads no markup, and breaks no line when its output is piped."""
    from rich.console import Console  # `list` does without it, and is a tenth quicker.

    class PipeTolerantConsole(Console):
        def print(self, *objects: Any, **options: Any) -> None:
            try:
                super().print(*objects, **options)
            except OSError as error:
                if error.errno != errno.EINVAL:  # How Windows reports a pipe without a reader.
                    raise
                self.on_broken_pipe()

        def on_broken_pipe(self) -> None:
            """After `| head` has had enough, a run still ends, is saved and gives its verdict."""
            self.quiet = True
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    made = PipeTolerantConsole(stderr=stderr, markup=False, emoji=False, highlight=False)
    made.soft_wrap = not made.is_terminal
    return made
