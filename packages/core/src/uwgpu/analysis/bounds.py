"""How far a result is from the limit: which of the device's roofs binds it, and how closely."""

import re
from collections.abc import Mapping

from uwgpu_api_types import Bound, Result

from ..catalog import registry
from ..catalog.declarations import Roof

MEMORY = "memory"
"""The name of the roof that limits bytes. Every other roof limits floating-point operations."""

_ENABLE = re.compile(r"^\s*enable\s+([\w\s,]+);", re.MULTILINE)
SURELY_ABOVE = 1.1
"""A share beyond this is no noise: the work is overstated, or the roof is low or does not apply."""


def roofs_over(result: Result, shaders: Mapping[str, str]) -> list[Roof]:
    """The declared roofs that a result may reach, given its work and what its WGSL enables."""
    if not (result.value and result.work):
        return []
    directives = [
        names for key in result.shaders for names in _ENABLE.findall(shaders.get(key, ""))
    ]
    enabled = {None, *re.findall(r"\w+", " ".join(directives))}
    return [
        roof
        for roof in registry.declared(Roof)
        if (result.work.bytes if roof.name == MEMORY else result.work.flop)
        and roof.enable in enabled
    ]


def bound_of(
    result: Result, shaders: Mapping[str, str], ceilings: Mapping[str, float]
) -> Bound | None:
    """The roof under which the work takes longest. None if a roof that may apply is unknown.

    Of several arithmetic roofs the highest counts, as nothing tells which types a kernel mixes.
    """
    names = [roof.name for roof in roofs_over(result, shaders)]
    if not (names and result.work and all(map(ceilings.get, names))):
        return None
    least_seconds = {}
    if result.work.bytes and MEMORY in names:
        least_seconds[MEMORY] = result.work.bytes / ceilings[MEMORY]
    if result.work.flop and (arithmetic := [name for name in names if name != MEMORY]):
        highest = max(arithmetic, key=ceilings.__getitem__)
        least_seconds[highest] = result.work.flop / ceilings[highest]
    roof = max(least_seconds, key=least_seconds.__getitem__)
    cold = roof == MEMORY and bool(result.cold_samples)
    seconds = min(result.cold_samples if cold else result.samples)
    return Bound(roof=roof, share=least_seconds[roof] / seconds, cold=cold)


def flop_rate(result: Result) -> float:
    """A result's height on a roofline, by the time that its bound was taken from."""
    assert result.work and result.work.flop
    cold = result.bound and result.bound.cold
    return result.work.flop / min(result.cold_samples if cold else result.samples)


def describe_bound(result: Result) -> str:
    """`memory-bound: 87% of the memory roof`; empty for a result without a bound."""
    bound = result.bound
    if bound is None:
        return ""
    share = f"{bound.share:.0%}" if bound.share >= 0.095 else f"{100 * bound.share:.2g}%"
    kind = MEMORY if bound.roof == MEMORY else "compute"
    text = f"{kind}-bound: {share} of the {bound.roof} roof{', when cold' * bound.cold}"
    if bound.share < SURELY_ABOVE:
        return text
    stated = "bytes" if bound.roof == MEMORY else "flop"
    cached = ", or a cache served them" if bound.roof == MEMORY and not bound.cold else ""
    return f"{text}; `{stated}` may be overstated{cached}"
