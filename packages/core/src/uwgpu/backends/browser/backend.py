"""The backend on a `GPUDevice` of `navigator.gpu`. Imports only under Pyodide.

A validation scope stands open all the time. Each awaited call swaps it for a new one, and hears
the answer while it waits anyway, so that no other call costs a round trip.
"""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import js
from pyodide.ffi import JsException, create_once_callable, create_proxy, to_js

from uwgpu_api_types import Platform

from ...capabilities import MatrixUnits
from ...errors import DeviceError, DeviceLost, OutOfMemory
from ...workload.generated import Array
from .. import depth
from ..actions import Action, Player
from ..protocol import (
    TIMESTAMP_SLOTS,
    Descriptor,
    Handle,
    Kernel,
    Usage,
    bind_group_entries,
)
from .encoder import BrowserEncoder
from .replay import Tape

_MAP_READ = 0x1
_SMALL_BYTES = 2**20
_EAGER_SECONDS = 0.003
"""How long Firefox is asked without a pause, so that a short wait is not rounded up."""


@contextmanager
def _shared(data: Array) -> Iterator[Any]:
    """An array's bytes as a `Uint8Array` on the same memory."""
    proxy = create_proxy(data)
    view = proxy.getBuffer("u8")
    try:
        yield view.data
    except JsException as error:
        raise _translate(error) from None
    finally:
        view.release()
        proxy.destroy()


def _translate(error: Any) -> DeviceError:
    """A `GPUError`, or an exception that a call threw."""
    text = error.message.strip()
    out_of_memory = error.constructor.name in ("GPUOutOfMemoryError", "RangeError")
    if out_of_memory or "out of memory" in text.lower() or "failed to allocate" in text.lower():
        return OutOfMemory(text)
    return DeviceError(text)


def _with_line(message: Any, wgsl: str) -> str:
    """A `GPUCompilationMessage`, above the line that it speaks of."""
    text, number, lines = str(message.message).strip(), int(message.lineNum), wgsl.split("\n")
    if not 0 < number <= len(lines) or lines[number - 1].strip() in text:
        return text
    return f"WGSL line {number}: {text}\n{number} | {lines[number - 1].strip()}"


