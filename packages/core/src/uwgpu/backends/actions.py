"""What a host does in a workload that it paces, as data that a backend plays in its own way."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..workload.generated import Array


@dataclass(frozen=True, eq=False)
class Send:
    """Records a command buffer afresh, and submits it."""

    record: Callable[[Any], None]
    """Takes an `Encoder`."""


@dataclass(frozen=True, eq=False)
class Write:
    """Queues a write of bytes to the start of a buffer, and lets it begin."""

    buffer: Any
    data: Array


@dataclass(frozen=True, eq=False)
class WriteMapped:
    """Maps a `MAP_WRITE` buffer once the device is done with it, fills it, and unmaps it."""

    buffer: Any
    data: Array


@dataclass(frozen=True, eq=False)
class WriteThroughNew:
    """Fills a buffer that is mapped at creation, submits its copy to `buffer`, and destroys it."""

    buffer: Any
    data: Array


@dataclass(frozen=True, eq=False)
class Read:
    """Fills an array of bytes from a `MAP_READ` buffer, after the work that writes it."""

    buffer: Any
    data: Array


@dataclass(frozen=True, eq=False)
class Finish:
    """Waits until all submitted work has completed."""


Action: TypeAlias = Send | Write | WriteMapped | WriteThroughNew | Read | Finish

Player: TypeAlias = Callable[[int], Awaitable[None]]
"""Plays its actions in order, this many times over."""
