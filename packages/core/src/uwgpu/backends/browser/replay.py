"""Hands a host's actions to JavaScript, which plays them. Imports only under Pyodide.

Each call from Python to JavaScript costs microseconds, and each wait a turn of Python's event
loop. Together they would take longer than the round trip that is being timed. So the calls are
written down once, and replay.mjs, which the page's worker and Dawn's process load, makes them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import js
from pyodide.ffi import create_proxy, to_js

from ...workload.generated import Array
from ..actions import Action, Finish, Send
from .encoder import BrowserEncoder


class _Notes:
    """Stands in for a command encoder and its passes, and writes down the calls that it gets."""

    def __init__(self) -> None:
        self.calls: list[tuple[str, tuple[Any, ...]]] = []

    def __getattr__(self, method: str) -> Callable[..., "_Notes"]:
        def note(*arguments: Any) -> "_Notes":
            self.calls.append((method, arguments))
            return self

        return note


class Tape:
    """Actions in the form that replay.mjs takes. Their arrays stay in Python's memory."""

    def __init__(self, actions: Sequence[Action]) -> None:
        self._arrays: list[Array] = []
        entries = {action: to_js(self._entry(action)) for action in dict.fromkeys(actions)}
        self._entries = to_js([entries[action] for action in actions])

    def _entry(self, action: Action) -> dict[str, Any]:
        kind = type(action).__name__
        if isinstance(action, Finish):
            return {"kind": kind}
        if isinstance(action, Send):
            notes = _Notes()
            action.record(BrowserEncoder(notes, None))
            return {"kind": kind, "calls": notes.calls}
        self._arrays.append(action.data)
        array, size = len(self._arrays) - 1, action.data.nbytes
        return {"kind": kind, "buffer": action.buffer, "array": array, "size": size}

    @contextmanager
    def playing(self, device: Any, repeats: int) -> Iterator[Any]:
        """Starts to play, and gives the promise of the end. Await it within the block."""
        arrays = [create_proxy(array) for array in self._arrays]
        try:
            yield js.uwgpuReplay(device, self._entries, to_js(arrays), repeats)
        finally:
            for array in arrays:
                array.destroy()
