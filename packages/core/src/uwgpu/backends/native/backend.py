"""The backend on wgpu-py. Its quirks stop here, and its private names in `calls`.

No coroutine here ever suspends, so a caller without an event loop can drive them.
"""

import functools
import os
import platform as host
import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import wgpu

from uwgpu_api_types import AdapterType, Platform
from uwgpu_api_types.base import MAX_LABEL
from uwgpu_api_types.platforms import device_class_of

from ...capabilities import DEFAULT_LIMITS, FEATURES
from ...errors import NoAdapter, Skip
from ...options import Options
from ...workload.generated import Array
from .. import depth
from ..actions import Action, Player
from ..choosing import choose_adapter
from ..protocol import TIMESTAMP_SLOTS, Descriptor, Handle, Kernel, Usage, bind_group_entries
from . import calls, features
from .calls import call
from .playing import play
from .queue import MetalQueue, Queue
from .shaders import for_naga

_TYPES: dict[str, AdapterType] = {
    "DiscreteGPU": "discrete",
    "IntegratedGPU": "integrated",
    "CPU": "software",
}
_PREFERENCE = ("discrete", "integrated", "unknown", "software")
_VENDORS = {
    0x1002: "amd",
    0x106B: "apple",
    0x10DE: "nvidia",
    0x13B5: "arm",
    0x1414: "microsoft",
    0x1AE0: "google",
    0x5143: "qualcomm",
    0x8086: "intel",
    0x10005: "mesa",
}
_INSTALL = {
    "linux": "install your GPU's Vulkan driver, or Mesa's software one "
    "(Debian, Ubuntu: apt install mesa-vulkan-drivers libvulkan1; "
    "Fedora: dnf install mesa-vulkan-drivers vulkan-loader)",
    "darwin": "macOS needs a GPU with Metal, which some virtual machines lack",
}.get(sys.platform, "install your GPU's driver, with DirectX 12 or Vulkan")
_PATIENCE = 15.0
"""Seconds after which a wait on Metal is given up."""
_abandoned: list[Any] = []
"""Devices that hang. They are kept from the garbage collector, which would wait for them."""


@functools.cache
def _spelled(name: str, separator: str) -> str:
    """A camelCase name of the specification, as wgpu-py spells it."""
    return re.sub(r"(?<!\d)([A-Z])|(?<=[a-z])(?=\d)", rf"{separator}\1", name).lower()


def _in_snake_case(descriptor: Descriptor) -> dict[str, Any]:
    return {
        _spelled(key, "_"): _in_snake_case(value) if isinstance(value, dict) else value
        for key, value in descriptor.items()
    }


def _vendor(info: Mapping[str, Any]) -> str:
    """Metal has no vendor ids, but its names begin with the vendor, as `Apple M2` does."""
    first_word = info["device"].partition(" ")[0].partition("(")[0].lower()
    if not info["vendor_id"] and first_word in _VENDORS.values():
        return str(first_word)
    return _VENDORS.get(info["vendor_id"], info["vendor"].lower()[:MAX_LABEL])


def _describe(adapter: Any, source: Any) -> Platform:
    """An adapter, with the features and limits of `source`: itself, or a device on it."""
    info = adapter.info
    system = "macOS" if host.system() == "Darwin" else host.system()
    return Platform(
        host="native",
        device=info["device"][:MAX_LABEL],
        vendor=_vendor(info),
        architecture=info["architecture"][:MAX_LABEL],
        backend=info["backend_type"],
        adapter_type=_TYPES.get(info["adapter_type"], "unknown"),
        driver=f"{info['vendor']} {info['description']}".strip()[:MAX_LABEL],
        os=system,
        implementation="wgpu",
        compiler=features.compiler_of(info["backend_type"], adapter.features),
        device_class=device_class_of(system),
        runtime=f"wgpu-py {wgpu.__version__}, Python {host.python_version()}",
        features=features.standard_names(source.features),
        limits={name: source.limits[_spelled(name, "-")] for name in DEFAULT_LIMITS},
    )


def _label(adapter: Platform) -> str:
    return f"{adapter.device} ({adapter.backend})"


def _enumerate() -> list[tuple[Any, Platform]]:
    if sys.platform == "linux":
        # Mesa looks there for a Wayland socket, and complains aloud if the variable is unset.
        os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())
    found = [(a, _describe(a, a)) for a in wgpu.gpu.enumerate_adapters_sync()]
    if not found:
        raise NoAdapter(f"no GPU adapter was found: {_INSTALL}")
    return sorted(
        found,
        key=lambda a: (_PREFERENCE.index(a[1].adapter_type), a[1].backend == "OpenGL"),
    )


def adapters() -> list[Platform]:
    """Every adapter, the preferred one first: discrete, then integrated, then software."""
    return [described for _, described in _enumerate()]


def _open_device(adapter: Any, described: Platform, options: Options) -> Any:
    """A device with all the adapter's features, so that a shader may ask for any of them."""
    limits = {}
    if options.limits == "webgpu":
        for name, default in DEFAULT_LIMITS.items():
            stricter = max if name.startswith("min") else min
            limits[_spelled(name, "-")] = stricter(default, described.limits[name])
    everything = features.requestable(adapter.features)
    common = [name for name in everything if name in (*FEATURES, "subgroup")]
    # A driver may list a feature that it then refuses, which should not cost the whole device.
    with suppress(RuntimeError):
        return adapter.request_device_sync(required_features=everything, required_limits=limits)
    try:
        return adapter.request_device_sync(required_features=common, required_limits=limits)
    except RuntimeError as error:
        raise NoAdapter(f"{_label(described)} did not open: {error}") from None


