"""wgpu-native's C API, for the calls that wgpu-py makes too slowly or not at all.

Recording is part of what the dispatch benchmarks time, and wgpu-py's wrappers would triple it.
"""

import copy
import itertools
import re
from collections.abc import Callable
from typing import Any

import wgpu
from wgpu.backends.wgpu_native import _api
from wgpu.backends.wgpu_native._ffi import ffi, lib

from ...errors import DeviceError, DeviceLost, OutOfMemory
from ...workload.generated import Array
from ..protocol import Handle, Region
from .queue import Queue


def _parse_briefly(source: str) -> Any:
    """cffi parses every typedef again for each new type: 20 ms a time, and 0.9 s of a start."""
    parser = copy.copy(ffi._parser)
    named = (f"typedef {word}" for word in re.findall(r"\w+", source))
    parser._declarations = {name: None for name in named if name in parser._declarations}
    return type(parser)._parse(parser, source)


ffi._parser._parse = _parse_briefly


def _translate(error: Exception) -> DeviceError:
    text = str(error).replace("Validation Error\n\nCaused by:\n", "")
    text = re.sub(r"\n\s*\n", "\n", re.sub(r"^\s*In wgpu\w+.*\n", "", text)).strip()
    if isinstance(error, wgpu.GPUOutOfMemoryError) or "not enough memory" in text.lower():
        return OutOfMemory(text)
    lost = re.search(r"device (is|was) lost", text, re.IGNORECASE)
    return (DeviceLost if lost else DeviceError)(text)


