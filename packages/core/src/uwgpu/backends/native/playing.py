"""Plays a host's actions on wgpu-native, call by call."""

from collections.abc import Sequence
from typing import Any

from ...workload.generated import Array
from ..actions import Action, Finish, Read, Send, Write, WriteMapped, WriteThroughNew
from ..protocol import Handle, Usage
from . import calls
from .calls import call
from .queue import Queue


async def play(device: Any, queue: Queue, actions: Sequence[Action], repeats: int) -> None:
    for _ in range(repeats):
        for action in actions:
            match action:
                case Send(record):
                    encoder = calls.Encoder(device, None)
                    record(encoder)
                    queue.submit(*encoder.finish())
                case Finish():
                    queue.wait()
                case Read(buffer, data):
                    calls.read(queue, buffer, data)
                case Write(buffer, data):
                    call(device.queue.write_buffer, buffer, 0, data)
                    # A queued write starts only with the next submit.
                    queue.submit(*calls.Encoder(device, None).finish())
                case WriteMapped(buffer, data):
                    calls.write_mapped(queue, buffer, data)
                case WriteThroughNew(buffer, data):
                    _write_through_new(device, queue, buffer, data)


def _write_through_new(device: Any, queue: Queue, target: Handle, data: Array) -> None:
    usage = int(Usage.MAP_WRITE | Usage.COPY_SRC)
    source = call(device.create_buffer, size=data.nbytes, usage=usage, mapped_at_creation=True)
    calls.fill_and_unmap(source, data)
    encoder = calls.Encoder(device, None)
    encoder.copy(source, 0, target, 0, data.nbytes)
    queue.submit(*encoder.finish())
    source.destroy()
