"""Whether a device can take a program. A refusal names the feature or the limit."""

import math
from collections.abc import Iterator, Mapping

from ..backends.protocol import Usage
from ..capabilities import Capabilities, require_features
from ..errors import Skip
from ..quantities import format_bytes, round_up
from ..wgsl.types import Layout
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
        require_features(call.features, device.features)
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
    entry = call.entry
    yield "maxComputeInvocationsPerWorkgroup", math.prod(entry.workgroup_size)
    for axis, side in zip("XYZ", entry.workgroup_size, strict=True):
        yield f"maxComputeWorkgroupSize{axis}", side
    yield "maxComputeWorkgroupsPerDimension", max(call.grid)
    yield "maxBindGroups", len(call.kernel.groups)
    kinds = [slot.kind for slots in call.kernel.groups for slot in slots]
    yield "maxStorageBuffersPerShaderStage", len(entry.variables_in("storage"))
    yield "maxStorageTexturesPerShaderStage", kinds.count("storageTexture")
    # wgpu does not refuse too much workgroup memory, so it is counted here.
    shared = [v.type for v in entry.variables_in("workgroup") if isinstance(v.type, Layout)]
    yield "maxComputeWorkgroupStorageSize", sum(round_up(layout.size, 16) for layout in shared)
