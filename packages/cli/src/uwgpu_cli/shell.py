"""Commands that are printed for the user to paste into a shell."""

import re
import shlex
import sys

CURL = "curl.exe" if sys.platform == "win32" else "curl"
"""In Windows PowerShell, `curl` is the name of another command."""


def command_line(*words: object) -> str:
    """For a POSIX shell, or on Windows for both cmd.exe and PowerShell."""
    quote = _quote_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _quote_for_windows(word: str) -> str:
    """Double quotes are the only ones that both shells know. No Windows path can hold one."""
    return word if re.fullmatch(r"[\w./\\:-]+", word) else f'"{word}"'
