"""The benchmark of all that a device did, in order.

What the page uploads is no step, as it is not the GPU's work: a buffer whose contents came from
the page is an Input, and another one after each upload. From the GPU's first write it is State.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..quantities import KiB
from ..wgsl.module import Variable
from ..wgsl.types import Layout
from . import messages, reflection, tolerances
from .dispatches import ReflectedKernel, as_numbers, ranged
from .recording import Context, Kernel
from .replay import Code, Replay, call
from .textures import ReplayedTexture

_LARGEST_REBUILT = 64 * KiB
"""An upload into a part of a larger buffer is a Copy, and not another Input of the whole."""


@dataclass
class _Buffer:
    """One of the page's buffers, since it was last filled as a whole from outside."""

    initial: bytes
    state: Code | None = None
    """Its variable, once a step has written it."""
    inputs: dict[tuple[int, int], Code] = field(default_factory=dict)
    """Until then, the variable for each offset and size that has been read."""
    types: dict[range, np.dtype[Any] | None] = field(default_factory=dict)
    """As what each range of bytes was written, the latest last. None is an unknown type."""
    all_types: set[np.dtype[Any] | None] = field(default_factory=set)

    def note_type(self, offset: int, size: int, dtype: np.dtype[Any] | None) -> None:
        place = range(offset, offset + size)
        self.types.pop(place, None)
        self.types[place] = dtype
        self.all_types.add(dtype)

    def type_of(self, offset: int, size: int) -> np.dtype[Any] | None:
        """How to compare a range, if its last writers agree on that."""
        found = set()
        for place, dtype in reversed(self.types.items()):
            if place.start < offset + size and offset < place.stop:
                each = 1 if dtype is None else dtype.itemsize
                is_aligned = not (offset - place.start) % each and not size % each
                found.add(dtype if is_aligned else None)
                if place.start <= offset and offset + size <= place.stop:
                    break
        if not found:
            return reflection.WORD
        return found.pop() if len(found) == 1 else None


