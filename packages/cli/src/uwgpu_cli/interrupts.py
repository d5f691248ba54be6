"""Turns a request to end into `KeyboardInterrupt`, so that a command can clean up and save."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
"""SIGBREAK is Ctrl-Break on Windows, by which a program there asks another to end."""
_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


@contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C or a request to end stops the block. After it, neither can disturb the saving."""
    handlers = {number: signal.getsignal(number) for number in _SIGNALS}
    # What was ignored on purpose, as under nohup, stays so.
    heeded = [number for number in _SIGNALS if handlers[number] != signal.SIG_IGN]

    def interrupt(*_: object) -> None:
        for number in heeded:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in heeded:
        signal.signal(number, interrupt)
    yield
    for number in heeded:
        signal.signal(number, handlers[number])
