"""The worker's own side: it reads each `Plan` as a line, and answers with a line a message."""

import gc
import io
import json
import os
import queue
import sys
import threading
from typing import BinaryIO, NoReturn

from ...catalog import registry
from ...catalog.plan import Plan, PlanLoader
from ...errors import NoAdapter, UsageError
from ..in_process import InProcess
from ..protocol import Message
from .streams import silenced


def serve(plans: BinaryIO, answers: BinaryIO) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[plans, inbox], daemon=True).start()

    def answer(message: Message) -> None:
        answers.write(json.dumps(message).encode() + b"\n")
        answers.flush()

    # The parent loads the same plug-ins and files, and has shown what they print as they load.
    with silenced():
        registry.benchmarks()
    gc.freeze()
    gc.enable()
    host, loader = InProcess(), PlanLoader()
    while True:
        plan = Plan.model_validate_json(inbox.get())
        try:
            with silenced():
                points = loader.load(plan)
            for event in host.measure(points, plan.options):
                answer({"event": event.model_dump_json()})
            answer({"done": True})
        except (UsageError, NoAdapter) as error:
            answer({"error": {"name": type(error).__name__, "message": str(error)}})


def _listen(plans: BinaryIO, inbox: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the parent ends, however it ends; and then this process ends too."""
    for line in plans:
        inbox.put(line)
    os._exit(0)
