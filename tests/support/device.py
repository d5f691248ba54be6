"""Runs workloads on a real adapter: through the whole harness, or as single untimed iterations."""

import dataclasses
import functools

import uwgpu
from uwgpu import Expect, Options, Workload
from uwgpu.backends.native.backend import NativeBackend
from uwgpu.blocking import complete
from uwgpu.catalog.selection import select
from uwgpu.execution.verification import Verifier
from uwgpu.measurement.clock import BlockingClock
from uwgpu.measurement.device import MeasuringDevice


def measure(adapter, workload, **options):
    """The result of a quick run of one workload."""
    benchmark = uwgpu.Benchmark(lambda _: workload, "test", "OP/s", {})
    return uwgpu.run(benchmark, adapter=adapter, **{"quick": True} | options).results[0]


@functools.cache
def bench(adapter, limits="device"):
    options = Options(adapter=adapter, limits=limits)
    return MeasuringDevice(NativeBackend(options), options, BlockingClock(), 2**30)


@dataclasses.dataclass
class Iteration:
    workload: Workload
    before: list
    """Each input and state buffer as the device held it, in binding order. No parameter blocks."""
    after: list
    """The whole of each buffer that the workload's checks look at."""


def iterate(adapter, name, limits="device", candidate=None, **params):
    """One iteration of a benchmark, which must pass its own check. `auto` sizes are smallest.

    Returns one Iteration; with `candidate="all"`, one for each candidate.
    """
    on = bench(adapter, limits)
    (point,) = select([name], {axis: [value] for axis, value in params.items()})
    programs = on.programs(point.benchmark, point.benchmark.smallest(point.params))
    if candidate == "all":
        return [complete(_iterate(on, program)) for program in programs]
    return complete(_iterate(on, programs[0]))


async def _iterate(on, program):
    async def whole(resource):
        return (await loaded.read(resource)).reshape(resource.shape)

    async with on.loaded(program) as loaded:
        await loaded.prepare()
        given = [r for r in program.usage if r.role in ("input", "state")]
        before = [await whole(r) for r in given if r.dtype != "u1" or len(r.shape) > 1]
        await loaded.play(1)
        await Verifier(loaded).judge(loaded, 1)
        targets = [
            t for c in program.checks for t in ([c.target] if isinstance(c, Expect) else c.targets)
        ]
        after = [await whole(r) for r in dict.fromkeys(map(program.resource, targets))]
    return Iteration(program.workload, before, after)