class BrowserBackend:
    """A device of Dawn, wgpu or WebKit, whichever the browser has."""

    other_adapters: Sequence[str] = ()
    timestamp_period = 1.0
    matrix_units: MatrixUnits | None = None

    def __init__(self, device: Any, platform: Platform) -> None:
        self._device, self._queue, self.platform = device, device.queue, platform
        self._push, self._pop = device.pushErrorScope, device.popErrorScope
        self._submit = self._queue.submit
        self._lost = asyncio.ensure_future(device.lost)
        self._polls = (platform.browser or "").startswith("Firefox") and platform.os != "iOS"
        self._uncaptured: list[Any] = []
        self._listener = create_proxy(lambda event: self._uncaptured.append(event.error))
        device.addEventListener("uncapturederror", self._listener)
        self._push("validation")
        self._queries = None
        if "timestamp-query" in platform.features:
            wanted = {"type": "timestamp", "count": TIMESTAMP_SLOTS}
            self._queries = device.createQuerySet(to_js(wanted))

    async def _settle(self, promise: Any) -> Any:
        """A promise's value. Raises for the first thing that went wrong since the last time."""
        scope = self._pop()
        self._push("validation")
        value = invalid = rejection = None
        try:
            value = await promise
        except JsException as error:
            rejection = error
        with suppress(JsException):  # Some browsers reject it when the device is lost.
            invalid = await scope
        if self._lost.done():
            loss = self._lost.result()
            raise DeviceLost(f"the device was lost: {loss.message.strip() or loss.reason}")
        errors, self._uncaptured = self._uncaptured, []
        if errors or invalid:
            raise _translate(errors[0] if errors else invalid)
        if rejection is None:
            return value
        refusal = _translate(rejection)
        if isinstance(refusal, OutOfMemory) or rejection.name == "GPUPipelineError":
            raise refusal
        raise DeviceLost(f"the device was lost: {refusal}")

    async def _complete(self, promise: Any, eager_seconds: float = _EAGER_SECONDS) -> None:
        """Waits for something that needs the GPU to finish.

        Firefox looks for finished work every 100 ms, and at each submit: empty ones hurry it.
        """
        if not self._polls:
            await self._settle(promise)
            return
        settled, awake = asyncio.ensure_future(self._settle(promise)), asyncio.Event()
        settled.add_done_callback(lambda _: awake.set())
        deadline = time.perf_counter() + eager_seconds
        try:
            while not settled.done():
                self._submit(js.Array.new())
                if time.perf_counter() < deadline:
                    self._push("validation")
                    with suppress(JsException):
                        await self._pop()  # One round trip to the GPU process sets the pace.
                else:
                    # `asyncio.sleep` would spin for so short a time, and an interval slows to 4 ms.
                    awake.clear()
                    js.setTimeout(create_once_callable(awake.set), 1)
                    await awake.wait()
            settled.result()
        finally:
            settled.cancel()

    async def _allocate(self, create: Callable[[Any], Handle], **descriptor: object) -> Handle:
        self._push("out-of-memory")
        try:
            handle = create(to_js(descriptor))
        finally:
            scope = self._pop()
        if failure := await self._settle(scope):
            raise OutOfMemory(failure.message.strip())
        return handle

    async def create_buffer(self, size: int, usage: Usage) -> Handle:
        if size <= _SMALL_BYTES:
            # Not worth a round trip. If even this fails, the next awaited call hears of it.
            return self._device.createBuffer(to_js({"size": size, "usage": int(usage)}))
        return await self._allocate(self._device.createBuffer, size=size, usage=int(usage))

    async def create_texture(self, descriptor: Descriptor) -> Handle:
        return await self._allocate(self._device.createTexture, **descriptor)

    def create_view(self, texture: Handle, descriptor: Descriptor) -> Handle:
        return texture.createView(to_js(descriptor))

    def create_sampler(self, descriptor: Descriptor) -> Handle:
        return self._device.createSampler(to_js(descriptor))

    def immediates(self, data: bytes) -> Handle:
        return to_js(data)

    def destroy(self, buffer_or_texture: Handle) -> None:
        buffer_or_texture.destroy()

    def write_buffer(self, buffer: Handle, data: Array) -> None:
        with _shared(data) as view:
            self._queue.writeBuffer(buffer, 0, view)

    def draw_depths(self, source: Handle, target: Handle, format: str) -> None:
        device = self._device
        module = device.createShaderModule(to_js({"code": depth.WGSL}))
        pipeline = device.createRenderPipeline(to_js(depth.pipeline_descriptor(module, format)))
        layout, entries = pipeline.getBindGroupLayout(0), [{"binding": 0, "resource": source}]
        encoder = device.createCommandEncoder()
        drawing = encoder.beginRenderPass(to_js(depth.pass_descriptor(target, format)))
        drawing.setPipeline(pipeline)
        drawing.setBindGroup(
            0, device.createBindGroup(to_js({"layout": layout, "entries": entries}))
        )
        drawing.draw(depth.CORNERS)
        drawing.end()
        self.submit(encoder.finish())

    async def compile(self, kernel: Kernel) -> Handle:
        module, layouts, promise = self._start_compiling(kernel)
        try:
            pipeline = await self._settle(promise)
        except (DeviceLost, OutOfMemory):
            raise
        except DeviceError as refusal:
            messages = (await module.getCompilationInfo()).messages
            errors = [_with_line(m, kernel.wgsl) for m in messages if m.type == "error"]
            raise DeviceError("\n".join(errors) or str(refusal)) from None
        return pipeline, layouts

    async def compile_together(self, kernels: Sequence[Kernel]) -> Mapping[Kernel, Handle]:
        """A browser spreads the pipelines that are under way over its own threads."""
        started = {}
        self._push("validation")  # Keeps the errors of these from being blamed on the next call.
        try:
            for kernel in kernels:
                with suppress(JsException):
                    started[kernel] = self._start_compiling(kernel)
        finally:
            scope = self._pop()
        promises = [promise for _, _, promise in started.values()]
        _, *pipelines = await asyncio.gather(scope, *promises, return_exceptions=True)
        return {
            kernel: (pipeline, layouts)
            for (kernel, (_, layouts, _)), pipeline in zip(started.items(), pipelines, strict=True)
            if not isinstance(pipeline, BaseException)
        }

    def _start_compiling(self, kernel: Kernel) -> tuple[Any, list[Any], Any]:
        """The shader module, the bind group layouts, and the promise of the pipeline."""
        device = self._device
        module = device.createShaderModule(to_js({"code": kernel.wgsl}))
        layouts = []
        for slots in kernel.groups:
            entries = [slot.descriptor(self.platform.features) for slot in slots]
            layouts.append(device.createBindGroupLayout(to_js({"entries": entries})))
        stage = {"module": module, "entryPoint": kernel.entry, "constants": dict(kernel.constants)}
        layout = device.createPipelineLayout(
            to_js({"bindGroupLayouts": layouts, "immediateSize": kernel.immediate_size})
        )
        descriptor = to_js({"layout": layout, "compute": stage})
        return module, layouts, device.createComputePipelineAsync(descriptor)

    def bind(
        self, pipeline: Handle, index: int, entries: Mapping[int, tuple[str, Handle]]
    ) -> Handle:
        bound = bind_group_entries(entries)
        return self._device.createBindGroup(to_js({"layout": pipeline[1][index], "entries": bound}))

    def encoder(self) -> BrowserEncoder:
        return BrowserEncoder(self._device.createCommandEncoder(), self._queries)

    def submit(self, commands: Handle) -> None:
        self._submit(to_js([commands]))

    async def wait(self) -> None:
        await self._complete(self._queue.onSubmittedWorkDone())

    async def read(self, buffer: Handle, into: Array) -> None:
        try:
            await self._complete(buffer.mapAsync(_MAP_READ, 0, into.nbytes))
            js.Uint8Array.new(buffer.getMappedRange(0, into.nbytes)).assign_to(into)
        except JsException as error:
            raise _translate(error) from None
        finally:
            buffer.unmap()

    def player(self, actions: Sequence[Action]) -> Player:
        tape = Tape(actions)

        async def play(repeats: int) -> None:
            with tape.playing(self._device, repeats) as promise:
                # A tape holds many waits, and each may be a short one.
                await self._complete(promise, eager_seconds=math.inf)

        return play

    def close(self) -> None:
        self._device.removeEventListener("uncapturederror", self._listener)
        self._listener.destroy()
        self._device.destroy()
