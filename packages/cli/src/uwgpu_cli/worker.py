"""The process that does the GPU work, so that a driver's abort or hang costs one result.

It reads a `Plan` as one line, and answers with a line of JSON for each event. A last line
`UsageError "..."` or `NoAdapter "..."` says why it could not begin.
"""

import gc
import io
import json
import os
import queue
import signal
import sys
import threading
from typing import BinaryIO

from .streams import STDERR, STDIN, STDOUT, redirected


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business.
    # The two pipes move to descriptors of their own, out of reach of print() and input().
    requests, answers = os.fdopen(os.dup(STDIN), "rb"), os.fdopen(os.dup(STDOUT), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, STDIN)
    os.dup2(STDERR, STDOUT)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests, inbox], daemon=True).start()

    def answer(line: str) -> None:
        answers.write(line.encode() + b"\n")
        answers.flush()

    gc.disable()
    import uwgpu.backends.native.backend
    from uwgpu.catalog.plan import Plan
    from uwgpu.running import events

    try:
        # The parent loads the same files, and has shown what they print as they load.
        with redirected(STDOUT, nowhere), redirected(STDERR, nowhere):
            uwgpu.benchmarks()
            gc.freeze()
            gc.enable()
            plan = Plan.model_validate_json(inbox.get())
            points = plan.load()
        for event in events(points, plan.options):
            answer(event.model_dump_json())
    except (uwgpu.UsageError, uwgpu.NoAdapter) as error:
        answer(f"{type(error).__name__} {json.dumps(str(error))}")


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the parent ends, however it ends; and then this process ends too."""
    for line in requests:
        inbox.put(line)
    os._exit(0)


if __name__ == "__main__":
    main()
