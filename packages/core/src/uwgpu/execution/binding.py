"""Matches what a dispatch is given to the variables that its shader declares."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..backends.protocol import Slot
from ..errors import WorkloadError
from ..wgsl.module import Address, Module, Variable
from ..wgsl.types import Layout, SamplerType, TextureType
from ..workload.formats import FORMATS, filtering_feature
from ..workload.resources import BufferRange, Resource
from ..workload.steps import Bindings
from ..workload.textures import Sampler, Texture, TextureView

Key: TypeAlias = Address | str
"""A binding's address, or the name of an immediate variable, which has none."""

_SCALARS = {"float": "f32", "sint": "i32", "uint": "u32", "depth": "f32"}


@dataclass(frozen=True)
class Binding:
    """A variable with what it is bound to, and the bind group layout's entry for the two."""

    variable: Variable
    value: BufferRange | TextureView | Sampler
    slot: Slot

    @property
    def resources(self) -> Sequence[Resource]:
        if isinstance(self.value, TextureView):
            return [self.value.texture.levels[mip] for mip in self.value.mips]
        return [self.value.buffer] if isinstance(self.value, BufferRange) else []


def by_address(bindings: Bindings, module: Module) -> dict[Key, Any]:
    """Bindings in any of their forms, each under its group and number."""
    found: dict[Key, Any] = {}
    items: Iterable[tuple[Any, Any]]
    items = bindings.items() if isinstance(bindings, Mapping) else enumerate(bindings)
    for given, value in items:
        key: Key
        if not isinstance(given, str):
            key = given if isinstance(given, tuple) else (0, given)
        elif given in module.addresses:
            key = module.addresses[given]
        elif given in module.immediates:
            key = given
        else:
            names = ", ".join([*module.addresses, *module.immediates])
            raise WorkloadError(f"the shader has no binding {given!r}, only {names}")
        if key in found:
            raise WorkloadError(f"the binding {given!r} is given twice")
        found[key] = value
    return found


def bind_buffer(variable: Variable, bound: BufferRange) -> Binding:
    assert isinstance(variable.type, Layout)
    if bound.size < variable.type.size:
        raise WorkloadError(
            f"{variable.name} is {variable.type.name}, which needs at least "
            f"{variable.type.size:,} bytes, and is given {bound.size:,}"
        )
    readable = "uniform" if variable.space == "uniform" else "read-only-storage"
    kind = "storage" if variable.writable else readable
    return Binding(variable, bound, Slot(_number(variable), "buffer", (("type", kind),)))


def bind_sampler(variable: Variable, value: object) -> Binding:
    assert isinstance(variable.type, SamplerType)
    if not isinstance(value, Sampler):
        raise WorkloadError(f"{variable.name} needs a Sampler")
    if variable.type.comparison != bool(value.compare):
        needs = 'a `compare`, such as "less"' if variable.type.comparison else "no `compare`"
        raise WorkloadError(f"{variable.name} is a {variable.type.name}: its Sampler takes {needs}")
    kind = "filtering" if "linear" in (value.filter, value.mip_filter) else "non-filtering"
    details = (("type", "comparison" if value.compare else kind),)
    return Binding(variable, value, Slot(_number(variable), "sampler", details))


def bind_texture(variable: Variable, value: object) -> Binding:
    type = variable.type
    assert isinstance(type, TextureType)
    if isinstance(value, Texture):
        value = value.view(mips=1 if type.access else len(value.levels))
    if not isinstance(value, TextureView):
        raise WorkloadError(f"{variable.name} needs a Texture")
    if problem := _wrong_format(type, value.texture.format) or _wrong_shape(type, value):
        raise WorkloadError(f"{variable.name} is a {type.name}, {problem}")
    if layers := {"2d": 1, "cube": 6}.get(type.dimension):
        value = TextureView(value.texture, value.mips, value.layers[:layers])
    return Binding(variable, value, _texture_slot(_number(variable), type, value.texture.format))


def _wrong_format(type: TextureType, format: str) -> str | None:
    if type.access:
        return None if format == type.format else f"and is given a texture of {format}"
    has = FORMATS[format].sample_type
    if type.sample_type == has or (type.sample_type, has) == ("float", "depth"):
        return None
    if type.sample_type == "depth":
        return f"which needs a depth format such as depth32float, not {format}"
    return f"but a texture of {format} is read as {_SCALARS[has]}"


def _wrong_shape(type: TextureType, view: TextureView) -> str | None:
    texture = view.texture
    if type.access and len(view.mips) > 1:
        return "which takes one mip at a time"
    if type.dimension == "3d":
        return "which has a depth and no layers" if texture.layers > 1 else None
    if texture.depth > 1:
        return "and is given a texture with a depth"
    if type.dimension == "1d" and (texture.height, texture.layers, len(texture.levels)) != (
        1,
        1,
        1,
    ):
        return "which has a height of 1, and no layers or mips"
    is_cubes = texture.width == texture.height and not len(view.layers) % 6
    if type.dimension.startswith("cube") and not is_cubes:
        return "which needs square layers, 6 for each cube"
    return None


def _texture_slot(number: int, type: TextureType, format: str) -> Slot:
    dimension = "viewDimension", type.dimension
    if type.access:
        details = ("access", type.access), ("format", format), dimension
        return Slot(number, "storageTexture", details)
    if type.sample_type != FORMATS[format].sample_type:  # Depths that are read as floats.
        return Slot(number, "texture", (("sampleType", "unfilterable-float"), dimension))
    feature = filtering_feature(format) if type.sample_type == "float" else ""
    return Slot(number, "texture", (("sampleType", type.sample_type), dimension), feature)


def _number(variable: Variable) -> int:
    assert variable.address
    return variable.address[1]


def check_aliasing(bindings: Iterable[Binding]) -> None:
    """Refuses what one dispatch both writes and binds as read-only."""
    for writer, reader in itertools.permutations(bindings, 2):
        if not writer.variable.writable or reader.variable.writable:
            continue
        if set(writer.resources).isdisjoint(reader.resources):
            continue
        names = f"{writer.variable.name} and {reader.variable.name}"
        if not (isinstance(writer.value, TextureView) and isinstance(reader.value, TextureView)):
            raise WorkloadError(
                f"{names} are one buffer, and WebGPU forbids binding it both for writing and as "
                "read-only"
            )
        if not set(writer.value.layers).isdisjoint(reader.value.layers):
            raise WorkloadError(
                f"{names} share a mip of one texture, which WebGPU forbids if one of them writes "
                "it: bind views of different mips, such as texture.view(mip=0)"
            )
