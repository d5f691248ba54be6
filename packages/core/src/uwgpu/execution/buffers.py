"""Turns the arrays, dicts, lists and numbers of a workload into buffers that fit their types."""

from typing import Any

import numpy as np

from ..errors import WorkloadError
from ..wgsl import arrays
from ..wgsl.module import Module, Variable
from ..wgsl.packing import pack
from ..wgsl.types import Layout
from ..workload.generated import Generated
from ..workload.resources import Buffer, BufferRange, Input, State

_UNIFORM_BLOCK = 16
"""OpenGL wants a uniform buffer to hold a multiple of this many bytes."""


class Buffers:
    """The buffers of one program. `declare` every binding first, and then `get` their buffers.

    A buffer that needs padding is replaced by a padded copy, as the author's own object may be
    in other workloads too, bound to other types.
    """

    def __init__(self) -> None:
        self._wrapped: dict[int, Buffer] = {}
        """The buffer for each array, list or dict, under the object's id."""
        self._padded: dict[Buffer, Buffer] = {}
        self._packed: dict[tuple[bytes, int], Buffer] = {}
        self._refusals: dict[Buffer, WorkloadError | None] = {}

    def declare(self, value: Any, variable: Variable, module: Module) -> Buffer | BufferRange:
        """Notes that a value is bound to a variable. Returns it as a buffer or a range of one."""
        layout = variable.type
        assert isinstance(layout, Layout)
        if isinstance(value, BufferRange):
            given = value.buffer
        elif isinstance(value, Buffer | np.ndarray | Generated | bytes):
            given = self._wrap(value)
            if variable.writable and given is not value:
                given.role = self.get(given).role = "state"
        else:
            given = self._pack(value, variable, layout, module)
        if given not in self._padded and (fitted := arrays.fitted(variable.name, layout, given)):
            self._padded[given] = fitted
        buffer = self.get(given)
        if arrays.accepts(layout, buffer):
            self._refusals[given] = None
        else:
            self._refusals.setdefault(given, arrays.refusal(variable.name, layout, buffer))
        return value if isinstance(value, BufferRange) else given

    def check_types(self) -> None:
        """Refuses a buffer that no variable accepts. If one does, others may recast it."""
        for refusal in filter(None, self._refusals.values()):
            raise refusal

    def get(self, value: Any) -> Buffer:
        """The buffer that goes to the device for a buffer or an array."""
        buffer = self._wrap(value)
        return self._padded.get(buffer, buffer)

    def find(self, target: object) -> Buffer | None:
        """The same for whatever a check names, if it is known here."""
        buffer = target if isinstance(target, Buffer) else self._wrapped.get(id(target))
        return self.get(buffer) if buffer else None

    def is_padded(self, value: Any) -> bool:
        return self._wrap(value) in self._padded

    def is_parameter_block(self, resource: object) -> bool:
        return resource in self._packed.values()

    def _wrap(self, value: Any) -> Buffer:
        if isinstance(value, Buffer):
            return value
        if not isinstance(value, np.ndarray | Generated | bytes):
            raise WorkloadError(f"{type(value).__name__} is not a buffer or an array")
        if id(value) not in self._wrapped:
            self._wrapped[id(value)] = Input(value)
        return self._wrapped[id(value)]

    def _pack(self, value: Any, variable: Variable, layout: Layout, module: Module) -> Buffer:
        data = pack(layout, value, variable.name, module.members_named)
        if not variable.writable:
            pad = _UNIFORM_BLOCK if variable.space == "uniform" else 1
            return self._packed.setdefault((data, pad), Input(data, pad=pad))
        elements = arrays.elements_of(data, layout)
        state = State(data if elements is None else elements)
        # Equal numbers may be one object, but are never one buffer.
        key = id(value) if isinstance(value, list | tuple | dict) else id(state)
        return self._wrapped.setdefault(key, state)
