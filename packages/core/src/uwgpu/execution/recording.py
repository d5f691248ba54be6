"""Device commands, and how a list of them becomes a command buffer."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ..backends.protocol import Backend, Encoder, Handle


@dataclass(frozen=True, eq=False)
class Launch:
    """A dispatch that is ready to record."""

    pipeline: Handle
    groups: Sequence[Handle]
    grid: tuple[int, int, int]
    indirect: tuple[Handle, int] | None = None
    immediates: Handle | None = None


Command: TypeAlias = Launch | Callable[[Encoder], None]
"""A dispatch, or a function that records a command outside any pass."""


def record(backend: Backend, commands: Sequence[Command], slot: int | None = None) -> Handle:
    """One command buffer, with neighbouring dispatches in one pass.

    With a `slot`, that timestamp marks the start and the next one the end.
    """
    encoder = backend.encoder()
    encode(encoder, commands, slot)
    return encoder.finish()


def encode(encoder: Encoder, commands: Sequence[Command], slot: int | None = None) -> None:
    """What `record` does, on an encoder that the caller opens and finishes."""
    runs = [(key, list(run)) for key, run in itertools.groupby(commands, _is_launch)]
    if slot is not None:
        # Only a pass can write a timestamp, so a copy at either end gets an empty one beside it.
        if not _is_launch(commands[0]):
            runs.insert(0, (True, []))
        if not _is_launch(commands[-1]):
            runs.append((True, []))
    for number, (is_pass, run) in enumerate(runs):
        if is_pass:
            encoder.begin_pass(
                slot if number == 0 else None,
                slot + 1 if slot is not None and number == len(runs) - 1 else None,
            )
        _encode_run(encoder, run)
        if is_pass:
            encoder.end_pass()


def count_passes(commands: Sequence[Command]) -> int:
    """The runs of dispatches, and of other commands, that a device encodes separately."""
    return sum(1 for _ in itertools.groupby(commands, _is_launch))


def needs_an_empty_pass(commands: Sequence[Command]) -> bool:
    """Whether timestamps around these commands would come from a pass with no dispatch."""
    return not (_is_launch(commands[0]) and _is_launch(commands[-1]))


def _is_launch(command: Command) -> bool:
    return isinstance(command, Launch)


def _encode_run(encoder: Encoder, commands: Sequence[Command]) -> None:
    current = None
    for command in commands:
        if not isinstance(command, Launch):
            command(encoder)
            continue
        if command is not current:
            if current is None or command.pipeline is not current.pipeline:
                encoder.set_pipeline(command.pipeline)
            for index, group in enumerate(command.groups):
                encoder.set_group(index, group)
            if command.immediates is not None:
                encoder.set_immediates(command.immediates)
            current = command
        if command.indirect:
            encoder.dispatch_indirect(*command.indirect)
        else:
            encoder.dispatch(*command.grid)
