"""Whether a device can take a program. A refusal names the feature or the limit."""

import math
from collections.abc import Iterator, Mapping

from ..capabilities import IMMEDIATES, Capabilities, require_features
from ..errors import Skip
from ..quantities import format_bytes, round_up
from ..wgsl.types import Layout, TextureType
from ..workload.formats import features_for
from ..workload.resources import Buffer, BufferRange
from ..workload.steps import Dispatch
from ..workload.textures import TextureView
from ..workload.workload import Workload
from .binding import Binding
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
        require_features(_features(call, device), device.features)
    for limit, needed in _demands(program):
        _within(limit, needed, device)
    for call in program.calls.values():
        for binding in call.bindings.values():
            _check_alignment(binding, device)
    if program.footprint > device.memory:
        raise Skip(
            f"needs {format_bytes(program.footprint)} of memory; "
            f"the budget (--memory) is {format_bytes(device.memory)}",
            "memory",
        )


def _features(call: Call, device: Capabilities) -> Iterator[str]:
    yield from call.features
    if call.immediates:
        yield IMMEDIATES
    for binding in call.bindings.values():
        type, value = binding.variable.type, binding.value
        if isinstance(type, TextureType) and isinstance(value, TextureView):
            for alternatives in features_for(value.texture.format, type.access):
                if device.features.isdisjoint(alternatives):
                    yield alternatives[0]


def _check_alignment(binding: Binding, device: Capabilities) -> None:
    if isinstance(binding.value, BufferRange):
        limit = f"min{binding.variable.space.title()}BufferOffsetAlignment"
        if binding.value.offset % device.limits[limit]:
            raise Skip(
                f"{binding.variable.name} starts at byte {binding.value.offset:,}, which is no "
                f"multiple of the device's {limit} of {device.limits[limit]}",
                "limit",
            )


def _demands(program: Program) -> Iterator[tuple[str, int]]:
    for texture, use in program.textures.items():
        yield f"maxTextureDimension{use.dimension.upper()}", max(texture.size)
        yield "maxTextureArrayLayers", texture.layers
    for resource in program.usage:
        if isinstance(resource, Buffer):
            # Shaders fill and inspect it as a whole, even if the workload binds only ranges.
            yield "maxStorageBufferBindingSize", resource.nbytes
            yield "maxBufferSize", resource.nbytes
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
    yield "maxUniformBuffersPerShaderStage", len(entry.variables_in("uniform"))
    yield "maxSampledTexturesPerShaderStage", kinds.count("texture")
    yield "maxSamplersPerShaderStage", kinds.count("sampler")
    yield "maxStorageTexturesPerShaderStage", kinds.count("storageTexture")
    yield "maxImmediateSize", len(call.immediates)
    for (_, number), binding in call.bindings.items():
        yield "maxBindingsPerBindGroup", number + 1
        if binding.variable.space == "uniform" and isinstance(binding.value, BufferRange):
            yield "maxUniformBufferBindingSize", binding.value.size
    # wgpu does not refuse too much workgroup memory, so it is counted here.
    shared = [v.type for v in entry.variables_in("workgroup") if isinstance(v.type, Layout)]
    yield "maxComputeWorkgroupStorageSize", sum(round_up(layout.size, 16) for layout in shared)
