"""Consoles that take text as text."""

import re

from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """The text without the control characters that a terminal would obey."""
    return _CONTROL.sub("?", text.replace("\r\n", "\n"))


def console(*, stderr: bool = False) -> Console:
    """Reads no markup, and breaks no line when its output is piped."""
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    made.soft_wrap = not made.is_terminal
    return made
