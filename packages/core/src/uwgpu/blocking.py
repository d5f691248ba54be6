"""Calls async code that never suspends, as that of the native backend does not."""

from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


def complete(awaitable: Awaitable[T]) -> T:
    """The result of something that never suspends. It needs no event loop, and minds none."""
    try:
        next(awaitable.__await__())
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("a blocking call tried to wait on an event loop")
