"""Keeps text in a CSV file from being run as a formula."""

import re

FORMULA_START = r"^([\t\r\n]|[ \t\r\n]*[-=+@])"
"""Matches the start of a cell that a spreadsheet would evaluate. Valid for `re` and for RE2."""
AS_TEXT = r"'\1"
"""The replacement for a match: an apostrophe in front."""


def defuse(text: str) -> str:
    """A text cell that stays text. Write numbers as they are: `-1` needs no apostrophe."""
    return re.sub(FORMULA_START, AS_TEXT, text)
