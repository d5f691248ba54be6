"""Runs cells as a notebook does: in `__main__`, from no file, and inside an event loop.

The one argument is the keywords of `uwgpu.run`, as JSON. It prints each result's outcome.
"""

import asyncio
import json
import linecache
import sys

CELLS = [
    """
import os
from pathlib import Path

import numpy as np
import uwgpu

import helper

SHADERS = Path("shaders").absolute()
OFFSETS = np.arange(64, dtype=np.uint32) * 3
""",
    """
def make(name, factor):
    @uwgpu.benchmark(name, unit="s", axes={"how": ["right", "wrong", "abort", "raise", "after"]})
    def function(device, how):
        if how == "abort":
            os.abort()
        if how == "raise":
            return 1 / 0
        out = uwgpu.Output("u32", 64)
        wgsl = (SHADERS / "scale.wgsl").read_text()
        step = uwgpu.Dispatch(wgsl, [OFFSETS, out], 1, constants={"FACTOR": factor})
        ways = {"wrong": lambda _, i: OFFSETS[i] + 1, "right": lambda _, i: scaled(i, factor)}
        return uwgpu.Workload(step, 1, uwgpu.Expect(out, ways.get(how, ways["right"])))

    return function

def scaled(index, factor):
    return helper.times(OFFSETS[index], factor)

earlier = make("scale", 5)
later = make("scale", 0)
unrelated = uwgpu.benchmark("unrelated", unit="s")(lambda device, held=open(os.devnull): held)
""",
]


async def main():
    for number, cell in enumerate(CELLS):
        name = f"<cell-{number}>"
        linecache.cache[name] = (len(cell), None, cell.splitlines(keepends=True), name)
        exec(compile(cell, name, "exec"), globals())
    uwgpu, earlier = globals()["uwgpu"], globals()["earlier"]
    how = {"quick": True, "wave": 1, "watchdog": 60, **json.loads(sys.argv[1])}
    run = uwgpu.run(earlier, sweep=True, **how)
    print(run.model_dump_json())


if __name__ == "__main__":
    sys.path.insert(0, "")
    asyncio.run(main())
