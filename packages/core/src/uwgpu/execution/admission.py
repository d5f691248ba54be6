"""Whether a device can take a program. A refusal names the feature or the limit."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ..backends.protocol import Usage
from ..capabilities import Capabilities
from ..errors import Skip, WorkloadError
from ..quantities import format_bytes, round_up
from ..wgsl.layout import layout_of
from ..workload.resources import Buffer, Texture
from ..workload.steps import Dispatch
from ..workload.workload import Workload
from .linking import Call, Program


def admit_sizes(workload: Workload, device: Capabilities) -> None:
    """Refuses oversized buffers before linking, where their sizes would overflow a parameter."""
    for step in workload.step_list[:64]:
        if isinstance(step, Dispatch):
            bound = step.bindings.values() if isinstance(step.bindings, Mapping) else step.bindings
            sizes = [value.nbytes for value in bound if isinstance(value, Buffer)]
            _within("maxStorageBufferBindingSize", max(sizes, default=0), device)


def _within(limit: str, needed: int, device: Capabilities) -> None:
    if needed > device.limits[limit]:
        raise Skip(
            f"needs {limit} of {needed:,}; the device allows {device.limits[limit]:,}", "limit"
        )


def admit(program: Program, device: Capabilities) -> None:
    """Raises `Skip` for a program that the device cannot run."""
    for call in program.calls.values():
        if missing := sorted(call.module.features - device.features):
            raise Skip(f"needs the feature {', '.join(missing)}", "feature")
    for limit, needed in _demands(program):
        _within(limit, needed, device)
    if program.footprint > device.memory:
        raise Skip(
            f"needs {format_bytes(program.footprint)} of memory; "
            f"the budget (--memory) is {format_bytes(device.memory)}",
            "memory",
        )


def _demands(program: Program) -> Iterator[tuple[str, int]]:
    for resource, usage in program.usage.items():
        if isinstance(resource, Texture):
            yield "maxTextureDimension2D", max(resource.width, resource.height)
            continue
        yield "maxStorageBufferBindingSize", resource.nbytes
        yield "maxBufferSize", resource.nbytes
        if Usage.UNIFORM in usage:
            yield "maxUniformBufferBindingSize", resource.nbytes
    for call in program.calls.values():
        yield from _call_demands(call)


def _call_demands(call: Call) -> Iterator[tuple[str, int]]:
    module, kernel = call.module, call.kernel
    shape = [module.evaluate(s, call.constants) or 1 for s in module.entries.get(kernel.entry, [])]
    yield "maxComputeInvocationsPerWorkgroup", math.prod(shape)
    for axis, side in zip("XYZ", shape, strict=False):
        yield f"maxComputeWorkgroupSize{axis}", side
    yield "maxComputeWorkgroupsPerDimension", max(call.grid)
    yield "maxBindGroups", len(kernel.groups)
    used = module.used_by(kernel.entry)
    yield "maxStorageBuffersPerShaderStage", sum(v.space == "storage" for v in used)
    yield "maxStorageTexturesPerShaderStage", sum("texture_storage" in v.type for v in used)
    # wgpu does not refuse too much workgroup memory, so it is counted here.
    shared = 0
    for variable in used:
        if variable.space == "workgroup":
            with suppress(WorkloadError):
                shared += round_up(layout_of(module, variable.type, call.constants).size, 16)
    yield "maxComputeWorkgroupStorageSize", shared
