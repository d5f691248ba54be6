"""Records commands on a `GPUCommandEncoder`. Imports only under Pyodide."""

from typing import Any

from pyodide.ffi import to_js

from ..protocol import Handle, Region


def _texel_copy(region: Region, buffer: Handle, offset: int, pitch: int) -> tuple[Any, Any, Any]:
    """The two ends and the size of a copy."""
    in_texture = {"texture": region.texture, "mipLevel": region.mip, "origin": region.origin}
    layout = {"offset": offset, "bytesPerRow": pitch, "rowsPerImage": region.size[1]}
    return to_js(in_texture), to_js({"buffer": buffer, **layout}), to_js(region.size)


class BrowserEncoder:
    """A look-up on a JavaScript object costs more than a call, so a pass's methods are kept."""

    def __init__(self, encoder: Any, queries: Any) -> None:
        self._encoder, self._queries = encoder, queries

    def begin_pass(self, begin_slot: int | None, end_slot: int | None) -> None:
        slots = {"beginningOfPassWriteIndex": begin_slot, "endOfPassWriteIndex": end_slot}
        if writes := {name: slot for name, slot in slots.items() if slot is not None}:
            timed = to_js({"timestampWrites": {"querySet": self._queries, **writes}})
            self._pass = self._encoder.beginComputePass(timed)
        else:
            self._pass = self._encoder.beginComputePass()
        self._set_pipeline = self._pass.setPipeline
        self._set_group = self._pass.setBindGroup
        self._dispatch = self._pass.dispatchWorkgroups

    def set_pipeline(self, pipeline: Handle) -> None:
        self._set_pipeline(pipeline[0])

    def set_group(self, index: int, group: Handle) -> None:
        self._set_group(index, group)

    def set_immediates(self, data: Handle) -> None:
        self._pass.setImmediates(0, data)

    def dispatch(self, x: int, y: int, z: int) -> None:
        self._dispatch(x, y, z)

    def dispatch_indirect(self, buffer: Handle, offset: int) -> None:
        self._pass.dispatchWorkgroupsIndirect(buffer, offset)

    def end_pass(self) -> None:
        self._pass.end()

    def copy(self, source: Handle, start: int, target: Handle, offset: int, size: int) -> None:
        self._encoder.copyBufferToBuffer(source, start, target, offset, size)

    def copy_from_texture(self, source: Region, buffer: Handle, offset: int, pitch: int) -> None:
        in_texture, in_buffer, size = _texel_copy(source, buffer, offset, pitch)
        self._encoder.copyTextureToBuffer(in_texture, in_buffer, size)

    def copy_to_texture(self, target: Region, buffer: Handle, offset: int, pitch: int) -> None:
        in_texture, in_buffer, size = _texel_copy(target, buffer, offset, pitch)
        self._encoder.copyBufferToTexture(in_buffer, in_texture, size)

    def clear(self, buffer: Handle, offset: int, size: int) -> None:
        self._encoder.clearBuffer(buffer, offset, size)

    def resolve_timestamps(self, count: int, target: Handle) -> None:
        self._encoder.resolveQuerySet(self._queries, 0, count, target, 0)

    def finish(self) -> Handle:
        return self._encoder.finish()
