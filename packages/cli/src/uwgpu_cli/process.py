"""The parent's end of a worker process. It imports little, so that a worker can start early."""

import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

_TICK = 0.1


class WorkerFailed(Exception):
    """The worker died or hung. The message says how."""


class WorkerProcess:
    """Takes one line on its standard input, and answers with lines on its standard output."""

    def __init__(self) -> None:
        # With -P, a file in the current folder cannot stand in for a library.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "uwgpu_cli.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._relay: threading.Thread | None = None

    def ask(self, request: str, on_print: Callable[[str], None]) -> None:
        """Sends the request. From now on `on_print` gets each line that the worker prints."""
        assert self._process.stdin
        self._relay = threading.Thread(target=self._relay_prints, args=[on_print], daemon=True)
        self._relay.start()
        threading.Thread(target=self._queue_answers, daemon=True).start()
        with suppress(OSError):  # If it is dead already, `answer` says so.
            self._process.stdin.write(request.encode() + b"\n")
            self._process.stdin.flush()

    def answer(self, patience: float) -> bytes:
        """The next line. Raises `WorkerFailed` if the worker ends or is silent for too long."""
        # Counting ticks leaves out the time for which the machine or this job was suspended.
        waited = 0.0
        while waited < patience:
            try:
                line = self._answers.get(timeout=_TICK)
            except queue.Empty:
                waited += _TICK
                continue
            if line.endswith(b"\n"):
                return line
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(patience)
            self.stop()
            raise WorkerFailed(f"the worker process died ({_ending(self._process.returncode)})")
        self.stop()
        raise WorkerFailed(f"the worker process hung: no progress in {patience:.3g} s (--timeout)")

    def stop(self) -> None:
        assert self._process.stdin
        self._process.kill()
        # A process that is stuck inside a driver may outlast even that.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        with suppress(OSError):
            self._process.stdin.close()
        if self._relay:
            self._relay.join(1)

    def _queue_answers(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self._answers.put(line)
        self._answers.put(b"")

    def _relay_prints(self, on_print: Callable[[str], None]) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            for line in lines:
                on_print(line.decode(errors="replace").rstrip())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def _ending(status: int) -> str:
    return (status < 0 and signal.strsignal(-status)) or f"exit status {status}"
