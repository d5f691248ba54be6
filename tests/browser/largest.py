"""What the default suite expects at the sizes of the largest GPUs, which software never reaches.

NumPy's default integer has 32 bits in WebAssembly, so a reference can overflow there alone.
"""

import json

import numpy as np

import uwgpu
from uwgpu.capabilities import DEFAULT_LIMITS, FEATURES
from uwgpu.catalog.registry import is_built_in
from uwgpu.execution.admission import admit
from uwgpu.execution.contents import Contents
from uwgpu.execution.linking import Program

LIMITS = {
    **DEFAULT_LIMITS,
    **dict.fromkeys(("maxBufferSize", "maxStorageBufferBindingSize"), 2**31),
    "maxComputeWorkgroupStorageSize": 49152,
    "maxTextureDimension2D": 16384,
}
FULL = frozenset({*FEATURES, uwgpu.PACKED_DOT_PRODUCT})
DEVICE = uwgpu.Capabilities(FULL, LIMITS, "discrete", 3 * uwgpu.GiB)


def largest(benchmark):
    autos = {name: axis.auto for name, axis in benchmark.axes.items() if axis.auto}
    for halvings in range(8):
        sizes = {name: max(auto.limit >> halvings, auto.start) for name, auto in autos.items()}
        try:
            program = Program(benchmark.build(DEVICE, benchmark.defaults | sizes)[0])
            admit(program, DEVICE)
        except uwgpu.Skip:
            continue
        return program
    raise AssertionError(f"{benchmark.name} fits at no size")


def reference(check, program):
    """The expected values at places from the start to the end of the output."""
    if not callable(check.expected):
        return np.ravel(check.expected)
    if check.at is not None:
        places = np.asarray(check.at[:: max(len(check.at) // 4096, 1)])
    elif check.sample:
        places = check.sample(0)
    else:
        places = uwgpu.spread(program.resource(check.target).count, 16, 64)
    return np.ravel(check.expected(Contents(program, 0), np.unique(places).astype(np.int64)))


def references(benchmark):
    """For each check, the sums of eight parts of its reference, and of their magnitudes."""
    program = largest(benchmark)
    for check in program.checks:
        if isinstance(check, uwgpu.Expect):
            values = reference(check, program)
            for part in np.array_split(values, 8):
                yield float(part.sum(dtype="f8")), float(np.abs(part).sum(dtype="f8"))


def summary():
    suite = [b for b in uwgpu.benchmarks().values() if b.in_default_suite and is_built_in(b)]
    return {benchmark.name: list(references(benchmark)) for benchmark in suite}


@uwgpu.benchmark(unit="s")
def largest_references(_device):
    print(json.dumps(summary()))
    raise uwgpu.Skip("printed")
