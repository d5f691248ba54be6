"""A worker that is a child process: Python on wgpu, or Node on Dawn."""

import json
import queue
import signal
import subprocess
import threading
from contextlib import suppress
from typing import Any

from .protocol import Message, OnPrint, WorkerFailed

_EXIT_SECONDS = 5
"""How long a process gets to end. One that is stuck inside a driver may outlast even a kill."""


class ProcessWorker:
    """Writes each plan as a line to a process, and reads each message as a line from it."""

    paused = False

    def __init__(self, process: "subprocess.Popen[bytes]", name: str, on_print: OnPrint) -> None:
        self.name = name
        self._process, self._on_print = process, on_print
        self._messages: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        """None follows the last message."""
        self._error_reader = threading.Thread(target=self._read_errors, daemon=True)
        self._error_reader.start()
        threading.Thread(target=self._read_messages, daemon=True).start()

    def send(self, plan: str) -> None:
        assert self._process.stdin
        with suppress(OSError):  # If it is dead already, `receive` says so.
            self._process.stdin.write(plan.encode() + b"\n")
            self._process.stdin.flush()

    def receive(self, seconds: float) -> Message | None:
        try:
            message = self._messages.get(timeout=seconds)
        except queue.Empty:
            return None
        if message is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
            self.close()
            raise WorkerFailed(self.describe_death())
        return message

    def close(self) -> None:
        assert self._process.stdin
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        with suppress(OSError):
            self._process.stdin.close()
        self._error_reader.join(1)

    def describe_death(self) -> str:
        status = self._process.returncode
        if status is not None and status < 0:
            cause = signal.strsignal(-status)
        elif status is not None and status > 255:
            cause = f"exit status 0x{status:X}"  # As Windows' codes of crashes are looked up.
        else:
            cause = f"exit status {status}"
        return f"{self.name} died ({cause})"

    def on_stray_line(self, line: str) -> None:
        """Takes a line of standard error, or one of standard output that is no message."""
        self._on_print(line)

    def _read_messages(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                match _parse(line):
                    case {"print": text}:
                        self._on_print(text)
                    case {"event": _} | {"error": _} | {"done": _} as message:
                        self._messages.put(message)
                    case _:
                        self.on_stray_line(line.decode(errors="replace").rstrip())
        self._messages.put(None)

    def _read_errors(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            for line in lines:
                self.on_stray_line(line.decode(errors="replace").rstrip())


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None