class NativeBackend:
    """A device of wgpu-native: Vulkan, Metal, DirectX 12 or OpenGL."""

    def __init__(self, options: Options) -> None:
        found = _enumerate()
        labels = [_label(described) for _, described in found]
        adapter, described = found.pop(choose_adapter(labels, options.adapter))
        self._device = _open_device(adapter, described, options)
        self._queue, self._unchecked = self._device.queue, options.unchecked
        self.platform = _describe(adapter, self._device)
        self.other_adapters: Sequence[str] = [_label(other) for _, other in found]
        self.timestamp_period = calls.timestamp_period(self._device)
        submit = partial(calls.submit, self._device)
        self._work = Queue(submit, partial(calls.poll, self._device, block=True))
        if self.platform.backend == "Metal":
            patience = _PATIENCE + 10 * (options.watchdog or 0)
            self._work = MetalQueue(submit, partial(calls.watch_queue, self._device), patience)
        self._queries = None
        if "timestamp-query" in self.platform.features:
            self._queries = self._device.create_query_set(type="timestamp", count=TIMESTAMP_SLOTS)

    async def create_buffer(self, size: int, usage: Usage) -> Handle:
        return call(self._device.create_buffer, size=size, usage=int(usage))

    async def create_texture(self, descriptor: Descriptor) -> Handle:
        is_plain = descriptor["size"][2] == descriptor["mipLevelCount"] == 1
        self._require_on_opengl(is_plain and descriptor["dimension"] == "2d")
        return call(self._device.create_texture, **_in_snake_case(descriptor))

    def create_view(self, texture: Handle, descriptor: Descriptor) -> Handle:
        self._require_on_opengl(descriptor["dimension"] == "2d")
        return call(texture.create_view, **_in_snake_case(descriptor))

    def _require_on_opengl(self, is_plain_2d: bool) -> None:
        """There wgpu binds other textures wrongly with no error, and the kernel would be blamed."""
        if self.platform.backend == "OpenGL" and not is_plain_2d:
            raise Skip(
                "wgpu's OpenGL backend runs only 2-D textures of one layer and mip", "feature"
            )

    def create_sampler(self, descriptor: Descriptor) -> Handle:
        return call(self._device.create_sampler, **_in_snake_case(descriptor))

    def immediates(self, data: bytes) -> Handle:
        return data

    def destroy(self, buffer_or_texture: Handle) -> None:
        buffer_or_texture.destroy()

    def write_buffer(self, buffer: Handle, data: Array) -> None:
        call(self._queue.write_buffer, buffer, 0, data)

    def draw_depths(self, source: Handle, target: Handle, format: str) -> None:
        call(self._draw_depths, source, target, format)

    def _draw_depths(self, source: Handle, target: Handle, format: str) -> None:
        device = self._device
        descriptor = depth.pipeline_descriptor(device.create_shader_module(code=depth.WGSL), format)
        pipeline = device.create_render_pipeline(**_in_snake_case(descriptor))
        entries = [{"binding": 0, "resource": source}]
        group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
        encoder = device.create_command_encoder()
        drawing = encoder.begin_render_pass(**_in_snake_case(depth.pass_descriptor(target, format)))
        drawing.set_pipeline(pipeline)
        drawing.set_bind_group(0, group)
        drawing.draw(depth.CORNERS)
        drawing.end()
        self._queue.submit([encoder.finish()])

    async def compile(self, kernel: Kernel) -> Handle:
        return call(self._compile, kernel)

    async def compile_together(self, kernels: Sequence[Kernel]) -> Mapping[Kernel, Handle]:
        # OpenGL has one context, and wgpu aborts when a thread waits a second for it.
        with ThreadPoolExecutor(1 if self.platform.backend == "OpenGL" else None) as pool:
            jobs = {kernel: pool.submit(self._compile, kernel) for kernel in kernels}
        return {kernel: job.result() for kernel, job in jobs.items() if not job.exception()}

    def _compile(self, kernel: Kernel) -> Handle:
        device = self._device
        wgsl = for_naga(kernel)
        if self._unchecked:
            module = calls.unchecked_module(device, wgsl)
        else:
            module = device.create_shader_module(code=wgsl)
        layouts = [
            device.create_bind_group_layout(
                entries=[_in_snake_case(slot.descriptor(self.platform.features)) for slot in slots]
            )
            for slots in kernel.groups
        ]
        pipeline = device.create_compute_pipeline(
            layout=device.create_pipeline_layout(
                bind_group_layouts=layouts, immediate_size=kernel.immediate_size
            ),
            compute={
                "module": module,
                "entry_point": kernel.entry,
                "constants": dict(kernel.constants),
            },
        )
        return pipeline, layouts

    def bind(
        self, pipeline: Handle, index: int, entries: Mapping[int, tuple[str, Handle]]
    ) -> Handle:
        create = self._device.create_bind_group
        return call(create, layout=pipeline[1][index], entries=bind_group_entries(entries))

    def encoder(self) -> calls.Encoder:
        return calls.Encoder(self._device, self._queries)

    def submit(self, commands: Handle) -> None:
        self._work.submit(*commands)

    async def wait(self) -> None:
        self._work.wait()

    async def read(self, buffer: Handle, into: Array) -> None:
        calls.read(self._work, buffer, into)

    def player(self, actions: Sequence[Action]) -> Player:
        return partial(play, self._device, self._work, actions)

    def close(self) -> None:
        if self._work.is_stuck:
            _abandoned.append(self._device)
        else:
            self._device.destroy()


async def open_native(options: Options) -> NativeBackend:
    return NativeBackend(options)
