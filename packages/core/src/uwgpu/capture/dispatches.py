"""What the replay of one kernel and that of a sequence share: a dispatch, and its small values."""

from collections.abc import Mapping
from contextlib import suppress

from ..wgsl.module import Variable, parse
from ..wgsl.types import Layout, SamplerType
from . import messages, reflection
from .recording import Kernel, NotReplayable
from .replay import Code, Replay, ShaderFiles, call
from .textures import sampler_expression

_LARGEST_INLINE = 512
"""A uniform of up to this many bytes is written out as numbers."""


class ReflectedKernel:
    """A recorded kernel with what its shader declares."""

    def __init__(self, kernel: Kernel, files: ShaderFiles) -> None:
        self.code = kernel.code
        self.constants = reflection.constants_by_name(kernel.code, kernel.constants)
        self.entry = parse(kernel.code).entry_point(kernel.entry, self.constants)
        self.label = kernel.label or self.entry.name
        self.file = files.name_of(kernel.code, self.label)

    def resources(self, dispatch: messages.Dispatch) -> list[tuple[Variable, int]]:
        """Each buffer and texture that the entry point uses, with its place among the bindings."""
        places = {(b.group, b.binding): place for place, b in enumerate(dispatch.bindings)}
        found = []
        for variable in self.entry.variables:
            if variable.address is None:
                continue
            if variable.address not in places:
                raise NotReplayable(f"the page bound nothing to {variable.name}")
            if isinstance(variable.type, SamplerType):
                continue
            if dispatch.bindings[places[variable.address]].resource is None:
                raise NotReplayable(f"{variable.name} is an external texture")
            found.append((variable, places[variable.address]))
        return found

    def step(
        self,
        replay: Replay,
        dispatch: messages.Dispatch,
        bound: Mapping[str, object],
        **keywords: object,
    ) -> Code:
        """The text of a dispatch. `bound` has its buffers and textures."""
        values = dict(bound)
        samplers = {(b.group, b.binding): b.sampler for b in dispatch.bindings}
        for variable in self.entry.variables:
            if variable.address and (sampler := samplers[variable.address]):
                values[variable.name] = sampler_expression(sampler, dispatch.bindings)
            elif variable.space == "immediate" and isinstance(variable.type, Layout):
                data = dispatch.immediates.ljust(variable.type.size, b"\0")[: variable.type.size]
                numbers = as_numbers(variable, data)
                values[variable.name] = data if numbers is None else numbers
        replay.shaders.add(self.file)
        shader = call("data.shader", self.file)
        grid = [] if dispatch.grid is None else [dispatch.grid]
        keywords = {"entry": self.entry.name, "constants": self.constants or None, **keywords}
        return call("uwgpu.Dispatch", shader, values, *grid, **keywords)


def as_numbers(variable: Variable, data: bytes) -> object | None:
    """A small uniform or an immediate as dicts, lists and numbers, which can be read and edited."""
    layout = variable.type
    if (
        variable.space != "storage"
        and isinstance(layout, Layout)
        and layout.size <= _LARGEST_INLINE
    ):
        with suppress(ValueError):
            return reflection.unpack(layout, data)  # type: ignore[no-any-return]
    return None


def ranged(buffer: Code, offset: int, size: int, whole: int) -> Code:
    return buffer if size == whole else Code(f"{buffer}.range({offset}, {size})")
