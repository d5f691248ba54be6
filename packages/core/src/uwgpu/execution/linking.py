"""Matches a workload's bindings with what its WGSL declares. No device is involved."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backends.protocol import Kernel, Slot, Usage
from ..errors import WorkloadError
from ..wgsl.layout import layout_of, pack
from ..wgsl.reflection import Module, Variable, reflect, split_list
from ..workload.checks import Check, Expect, Target, as_values
from ..workload.generated import Generated, as_dtype
from ..workload.resources import Buffer, Input, Resource, Sampler, State, Texture
from ..workload.steps import (
    Bindings,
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

_ACCESS = {"read": "read-only", "write": "write-only", "read_write": "read-write"}
_SAMPLE_TYPES = {"f32": "float", "u32": "uint", "i32": "sint"}


@dataclass(frozen=True, eq=False)
class Call:
    """A dispatch, with the resource of each slot of its kernel."""

    kernel: Kernel
    module: Module
    constants: Mapping[str, float]
    bound: Mapping[tuple[int, int], Resource | Sampler]
    grid: tuple[int, int, int]
    indirect: Resource | None

    @property
    def unbound(self) -> list[str]:
        """Bindings that the shader seems to use and that the dispatch lacks."""
        used = self.module.used_by(self.kernel.entry)
        return [v.name for v in used if v.slot and v.slot not in self.bound]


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
        self._packed: dict[bytes, Buffer] = {}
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
        if isinstance(value, np.ndarray | Generated):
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
        module = reflect(dispatch.wgsl)
        entry = dispatch.entry or next(iter(module.entries), "main")
        ambiguous = len(module.entries) > 1 and not dispatch.entry
        if ambiguous or (module.entries and entry not in module.entries):
            raise WorkloadError(f"`entry` must name one of {', '.join(module.entries)}")
        given = by_slot(dispatch.bindings, module)
        used = {v.slot: v for v in module.used_by(entry) if v.slot in given and v.slot}
        bound = {slot: self._bind(given[slot], v, module, dispatch) for slot, v in used.items()}
        for slot, variable in used.items():
            if isinstance(resource := bound[slot], Resource):
                self.names.setdefault(resource, variable.name)
                if variable.writable or re.search(r"storage.*write", variable.type):
                    self.written.add(resource)
            twins = [v for at, v in used.items() if bound[at] is bound[slot] and not v.writable]
            if variable.writable and twins:
                raise WorkloadError(
                    f"{variable.name} and {twins[0].name} are one buffer, and WebGPU forbids "
                    "binding it both for writing and as read-only"
                )
        filtered = any(isinstance(b, Sampler) and b.filter == "linear" for b in bound.values())
        groups = tuple(
            tuple(_slot(v, bound[slot], filtered) for slot, v in used.items() if slot[0] == group)
            for group in range(1 + max((group for group, _ in used), default=-1))
        )
        constants = tuple(
            (module.overrides.get(name, name), float(value))
            for name, value in dispatch.constants.items()
        )
        indirect = dispatch.indirect
        return Call(
            Kernel(dispatch.wgsl, entry, constants, groups),
            module,
            dispatch.constants,
            bound,
            _grid(dispatch),
            None if indirect is None else self._use(indirect, Usage.INDIRECT),
        )

    def _bind(
        self, value: Any, variable: Variable, module: Module, dispatch: Dispatch
    ) -> Resource | Sampler:
        wanted = Buffer if variable.space else Sampler if variable.type == "sampler" else Texture
        if wanted is not Buffer or isinstance(value, Texture | Sampler):
            if not isinstance(value, wanted):
                raise WorkloadError(f"{variable.name} needs a {wanted.__name__}")
            return value if isinstance(value, Sampler) else self._use(value, Usage(0))
        if not isinstance(value, Resource | np.ndarray | Generated):
            layout = layout_of(module, variable.type, dispatch.constants)
            data = pack(layout, value, variable.name)
            if variable.writable:
                array = np.frombuffer(data, as_dtype(layout.innermost or "u8"))
                # Equal numbers may be one object, but are never one buffer.
                key = id(value) if isinstance(value, list | tuple | dict) else id(array)
                value = self._wrapped.setdefault(key, State(array))
            else:
                value = self._packed.setdefault(data, Input(np.frombuffer(data, np.uint8), pad=16))
        elif value.dtype.name.endswith("64") and not re.search(r"\b[fiu]64\b", dispatch.wgsl):
            narrow = value.dtype.name.replace("64", "32")
            raise WorkloadError(
                f"{variable.name} is given {value.dtype}, which the shader does not use; "
                f"convert it with .astype(numpy.{narrow})"
            )
        usage = Usage.UNIFORM if variable.space == "uniform" else Usage.STORAGE
        return self._use(value, usage, variable.writable)


def by_slot(bindings: Bindings, module: Module) -> dict[tuple[int, int], Any]:
    """Bindings in any of their forms, keyed by group and number."""
    declared = {name: v.slot for name, v in module.variables.items() if v.slot}
    slots = {}
    for key, value in bindings.items() if isinstance(bindings, Mapping) else enumerate(bindings):
        if isinstance(key, str) and key not in declared:
            if not module.entries:
                continue  # The shader is too broken to read; the compiler will say where.
            raise WorkloadError(f"the shader has no binding {key!r}, only {', '.join(declared)}")
        slot = declared[key] if isinstance(key, str) else (0, key) if isinstance(key, int) else key
        if slot in slots:
            raise WorkloadError(f"the binding {key!r} is given twice")
        slots[slot] = value
    return slots


def _slot(variable: Variable, bound: Resource | Sampler, filtered: bool) -> Slot:
    assert variable.slot
    binding = variable.slot[1]
    if isinstance(bound, Sampler):
        kind = "filtering" if bound.filter == "linear" else "non-filtering"
        return Slot(binding, "sampler", (("type", kind),))
    if not isinstance(bound, Texture):
        readable = "uniform" if variable.space == "uniform" else "read-only-storage"
        return Slot(binding, "buffer", (("type", "storage" if variable.writable else readable),))
    head, _, rest = variable.type.partition("<")
    last = ["", *split_list(rest.removesuffix(">"))][-1]
    if "storage" in head:
        details = (("access", _ACCESS.get(last, "write-only")), ("format", bound.format))
        return Slot(binding, "storageTexture", details)
    sample_type = _SAMPLE_TYPES.get(last, "float")
    if bound.format.endswith("32float") and not filtered:
        sample_type = "unfilterable-float"
    return Slot(binding, "texture", (("sampleType", sample_type),))


def _grid(dispatch: Dispatch) -> tuple[int, int, int]:
    if (dispatch.grid is None) == (dispatch.indirect is None):
        raise WorkloadError("a dispatch takes either a grid or an indirect buffer")
    sides = np.atleast_1d(1 if dispatch.grid is None else dispatch.grid)
    if len(sides) > 3 or any(side < 1 or side % 1 for side in sides):
        raise WorkloadError(f"the grid {dispatch.grid} is not one to three whole numbers above 0")
    x, y, z = [*map(int, sides), 1, 1][:3]
    return x, y, z
