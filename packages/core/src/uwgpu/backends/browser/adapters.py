"""Opens a device on `navigator.gpu`. Imports only under Pyodide."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import js
from pyodide.ffi import JsException, to_js

from uwgpu_api_types import Platform

from ...capabilities import DEFAULT_LIMITS, SUBGROUP_MATRIX, MatrixShape, MatrixUnits
from ...errors import NoAdapter, UsageError
from ...options import Options
from ..choosing import matches
from . import platform as browser_platform
from .backend import BrowserBackend
from .platform import AdapterInfo, Navigator

_REQUESTS = {
    "high-performance": {"powerPreference": "high-performance"},
    "low-power": {"powerPreference": "low-power"},
    "fallback": {"forceFallbackAdapter": True},
}
"""A page cannot list adapters. It can only ask in these three ways."""
_RECOVERY_PAUSES = (0.2, 1, 3)
"""Seconds between attempts, while a browser restarts its GPU process."""


def _navigator() -> Navigator:
    hints = getattr(js.navigator, "userAgentData", None)
    return Navigator(
        js.navigator.userAgent,
        tuple(entry.brand for entry in hints.brands) if hints else (),
        js.navigator.platform,
        getattr(js.navigator, "maxTouchPoints", 0),
    )


def _describe(adapter: Any, source: Any) -> Platform:
    """An adapter, with the features and limits of `source`: itself, or a device on it."""
    texts = ("vendor", "architecture", "description", "type", "backend", "driver")
    info = AdapterInfo(
        **{name: getattr(adapter.info, name, "") or "" for name in texts},
        fallback=any(getattr(o, "isFallbackAdapter", False) for o in (adapter.info, adapter)),
    )
    features = features_of(js.navigator.gpu, source)
    return browser_platform.describe(_navigator(), info, features, limits_of(source))


def features_of(gpu: Any, source: Any) -> set[str]:
    """The features of an adapter or a device, with the language features of the compiler."""
    return {*source.features, *getattr(gpu, "wgslLanguageFeatures", ())}


def limits_of(source: Any) -> dict[str, int]:
    """A limit that this browser does not know, as for immediates, is 0."""
    return {name: int(getattr(source.limits, name, 0)) for name in DEFAULT_LIMITS}


async def _request(way: str) -> Any:
    try:
        return await js.navigator.gpu.requestAdapter(to_js(_REQUESTS[way]))
    except JsException:
        return None


async def _choose(wanted: str | None) -> Any:
    if not js.isSecureContext:
        raise NoAdapter(browser_platform.INSECURE_ORIGIN)
    if not getattr(js.navigator, "gpu", None):
        raise NoAdapter(browser_platform.no_webgpu(_navigator()))
    offered: list[str] = []
    for way in _REQUESTS:
        if adapter := await _request(way):
            found = _describe(adapter, adapter)
            label = f"{way}: {found.name}" + (f" ({found.backend})" if found.backend else "")
            if not wanted or matches(wanted, len(offered), label):
                return adapter
            offered.append(label)
    if not offered:
        raise NoAdapter(browser_platform.no_adapter(_navigator()))
    raise UsageError(f"no adapter matches {wanted!r}; this browser offers {', '.join(offered)}")


async def detect() -> Platform:
    """The adapter that a run would use. Raises `NoAdapter`, with advice for this browser."""
    adapter = await _choose(None)
    return _describe(adapter, adapter)


async def open_browser(options: Options) -> BrowserBackend:
    if options.unchecked:
        raise UsageError("a browser always checks bounds: --unchecked needs wgpu or --dawn")
    adapter = await _choose(options.adapter)
    return await open_device(adapter, partial(_describe, adapter), options)


async def open_device(
    adapter: Any, describe: Callable[[Any], Platform], options: Options
) -> BrowserBackend:
    """`describe` gives the platform with the features and limits of an adapter or a device."""
    offered = describe(adapter)
    request = {
        "requiredFeatures": list(adapter.features),
        # As floats, since a large Python integer would arrive as a BigInt.
        "requiredLimits": {
            name: float(limit)
            for name, limit in offered.limits.items()
            if limit and options.limits == "device"
        },
    }
    try:
        device = await adapter.requestDevice(to_js(request))
    except JsException as error:
        raise NoAdapter(f"{offered.name} did not open: {error.message}") from None
    backend = BrowserBackend(device, describe(device))
    if SUBGROUP_MATRIX in backend.platform.features:
        shapes = tuple(
            MatrixShape(shape.componentType, shape.resultComponentType, shape.M, shape.N, shape.K)
            for shape in adapter.info.subgroupMatrixConfigs
        )
        backend.matrix_units = MatrixUnits(shapes, adapter.info.subgroupMaxSize)
    return backend


class Opener:
    """The `OpenBackend` of one run.

    After a crash a browser may offer another GPU, or software. One run never mixes two.
    """

    def __init__(self, open_once: Callable[[Options], Awaitable[BrowserBackend]]) -> None:
        self._open_once = open_once
        self._first: Platform | None = None

    async def __call__(self, options: Options) -> BrowserBackend:
        if self._first is None:
            backend = await self._open_once(options)
            self._first = backend.platform
            return backend
        for pause in _RECOVERY_PAUSES:
            await asyncio.sleep(pause)
            try:
                backend = await self._open_once(options)
            except (NoAdapter, UsageError):
                continue
            if backend.platform == self._first:
                return backend
            backend.close()
        raise NoAdapter(f"the browser no longer offers {self._first.name}; restart it")