class SequenceBuilder:
    """Follows a device's steps, and fills in a replay. Raises `NotReplayable`."""

    def __init__(
        self, replay: Replay, context: Context, reflect: Callable[[Kernel], ReflectedKernel]
    ) -> None:
        self._replay, self._context, self._reflect = replay, context, reflect
        self._buffers: dict[int, _Buffer] = {}
        self._textures: dict[int, ReplayedTexture] = {}
        self._readbacks: dict[object, Code] = {}

    def add(self, steps: Sequence[messages.Step]) -> None:
        snapshot = self._context.snapshot
        for step in steps:
            match step:
                case messages.Load(resource=resource) if resource.format:
                    texture = ReplayedTexture(self._replay, self._context, resource, step.data)
                    self._textures[resource.id] = texture
                case messages.Load():
                    self._buffers[step.resource.id] = _Buffer(snapshot(step.data[0]))
                case messages.Write():
                    self._upload(step.target, step.offset, snapshot(step.data))
                case messages.Copy():
                    self._copy(step)
                case messages.Clear():
                    target = self._written(self._buffers[step.target], step.offset, step.size)
                    self._replay.steps.append(
                        self._replay.share("clear", call("uwgpu.Clear", target))
                    )
                case messages.Dispatch():
                    self._dispatch(step)
                case messages.Readback():
                    self._read_back(step)
                case messages.Final() if step.target in self._textures:
                    self._textures[step.target].expect(step.data, tolerances.FOR_A_SEQUENCE)
                case messages.Final():
                    self._check_final(self._buffers[step.target], step.data[0])

    def _read(self, buffer: _Buffer, offset: int, size: int, hint: str) -> Code:
        if buffer.state:
            return ranged(buffer.state, offset, size, len(buffer.initial))
        if (offset, size) not in buffer.inputs:
            buffer.inputs[offset, size] = self._input(buffer.initial[offset : offset + size], hint)
        return buffer.inputs[offset, size]

    def _input(self, data: bytes, hint: str) -> Code:
        return self._replay.share(hint, call("data.input", self._replay.keep(data)), len(data))

    def _written(self, buffer: _Buffer, offset: int, size: int, hint: str = "buffer") -> Code:
        if buffer.state is None:
            expression = call("data.state", self._replay.keep(buffer.initial))
            buffer.state = self._replay.declare(hint, expression, len(buffer.initial))
        return ranged(buffer.state, offset, size, len(buffer.initial))

    def _add_copy(self, source: Code, target: Code) -> None:
        self._replay.steps.append(self._replay.share("copy", call("uwgpu.Copy", source, target)))

    def _upload(self, id: int, offset: int, data: bytes) -> None:
        buffer, end = self._buffers[id], offset + len(data)
        is_cheap = len(buffer.initial) <= _LARGEST_REBUILT or not buffer.inputs
        if len(data) == len(buffer.initial) or (buffer.state is None and is_cheap):
            self._buffers[id] = _Buffer(buffer.initial[:offset] + data + buffer.initial[end:])
        else:
            self._add_copy(self._input(data, "upload"), self._written(buffer, offset, len(data)))

    def _copy(self, step: messages.Copy) -> None:
        source, target = self._buffers[step.source], self._buffers[step.target]
        read = self._read(source, step.source_offset, step.size, "source")
        self._add_copy(read, self._written(target, step.offset, step.size))
        if source.types:
            target.note_type(step.offset, step.size, source.type_of(step.source_offset, step.size))

    def _dispatch(self, step: messages.Dispatch) -> None:
        kernel = self._reflect(self._context.kernels[step.kernel])
        bound = {
            variable.name: self._bind(kernel, variable, step.bindings[place])
            for variable, place in kernel.resources(step)
        }
        keywords: dict[str, object] = {"label": kernel.file.removesuffix(".wgsl")}
        if (grid := step.indirect) and grid.resource:
            buffer = self._buffers[grid.resource.id]
            keywords["indirect"] = buffer.state or self._read(
                buffer, grid.offset, grid.size, "grid"
            )
            keywords["indirect_offset"] = grid.offset if buffer.state and grid.offset else None
        expression = kernel.step(self._replay, step, bound, **keywords)
        self._replay.steps.append(self._replay.share(kernel.label, expression))

    def _bind(self, kernel: ReflectedKernel, variable: Variable, bound: messages.Binding) -> object:
        assert bound.resource
        if bound.view:
            texture = self._textures[bound.resource.id]
            return texture.bind(variable.name, bound.view, variable.writable)
        assert isinstance(variable.type, Layout)
        buffer, offset, size = self._buffers[bound.resource.id], bound.offset, bound.size & ~3
        if variable.writable:
            buffer.note_type(
                offset, size, reflection.element_type(variable.type, size, kernel.code)
            )
            return self._written(buffer, offset, size, variable.name)
        if buffer.state is None and variable.space == "uniform":
            numbers = as_numbers(variable, buffer.initial[offset : offset + size])
            if numbers is not None:
                return numbers
        return self._read(buffer, offset, size, variable.name)

    def _read_back(self, step: messages.Readback) -> None:
        """What the page read is copied out at the same point, and checked."""
        buffer, offset, size = self._buffers[step.source], step.source_offset, step.size
        dtype = buffer.type_of(offset, size)
        if buffer.state is None or dtype is None:
            return
        source, data = self._read(buffer, offset, size, "source"), self._context.snapshot(step.data)
        key = source, self._replay.store.add(data)
        if key not in self._readbacks:
            held_as = reflection.WORD if dtype.names else dtype
            expression = call("data.output", held_as, size // held_as.itemsize)
            self._readbacks[key] = self._replay.declare("readback", expression, size)
            self._expect(self._readbacks[key], buffer.initial[offset : offset + size], data, dtype)
        self._add_copy(source, self._readbacks[key])

    def _check_final(self, buffer: _Buffer, snapshot: int) -> None:
        """A buffer that has held several types in turn may have remains of each: no check."""
        dtype = buffer.type_of(0, len(buffer.initial))
        if buffer.state is None or dtype is None or len(buffer.all_types) > 1:
            return
        if not dtype.names:
            name = self._replay.keep(buffer.initial)
            self._replay.variables[buffer.state] = call("data.state", name, dtype)
        self._expect(buffer.state, buffer.initial, self._context.snapshot(snapshot), dtype)

    def _expect(self, target: Code, before: bytes, after: bytes, dtype: np.dtype[Any]) -> None:
        self._replay.can_fail |= tolerances.changes(before, after, dtype)
        rtol = tolerances.choose_rtol(before, after, dtype, tolerances.FOR_A_SEQUENCE)
        self._replay.expect(target, after, dtype, rtol=rtol)
