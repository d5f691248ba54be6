"""Opens a device on Dawn for Node, which has a browser's API. Imports only under Pyodide there."""

import platform as host
import re
from typing import Any, NamedTuple

import js
from pyodide.ffi import JsException, to_js

from uwgpu_api_types import Platform

from ...errors import NoAdapter, UsageError
from ...options import Options
from ..choosing import choose_adapter
from . import platform as browser_platform
from .adapters import features_of, limits_of, open_device
from .backend import BrowserBackend

_ENABLED = ("allow_unsafe_apis", "vulkan_enable_f16_on_nvidia")
"""Dawn's toggles for experimental features, such as subgroup matrices, and for f16 on NVIDIA."""
_LISTED = re.compile(r"backend: '(\w+)', name: '(.*)'")
_NO_ADAPTER = (
    "Dawn found no adapter: install your GPU's driver. It refuses old software drivers, such as "
    "Debian 12's lavapipe; for Chromium's, set VK_ADD_DRIVER_FILES to its vk_swiftshader_icd.json"
)


class _Listed(NamedTuple):
    """An adapter as Dawn names it."""

    backend: str
    name: str


async def open_dawn(options: Options) -> BrowserBackend:
    listed = await _list_adapters()
    labels = [f"{a.name} ({browser_platform.backend_name(a.backend)})" for a in listed]
    index = choose_adapter(labels, options.adapter)
    chosen = listed[index]
    # Dawn can only be asked for the first adapter whose name contains some text.
    if any(chosen.name in a.name and a.backend == chosen.backend for a in listed[:index]):
        raise UsageError(f"Dawn cannot tell {labels[index]} from an adapter that comes before it")
    enabled = [*_ENABLED, "disable_robustness"] if options.unchecked else _ENABLED
    gpu = _create(
        f"backend={chosen.backend}",
        f"adapter={chosen.name}",
        f"enable-dawn-features={','.join(enabled)}",
        "disable-dawn-features=timestamp_quantization",
    )
    adapter = await gpu.requestAdapter()
    if not adapter:
        raise NoAdapter(_NO_ADAPTER)
    js.dawn.gpu = gpu  # Dawn lives only as long as this object does.

    def describe(source: Any) -> Platform:
        info = browser_platform.AdapterInfo(
            vendor=adapter.info.vendor,
            architecture=adapter.info.architecture,
            description=chosen.name,
            backend=chosen.backend,
            driver=adapter.info.description,
            fallback=adapter.info.isFallbackAdapter,
        )
        runtime = f"Dawn for Node {js.dawn.version}, Pyodide, Python {host.python_version()}"
        node = browser_platform.Node(js.process.platform, js.process.arch, runtime)
        return browser_platform.describe_node(
            node, info, features_of(gpu, source), limits_of(source)
        )

    backend = await open_device(adapter, describe, options)
    backend.other_adapters = labels[:index] + labels[index + 1 :]
    return backend


def _create(*flags: str) -> Any:
    return js.dawn.create(to_js(list(flags)))


async def _list_adapters() -> list[_Listed]:
    """The fastest first. Dawn lists them only in its error for a name that matches none."""
    complaint = ""
    try:
        gpu = _create("adapter=no adapter has this name")
        await gpu.requestAdapter(to_js({"powerPreference": "high-performance"}))
    except JsException as error:
        complaint = error.message
    listed = [_Listed(*found) for found in _LISTED.findall(complaint)]
    if not listed:
        raise NoAdapter(_NO_ADAPTER)
    return listed