def call(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Calls wgpu-py, and raises the harness's own error for a refusal."""
    try:
        return function(*arguments, **keywords)
    except (wgpu.GPUError, RuntimeError) as error:
        raise _translate(error) from None


def timestamp_period(device: Any) -> float:
    return float(lib.wgpuQueueGetTimestampPeriod(device.queue._internal))


def unchecked_module(device: Any, wgsl: str) -> Any:
    """A shader module without bounds checks or loop bounding."""
    source = _api.new_struct_p("WGPUShaderSourceWGSL *", code=_api.to_c_string_view(wgsl))
    source.chain.sType = lib.WGPUSType_ShaderSourceWGSL
    descriptor = ffi.new("WGPUShaderModuleDescriptor *")
    descriptor.nextInChain = ffi.cast("WGPUChainedStruct *", source)
    raw = _api.libf.wgpuDeviceCreateShaderModuleTrusted(device._internal, descriptor, 0)
    return _api.GPUShaderModule("", raw, device)


def submit(device: Any, commands: Handle) -> None:
    call(_api.libf.wgpuQueueSubmit, device.queue._internal, 1, [commands])


def poll(device: Any, block: bool) -> None:
    """Runs the callbacks of finished work. wgpu's answer, that the queue is empty, is unsound."""
    call(_api.libf.wgpuDevicePoll, device._internal, block, ffi.NULL)


_unfinished: set[int] = set()
"""The tickets of `watch_queue` whose work is still running."""
_tickets = itertools.count(1)


def _note_done(_status: int, _message: Any, ticket: Any, _unused: Any) -> None:
    _unfinished.discard(int(ffi.cast("uintptr_t", ticket)))


_on_work_done = ffi.callback(
    "void(WGPUQueueWorkDoneStatus, WGPUStringView, void *, void *)", _note_done
)


def watch_queue(device: Any) -> Callable[[], bool]:
    """A function that tells, without blocking, whether the work submitted so far has finished."""
    ticket = next(_tickets)
    _unfinished.add(ticket)
    mode, data = lib.WGPUCallbackMode_AllowProcessEvents, ffi.cast("void *", ticket)
    callback = {"mode": mode, "callback": _on_work_done, "userdata1": data}
    lib.wgpuQueueOnSubmittedWorkDone(device.queue._internal, callback)

    def has_finished() -> bool:
        poll(device, block=False)
        return ticket not in _unfinished

    return has_finished


def _store_status(status: int, _message: Any, done: Any, _unused: Any) -> None:
    ffi.cast("WGPUMapAsyncStatus *", done)[0] = status


_on_mapped = ffi.callback("void(WGPUMapAsyncStatus, WGPUStringView, void *, void *)", _store_status)


def _map(queue: Queue, buffer: Any, access: int, size: int) -> None:
    """wgpu-py's `map_sync` hands the wait to a thread, which costs more than the wait itself."""
    done = ffi.new("WGPUMapAsyncStatus *")
    mode = lib.WGPUCallbackMode_AllowProcessEvents
    callback = {"mode": mode, "callback": _on_mapped, "userdata1": done}
    call(_api.libf.wgpuBufferMapAsync, buffer._internal, access, 0, size, callback)
    while not done[0]:
        queue.wait()
    if done[0] != lib.WGPUMapAsyncStatus_Success:
        raise DeviceLost("the device was lost: a buffer could not be mapped")


def read(queue: Queue, buffer: Any, into: Array) -> None:
    raw, size = buffer._internal, into.nbytes
    _map(queue, buffer, lib.WGPUMapMode_Read, size)
    ffi.memmove(into, lib.wgpuBufferGetConstMappedRange(raw, 0, size), size)
    call(_api.libf.wgpuBufferUnmap, raw)


def write_mapped(queue: Queue, buffer: Any, data: Array) -> None:
    _map(queue, buffer, lib.WGPUMapMode_Write, data.nbytes)
    fill_and_unmap(buffer, data)


def fill_and_unmap(buffer: Any, data: Array) -> None:
    raw, size = buffer._internal, data.nbytes
    ffi.memmove(lib.wgpuBufferGetMappedRange(raw, 0, size), data, size)
    call(_api.libf.wgpuBufferUnmap, raw)


def _texel_copy(region: Region, buffer: Any, offset: int, pitch: int) -> tuple[Any, Any, Any]:
    """The two ends and the size of a copy. cffi takes a list of one struct for a pointer to it."""
    in_texture = {
        "texture": region.texture._internal,
        "mipLevel": region.mip,
        "origin": region.origin,
        "aspect": lib.WGPUTextureAspect_All,
    }
    layout = {"offset": offset, "bytesPerRow": pitch, "rowsPerImage": region.size[1]}
    return [in_texture], [{"buffer": buffer._internal, "layout": layout}], [region.size]


class Encoder:
    """wgpu reports a command's error only when the command buffer is finished."""

    def __init__(self, device: Any, queries: Any) -> None:
        raw = lib.wgpuDeviceCreateCommandEncoder(device._internal, ffi.NULL)
        self._encoder, self._queries = ffi.gc(raw, lib.wgpuCommandEncoderRelease), queries
        self._passes = 0

    def begin_pass(self, begin_slot: int | None, end_slot: int | None) -> None:
        self._passes += 1
        descriptor = ffi.NULL
        if begin_slot is not None or end_slot is not None:
            unused = lib.WGPU_QUERY_SET_INDEX_UNDEFINED
            writes = ffi.new("WGPUPassTimestampWrites *", {"querySet": self._queries._internal})
            writes.beginningOfPassWriteIndex = unused if begin_slot is None else begin_slot
            writes.endOfPassWriteIndex = unused if end_slot is None else end_slot
            descriptor = ffi.new("WGPUComputePassDescriptor *", {"timestampWrites": writes})
        self._pass = lib.wgpuCommandEncoderBeginComputePass(self._encoder, descriptor)

    def set_pipeline(self, pipeline: Handle) -> None:
        lib.wgpuComputePassEncoderSetPipeline(self._pass, pipeline[0]._internal)

    def set_group(self, index: int, group: Handle) -> None:
        lib.wgpuComputePassEncoderSetBindGroup(self._pass, index, group._internal, 0, ffi.NULL)

    def set_immediates(self, data: Handle) -> None:
        lib.wgpuComputePassEncoderSetImmediates(self._pass, 0, data, len(data))

    def dispatch(self, x: int, y: int, z: int) -> None:
        lib.wgpuComputePassEncoderDispatchWorkgroups(self._pass, x, y, z)

    def dispatch_indirect(self, buffer: Handle, offset: int) -> None:
        lib.wgpuComputePassEncoderDispatchWorkgroupsIndirect(self._pass, buffer._internal, offset)

    def end_pass(self) -> None:
        lib.wgpuComputePassEncoderEnd(self._pass)
        lib.wgpuComputePassEncoderRelease(self._pass)

    def copy(self, source: Handle, start: int, target: Handle, offset: int, size: int) -> None:
        lib.wgpuCommandEncoderCopyBufferToBuffer(
            self._encoder, source._internal, start, target._internal, offset, size
        )

    def copy_from_texture(self, source: Region, buffer: Handle, offset: int, pitch: int) -> None:
        in_texture, in_buffer, size = _texel_copy(source, buffer, offset, pitch)
        lib.wgpuCommandEncoderCopyTextureToBuffer(self._encoder, in_texture, in_buffer, size)

    def copy_to_texture(self, target: Region, buffer: Handle, offset: int, pitch: int) -> None:
        in_texture, in_buffer, size = _texel_copy(target, buffer, offset, pitch)
        lib.wgpuCommandEncoderCopyBufferToTexture(self._encoder, in_buffer, in_texture, size)

    def clear(self, buffer: Handle, offset: int, size: int) -> None:
        lib.wgpuCommandEncoderClearBuffer(self._encoder, buffer._internal, offset, size)

    def resolve_timestamps(self, count: int, target: Handle) -> None:
        queries = self._queries._internal
        lib.wgpuCommandEncoderResolveQuerySet(self._encoder, queries, 0, count, target._internal, 0)

    def finish(self) -> tuple[Handle, int]:
        """The command buffer, and the number of its passes."""
        commands = call(_api.libf.wgpuCommandEncoderFinish, self._encoder, ffi.NULL)
        return ffi.gc(commands, lib.wgpuCommandBufferRelease), self._passes
