"""Keeps answers briefly, but never shows a client one from before its own upload."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeVar

T = TypeVar("T")

client: ContextVar[str] = ContextVar("client", default="")
"""Who is asking: the address, so that an upload from a terminal shows in a browser too."""

_ENTRIES = 128


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    writes: int = -1
    """How many uploads the answer is sure to have seen."""
    made: float = 0
    answer: Any = None


class Cache:
    """Answers by key. One lasts until an upload follows it, and then for `seconds` more at most."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._writes = 0
        self._writers: OrderedDict[str, tuple[int, float]] = OrderedDict()

    def note_upload(self) -> None:
        with self._lock:
            now = monotonic()
            self._writes += 1
            self._writers[client.get()] = self._writes, now
            self._writers.move_to_end(client.get())
            # An answer from before an upload this old has expired anyway.
            while now - next(iter(self._writers.values()))[1] > self._seconds:
                self._writers.popitem(last=False)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The answer for a key. Those who ask at the same time share one computation."""
        if not self._seconds:
            return compute()
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
            if len(self._entries) > _ENTRIES:
                self._entries.popitem(last=False)
            asked, writes = monotonic(), self._writes
            own, _ = self._writers.get(client.get(), (0, 0))
        with entry.lock:
            recent = asked - entry.made < self._seconds
            # A recent answer need hold only the asker's own uploads; an older one, everyone's.
            needed = own if recent else writes
            if entry.writes < needed:
                made, writes = monotonic(), self._writes
                entry.answer = compute()
                entry.made, entry.writes = made, writes
            answer: T = entry.answer
            return answer
