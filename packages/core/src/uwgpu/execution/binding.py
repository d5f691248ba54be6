"""Matches what a dispatch is given to the variables that its shader declares."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from ..backends.protocol import Slot
from ..errors import WorkloadError
from ..wgsl.module import Address, Module, Variable
from ..wgsl.types import SamplerType, TextureType
from ..workload.resources import Resource, Sampler, Texture
from ..workload.steps import Bindings

Key: TypeAlias = Address | str
"""A binding's address, or the name of an immediate variable, which has none."""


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


def slot_for(variable: Variable, bound: Resource | Sampler, filtered: bool) -> Slot:
    assert variable.address
    binding, type = variable.address[1], variable.type
    if isinstance(type, SamplerType):
        assert isinstance(bound, Sampler)
        kind = "filtering" if bound.filter == "linear" else "non-filtering"
        return Slot(binding, "sampler", (("type", kind),))
    if not isinstance(type, TextureType):
        readable = "uniform" if variable.space == "uniform" else "read-only-storage"
        return Slot(binding, "buffer", (("type", "storage" if variable.writable else readable),))
    assert isinstance(bound, Texture)
    if type.access:
        return Slot(binding, "storageTexture", (("access", type.access), ("format", bound.format)))
    sample_type = type.sample_type
    if bound.format.endswith("32float") and not filtered:
        sample_type = "unfilterable-float"
    return Slot(binding, "texture", (("sampleType", sample_type),))
