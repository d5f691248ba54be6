"""Matches a workload's bindings with what its WGSL declares. No device is involved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backends.protocol import Kernel, Usage
from ..errors import WorkloadError
from ..wgsl.arrays import accepts, padding_for, refusal
from ..wgsl.module import Address, EntryPoint, Module, Variable, parse
from ..wgsl.packing import pack
from ..wgsl.types import Layout, SamplerType
from ..workload.checks import Check, Expect, Target, as_values
from ..workload.generated import Generated
from ..workload.resources import Buffer, Input, Resource, Sampler, State, Texture
from ..workload.steps import (
    Clear,
    Compile,
    Copy,
    Dispatch,
    Download,
    HostStep,
    Step,
    Submit,
    Upload,
    Wait,
)
from ..workload.workload import Workload
from .binding import by_address, slot_for


@dataclass(frozen=True, eq=False)
class Call:
    """A dispatch, with the resource of each slot of its kernel."""

    kernel: Kernel
    entry: EntryPoint
    features: set[str]
    bound: Mapping[Address, Resource | Sampler]
    grid: tuple[int, int, int]
    indirect: Resource | None
    unbound = ()


class Program:
    """A workload with all its short forms spelled out."""

    def __init__(self, workload: Workload) -> None:
        check = workload.check or ()
        self.workload = workload
        self.steps = workload.step_list
        self.checks = list(check) if isinstance(check, Sequence) else [check]
        self.usage: dict[Resource, Usage] = {}
        """Every resource, in the order of first use."""
        self.names: dict[Resource, str] = {}
        """The WGSL variable that each bound resource is first bound to."""
        self.written: set[Resource] = set()
        """Every resource that some step may write."""
        self.calls: dict[Dispatch, Call] = {}
        self._wrapped: dict[int, Buffer] = {}
        self._packed: dict[tuple[bytes, int], Buffer] = {}
        self.resolved = as_values(workload.resolved)
        if not self.steps or not 1e-9 <= workload.amount <= 1e24:
            raise WorkloadError("a workload needs a step, and an amount from 1e-9 to 1e24")
        self.distinct_steps = list(dict.fromkeys([*self.steps, *workload.before]))
        self.host_paced = any(isinstance(step, HostStep) for step in self.distinct_steps)
        for step in self.distinct_steps:
            self._add(step)
        for check in self.checks:
            if not isinstance(check, Expect | Check):
                raise WorkloadError(f"a check is an Expect or a Check, not {type(check).__name__}")
            for target in [check.target] if isinstance(check, Expect) else check.targets:
                self.resource(target)

    def resource(self, target: Target) -> Resource:
        """The resource that a check or a caller means."""
        found = target if isinstance(target, Resource) else self._wrapped.get(id(target))
        if found is None or found not in self.usage:
            raise WorkloadError("a check refers to a buffer that no step uses")
        return found

    def has(self, *roles: str) -> bool:
        return any(resource.role in roles for resource in self.usage)

    @property
    def footprint(self) -> int:
        """Bytes on the device. Parameter blocks are too small to count."""
        staged = [s.source for s in self.distinct_steps if isinstance(s, Download)]
        staged += [s.target for s in self.distinct_steps if isinstance(s, Upload)]
        return sum(r.nbytes for r in [*self.usage, *staged] if r.nbytes > 1024)

    @property
    def needs_host_memory(self) -> bool:
        """Whether a larger version of it may be costly to build."""
        arrays: list[object] = [r.data for r in self.usage if r not in self._packed.values()]
        arrays += [check.expected for check in self.checks if isinstance(check, Expect)]
        return self.host_paced or any(isinstance(array, np.ndarray) for array in arrays)

    @property
    def submits(self) -> int:
        """The least number of submits that one iteration is spread over."""
        ends = [step for step in self.distinct_steps if isinstance(step, Submit | Wait | Download)]
        return max([1, *map(self.steps.count, ends[:8])])

    def _add(self, step: Step) -> None:
        match step:
            case Dispatch():
                self.calls[step] = self._link(step)
            case Compile(dispatch):
                self.calls[dispatch] = self._link(dispatch)
            case Copy(source, target):
                self._use(source, Usage(0))
                self.written.add(self._use(target, Usage(0)))
            case Clear(buffer) | Upload(buffer):
                self.written.add(self._use(buffer, Usage(0)))
            case Download(buffer):
                self._use(buffer, Usage(0))
            case Submit() | Wait():
                pass
            case _:
                raise WorkloadError(f"{type(step).__name__} is not a step")

    def _use(self, value: Any, usage: Usage, written: bool = False) -> Resource:
        if isinstance(value, np.ndarray | Generated | bytes):
            kind = State if written else Input
            value = self._wrapped.setdefault(id(value), kind(value))
            if written:
                value.role = "state"
        if not isinstance(value, Resource):
            raise WorkloadError(f"{type(value).__name__} is not a buffer, texture or array")
        # Storage is always among the usages, as a shader fills and poisons every buffer.
        base = Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST
        self.usage[value] = self.usage.get(value, base) | usage
        return value

    def _link(self, dispatch: Dispatch) -> Call:
        module = parse(dispatch.wgsl)
        entry = module.entry_point(dispatch.entry, dispatch.constants)
        given = by_address(dispatch.bindings, module)
        used = {variable.address: variable for variable in entry.variables if variable.address}
        if lacking := [variable.name for at, variable in used.items() if at not in given]:
            raise WorkloadError(f"the bindings lack {', '.join(lacking)}")
        bound = {at: self._bind(given[at], variable, module) for at, variable in used.items()}
        for at, variable in used.items():
            if isinstance(resource := bound[at], Resource):
                self.names.setdefault(resource, variable.name)
                if variable.writable:
                    self.written.add(resource)
            twins = [v for other, v in used.items() if bound[other] is resource and not v.writable]
            if variable.writable and twins:
                raise WorkloadError(
                    f"{variable.name} and {twins[0].name} are one buffer, and WebGPU forbids "
                    "binding it both for writing and as read-only"
                )
        filtered = any(isinstance(b, Sampler) and b.filter == "linear" for b in bound.values())
        groups = tuple(
            tuple(slot_for(v, bound[at], filtered) for at, v in used.items() if at[0] == group)
            for group in range(1 + max((group for group, _ in used), default=-1))
        )
        indirect = dispatch.indirect
        zeroed = dispatch.zero_workgroup_memory and bool(entry.variables_in("workgroup"))
        return Call(
            Kernel(dispatch.wgsl, entry.name, entry.constants, groups, zeroed),
            entry,
            module.features,
            bound,
            _grid(dispatch),
            None if indirect is None else self._use(indirect, Usage.INDIRECT),
        )

    def _bind(self, value: Any, variable: Variable, module: Module) -> Resource | Sampler:
        layout = variable.type
        if not isinstance(layout, Layout):
            wanted = Sampler if isinstance(layout, SamplerType) else Texture
            if not isinstance(value, wanted):
                raise WorkloadError(f"{variable.name} needs a {wanted.__name__}")
            return value if isinstance(value, Sampler) else self._use(value, Usage(0))
        if isinstance(value, Texture | Sampler):
            raise WorkloadError(f"{variable.name} needs a Buffer")
        if not isinstance(value, Resource | np.ndarray | Generated | bytes):
            data = pack(layout, value, variable.name, module.members_named)
            if variable.writable:
                state = State(np.frombuffer(data, layout.dtype) if layout.dtype else data)
                # Equal numbers may be one object, but are never one buffer.
                key = id(value) if isinstance(value, list | tuple | dict) else id(state)
                value = self._wrapped.setdefault(key, state)
            else:
                pad = 16 if variable.space == "uniform" else 1
                value = self._packed.setdefault((data, pad), Input(data, pad=pad))
        usage = Usage.UNIFORM if variable.space == "uniform" else Usage.STORAGE
        buffer = self._use(value, usage, variable.writable)
        assert isinstance(buffer, Buffer)
        if not accepts(layout, buffer):
            raise refusal(variable.name, layout, buffer)
        if padding_for(variable.name, layout, buffer):
            raise WorkloadError(f"{variable.name} is {layout.name}: add its padding")
        return buffer


def _grid(dispatch: Dispatch) -> tuple[int, int, int]:
    if (dispatch.grid is None) == (dispatch.indirect is None):
        raise WorkloadError("a dispatch takes either a grid or an indirect buffer")
    sides = np.atleast_1d(1 if dispatch.grid is None else dispatch.grid)
    if len(sides) > 3 or any(side < 1 or side % 1 for side in sides):
        raise WorkloadError(f"the grid {dispatch.grid} is not one to three whole numbers above 0")
    x, y, z = [*map(int, sides), 1, 1][:3]
    return x, y, z
