"""What the option `adapter` means."""

from collections.abc import Sequence

from ..errors import UsageError


def matches(wanted: str, index: int, label: str) -> bool:
    """Whether the option names this adapter, by its index or by text in its label."""
    # One or two digits are an index; more may be part of a name, such as 4090.
    if wanted.isdecimal() and len(wanted) < 3:
        return int(wanted) == index
    return wanted.lower() in label.lower()


def choose_adapter(labels: Sequence[str], wanted: str | None) -> int:
    """The index of the first adapter that matches; by default 0."""
    if wanted is None:
        return 0
    for index, label in enumerate(labels):
        if matches(wanted, index, label):
            return index
    listing = ", ".join(f"{index}: {label}" for index, label in enumerate(labels))
    raise UsageError(f"no adapter matches {wanted!r}; there are {listing}")
