"""Matches a workload's bindings with what its WGSL declares. No device is involved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backends.protocol import Kernel, Usage
from ..errors import WorkloadError
from ..quantities import round_up
from ..wgsl.module import Address, EntryPoint, Module, Variable, parse
from ..wgsl.packing import pack
from ..wgsl.types import Layout, SamplerType, TextureType
from ..workload.checks import Check, Expect, Target, as_values
from ..workload.formats import is_depth_or_stencil
from ..workload.resources import Buffer, BufferRange, Part, Resource
from ..workload.steps import (
    Clear,
    Compile,
    Copy,
    Dispatch,
    Download,
    HostStep,
    Stage,
    Step,
    Submit,
    Upload,
    Wait,
)
from ..workload.textures import MipLevel, Sampler, Texture, TextureView
from ..workload.workload import Workload
from .binding import Binding, bind_buffer, bind_sampler, bind_texture, by_address, check_aliasing
from .buffers import Buffers
from .gpu import BASE_USAGE
from .textures import TextureUse

_GRID_BYTES = 12
"""An indirect dispatch reads three u32."""
_PARAMETER_BYTES = 1024
"""A resource up to this size is taken for a block of parameters."""


@dataclass(frozen=True, eq=False)
class Call:
    """A dispatch, with what each variable of its entry point is bound to."""

    kernel: Kernel
    entry: EntryPoint
    features: set[str]
    bindings: Mapping[Address, Binding]
    immediates: bytes
    grid: tuple[int, int, int]
    indirect: Resource | None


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
        self.written_by_device: set[Resource] = set()
        """Those of them that a shader or a copy may write, and not only `writeBuffer`."""
        self.calls: dict[Dispatch, Call] = {}
        self.textures: dict[Texture, TextureUse] = {}
        """Every texture. Each of its mip levels is among the resources."""
        self._buffers = Buffers()
        self._ranges: dict[Buffer, set[BufferRange]] = {}
        """The parts of each buffer that are bound, copied or cleared."""
        self.resolved = as_values(workload.resolved)
        if not self.steps or not 1e-9 <= workload.amount <= 1e24:
            raise WorkloadError("a workload needs a step, and an amount from 1e-9 to 1e24")
        self.distinct_steps = list(dict.fromkeys([*self.steps, *workload.before]))
        self.host_paced = any(isinstance(step, HostStep) for step in self.distinct_steps)
        # Any binding may give a buffer padding, so all are declared before one is linked.
        dispatches = [s.dispatch if isinstance(s, Compile) else s for s in self.distinct_steps]
        self._declared = {d: self._declare(d) for d in dispatches if isinstance(d, Dispatch)}
        self._buffers.check_types()
        for step in dict.fromkeys(self.steps):
            self._add(step)
        self.written_by_steps, self.written = self.written, set()
        """The resources that a timed step may write."""
        for step in workload.before:
            self._add(step)
        self.written_ahead = set(self.written)
        """The resources that `before` may write."""
        self.written |= self.written_by_steps
        self._check_mips_have_contents()
        for check in self.checks:
            if not isinstance(check, Expect | Check):
                raise WorkloadError(f"a check is an Expect or a Check, not {type(check).__name__}")
            for target in [check.target] if isinstance(check, Expect) else check.targets:
                level = self.resource(target)
                if isinstance(level, MipLevel) and is_depth_or_stencil(level.texture.format):
                    raise WorkloadError("no shader writes a depth texture: use `initial` to see it")

    def part(self, target: Target) -> Part:
        """The elements that a check or a caller means."""
        if isinstance(target, BufferRange | TextureView):
            part = target.part
            if self.resource(part.resource) is not part.resource:
                raise WorkloadError("a buffer that has ranges must be given with its padding")
            return part
        found = target if isinstance(target, MipLevel) else self._buffers.find(target)
        if found is None or found not in self.usage:
            raise WorkloadError("a check refers to a buffer or a texture that no step uses")
        return Part.whole(found)

    def resource(self, target: Target) -> Resource:
        return self.part(target).resource

    def bytes_of(self, value: Buffer | BufferRange) -> BufferRange:
        """What a Copy or a Clear means."""
        return value if isinstance(value, BufferRange) else self._buffers.get(value).range(0)

    def has(self, *roles: str) -> bool:
        return any(resource.role in roles for resource in self.usage)

    @property
    def footprint(self) -> int:
        """Bytes on the device. Parameter blocks are too small to count."""
        staged = [
            self.resource(s.source) for s in self.distinct_steps if isinstance(s, Download | Stage)
        ]
        staged += [self.resource(s.target) for s in self.distinct_steps if isinstance(s, Upload)]
        return sum(r.nbytes for r in [*self.usage, *staged] if r.nbytes > _PARAMETER_BYTES)

    @property
    def working_set(self) -> int:
        """The footprint, less the parts of buffers that lie outside every range in use."""
        unused = 0
        for buffer, ranges in self._ranges.items():
            end = 0
            for part in sorted(ranges, key=lambda part: part.offset):
                unused += max(part.offset - end, 0)
                end = max(end, part.offset + part.size)
            unused += buffer.nbytes - end
        return self.footprint - unused

    @property
    def needs_host_memory(self) -> bool:
        """Whether a larger version of it may be costly to build."""
        arrays: list[object] = [
            r.data for r in self.usage if not self._buffers.is_parameter_block(r)
        ]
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
                self._transferred(source)
                self._note_write(self._transferred(target))
                if (size := self.bytes_of(source).size) > self.bytes_of(target).size:
                    raise WorkloadError(f"the target of a Copy of {size:,} bytes is smaller")
            case Clear(BufferRange() as part):
                self._note_write(self._transferred(part))
            case Clear(buffer):
                self._note_range(self.bytes_of(buffer))
                self._note_write(self._use(self._buffers.get(buffer)))
            case Upload(buffer):
                self._note_write(self._transferred(buffer), by_device=step.by != "queue")
            case Download(buffer) | Stage(buffer):
                self._transferred(buffer)
            case Submit() | Wait():
                pass
            case _:
                raise WorkloadError(f"{type(step).__name__} is not a step")

    def _note_write(self, resource: Resource, by_device: bool = True) -> None:
        self.written.add(resource)
        if by_device:
            self.written_by_device.add(resource)

    def _note_range(self, part: BufferRange) -> None:
        if part.buffer.nbytes > _PARAMETER_BYTES:
            self._ranges.setdefault(part.buffer, set()).add(part)

    def _use(self, buffer: Buffer, usage: Usage = BASE_USAGE) -> Buffer:
        self.usage[buffer] = self.usage.get(buffer, BASE_USAGE) | usage
        return buffer

    def _transferred(self, value: Any) -> Buffer:
        """A buffer of a Copy, an Upload or a Download, which move bytes as they lie."""
        part = self.bytes_of(value)
        if isinstance(value, BufferRange):
            value = value.buffer
        if self._buffers.is_padded(value):
            raise WorkloadError(
                "a buffer that is copied, uploaded or downloaded must be given with its padding, "
                "such as the shape (N, 4) for array<vec3f>"
            )
        self._note_range(part)
        return self._use(self._buffers.get(value))

    def _declare(self, dispatch: Dispatch) -> dict[str, Any]:
        """The value of each variable that a dispatch needs one for, with data made into buffers."""
        module = parse(dispatch.wgsl)
        entry = module.entry_point(dispatch.entry, dispatch.constants)
        given = by_address(dispatch.bindings, module)
        needed = [variable for variable in entry.variables if variable.space != "workgroup"]
        if lacking := [v.name for v in needed if (v.address or v.name) not in given]:
            raise WorkloadError(f"the bindings lack {', '.join(lacking)}")
        values = {}
        for variable in needed:
            value = given[variable.address or variable.name]
            if variable.space in ("storage", "uniform"):
                if isinstance(value, Texture | TextureView | Sampler):
                    raise WorkloadError(f"{variable.name} needs a Buffer")
                value = self._buffers.declare(value, variable, module)
            values[variable.name] = value
        return values

    def _link(self, dispatch: Dispatch) -> Call:
        module, values = parse(dispatch.wgsl), self._declared[dispatch]
        entry = module.entry_point(dispatch.entry, dispatch.constants)
        bindings = {v.address: self._bind(v, values[v.name]) for v in entry.variables if v.address}
        check_aliasing(bindings.values())
        groups = tuple(
            tuple(binding.slot for (group, _), binding in bindings.items() if group == number)
            for number in range(1 + max((group for group, _ in bindings), default=-1))
        )
        immediates = b"".join(
            _immediate(variable, values[variable.name], module)
            for variable in entry.variables_in("immediate")
        )
        zeroed = dispatch.zero_workgroup_memory and bool(entry.variables_in("workgroup"))
        kernel = Kernel(dispatch.wgsl, entry.name, entry.constants, groups, zeroed, len(immediates))
        grid, indirect = _grid(dispatch), self._indirect(dispatch)
        return Call(kernel, entry, module.features, bindings, immediates, grid, indirect)

    def _bind(self, variable: Variable, value: Any) -> Binding:
        if isinstance(variable.type, SamplerType):
            return bind_sampler(variable, value)
        if isinstance(variable.type, TextureType):
            binding = bind_texture(variable, value)
            assert isinstance(binding.value, TextureView)
            self._use_texture(binding.value.texture, variable.name, variable.type)
        else:
            if not isinstance(value, BufferRange):
                value = self._buffers.get(value).range(0)
            elif self._buffers.is_padded(value.buffer):
                raise WorkloadError(f"{variable.name} is a range, so give its buffer with padding")
            binding = bind_buffer(variable, value)
            self._note_range(value)
            self._use(value.buffer, Usage.UNIFORM if variable.space == "uniform" else Usage.STORAGE)
        for resource in binding.resources:
            self.names.setdefault(resource, variable.name)
            if variable.writable:
                self._note_write(resource)
        return binding

    def _use_texture(self, texture: Texture, name: str, type: TextureType) -> None:
        dimension = type.dimension if type.dimension in ("1d", "3d") else "2d"
        use = self.textures.setdefault(texture, TextureUse(dimension))
        if use.dimension != dimension:
            raise WorkloadError(
                f"{name} is {dimension}, but its texture is {use.dimension} elsewhere"
            )
        use.stored |= bool(type.access)
        self.usage |= dict.fromkeys(texture.levels, Usage(0))

    def _check_mips_have_contents(self) -> None:
        """A shader that sampled a mip that nothing fills would be timed on poison."""
        for texture in self.textures:
            for level in texture.levels[1:]:
                if level.role == "output" and level in self.names and level not in self.written:
                    raise WorkloadError(
                        f"{self.names[level]} reads mip {level.mip}, which has no data and which "
                        "no step writes: give a list with the data of each mip, or bind a view"
                    )

    def _indirect(self, dispatch: Dispatch) -> Buffer | None:
        if dispatch.indirect is None:
            return None
        buffer, offset = self._transferred(dispatch.indirect), dispatch.indirect_offset
        is_words = buffer.dtype.names or buffer.dtype in ("<u4", "<i4", "u1")
        if buffer not in self.written and buffer.data is not None and not is_words:
            raise WorkloadError(f"an indirect grid is three u32, not {buffer.dtype}")
        if offset % 4 or not 0 <= offset <= buffer.nbytes - _GRID_BYTES:
            raise WorkloadError(
                f"`indirect_offset` must be a multiple of 4 that leaves {_GRID_BYTES} of the "
                f"buffer's {buffer.nbytes} bytes for the grid"
            )
        return self._use(buffer, Usage.INDIRECT)


def _immediate(variable: Variable, value: Any, module: Module) -> bytes:
    layout = variable.type
    assert isinstance(layout, Layout)
    data = (
        value
        if isinstance(value, bytes)
        else pack(layout, value, variable.name, module.members_named)
    )
    if len(data) != layout.size:
        raise WorkloadError(f"{variable.name} takes {layout.size} bytes, not {len(data)}")
    return data.ljust(round_up(layout.size, 4), b"\0")


def _grid(dispatch: Dispatch) -> tuple[int, int, int]:
    if (dispatch.grid is None) == (dispatch.indirect is None):
        raise WorkloadError("a dispatch takes either a grid or an indirect buffer")
    sides = np.atleast_1d(1 if dispatch.grid is None else dispatch.grid)
    if len(sides) > 3 or any(side < 1 or side % 1 for side in sides):
        raise WorkloadError(f"the grid {dispatch.grid} is not one to three whole numbers above 0")
    x, y, z = [*map(int, sides), 1, 1][:3]
    return x, y, z
