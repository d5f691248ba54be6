"""Benchmarks that go wrong on a browser's real device, each in its own way."""

import os
import sys
import time

import numpy as np

import uwgpu

WGSL = """
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    out[id.x] = id.x;
}
"""
backends = []
faults = {}

if sys.platform == "emscripten":
    from uwgpu.backends.browser import backend as browser
    from uwgpu.backends.browser import platform as browser_platform

    def opening(self, *arguments, original=browser.BrowserBackend.__init__):
        original(self, *arguments)
        backends.append(self)

    def submitting(self, commands, original=browser.BrowserBackend.submit):
        original(self, commands)
        if faults.pop("submit twice", False):
            original(self, commands)

    async def allocating(self, size, usage, original=browser.BrowserBackend.create_buffer):
        if not faults.pop("exhaust", False):
            return await original(self, size, usage)
        # Within the limits, and yet a terabyte: no software adapter can allocate it.
        side = self.platform.limits["maxTextureDimension2D"]
        wanted = {"size": [side, side, 256], "format": "rgba32float", "usage": 4}
        return await self._allocate(self._device.createTexture, **wanted)

    browser.BrowserBackend.__init__ = opening
    browser.BrowserBackend.submit = submitting
    browser.BrowserBackend.create_buffer = allocating

HOW = ["sound", "wgsl", "invalid", "lost", "after-loss", "memory", "raise", "abort", "hang"]
HOW += ["replaced", "after-replacement"]


@uwgpu.benchmark(unit="s", axes={"how": uwgpu.Choice(*HOW)})
def fault(device, how):
    wgsl, count = WGSL, 64
    if how == "wgsl":
        wgsl = WGSL.replace("= id.x;", "= missing_name;")
    elif how == "invalid":
        faults["submit twice"] = True
    elif how == "lost":
        backends[-1]._device.destroy()
    elif how == "replaced":
        other = backends[-1].platform.model_copy(update={"vendor": "another"})
        browser_platform.describe = lambda *_: other
        backends[-1]._device.destroy()
    elif how == "memory":
        faults["exhaust"], count = device.memory == uwgpu.GiB, 128
    elif how == "raise":
        print("printed by the benchmark")
        return 1 / 0
    elif how == "abort":
        os.abort()
    elif how == "hang":
        time.sleep(3600)
    out = uwgpu.Output(np.uint32, count)
    dispatch = uwgpu.Dispatch(wgsl, [out], count // 64)
    return uwgpu.Workload(dispatch, 1, uwgpu.Expect(out, np.arange(count)))
