"""Messages that were written for programmers, in a visitor's words. The worker has this too."""

import re

_INVALID_RUN = re.compile(r"it is not a valid run: (?:results\.(\d+)\.?)?([^:]*): (.*)", re.DOTALL)


def file_problem(message: str) -> str:
    """Says where a run file is at fault, without the validator's terms."""
    found = _INVALID_RUN.fullmatch(message)
    if not found:
        return message
    index, path, complaint = found.groups()
    whole = "the run" if index is None else f"result {int(index) + 1}"
    field = path.partition(".")[0]
    if not field:
        return f"it is damaged, or was edited: {whole} is incomplete"
    if complaint == "Field required":
        return f"it is damaged, or was edited: {whole} lacks part of its “{field}”"
    return f"it is damaged, or was edited: {whole} has an impossible “{field}”"
