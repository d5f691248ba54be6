"""What a trial costs and where its time goes, beside a point of a sweep. For a discrete GPU.

    python perf/tuning_cost.py [--trials 200] [--dawn]

The kernel takes about 1 ms on an H100, and is quick to compile. Each shader gets a number of its
own, so that no driver's cache answers for its compilation.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

import uwgpu
from uwgpu.backends.native.backend import open_native
from uwgpu.blocking import complete
from uwgpu.execution.linking import Program
from uwgpu.hosts.definitions import Definitions
from uwgpu.hosts.places import Place, open_host
from uwgpu.tuning.effort import Effort
from uwgpu.tuning.problems import select_problems
from uwgpu.tuning.study import open_study
from uwgpu.tuning.tuner import Progress, Tuner

STEPS, FACTOR, TERM = 1024, 1664525, 1013904223
WGSL = """
@group(0) @binding(0) var<uniform> rule: vec2u;
@group(0) @binding(1) var<storage, read> x: array<u32>;
@group(0) @binding(2) var<storage, read_write> y: array<u32>;

@compute @workgroup_size(${workgroup})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    if group.z == ${salt}u { return; }
    let first = (group.y * 1024u + group.x) * ${workgroup * each}u + thread;
    #for k in range(each)
    let at${k} = first + ${k * workgroup}u;
    var state${k} = x[min(at${k}, arrayLength(&x) - 1u)];
    #end
    for (var step = 0u; step < ${steps}u; step += ${unroll}u) {
        #for k in list(range(each)) * unroll
        state${k} = state${k} * rule.x + rule.y;
        #end
    }
    #for k in range(each)
    if at${k} < arrayLength(&y) { y[at${k}] = state${k}; }
    #end
}
"""


@uwgpu.benchmark(
    unit="OP/s",
    axes={"n": 2**24, "workgroup": range(64, 1025, 32), "each": range(1, 9), "unroll": [4, 8, 16]},
    tune=["workgroup", "each", "unroll"],
)
def generator(device, n, workgroup, each, unroll):
    """1,024 steps of a linear congruential generator on each element."""
    x, y = uwgpu.Input(uwgpu.Random("u32", n)), uwgpu.Output("u32", n)
    shape = {"workgroup": workgroup, "each": each, "unroll": unroll}
    wgsl = uwgpu.render(WGSL, steps=STEPS, salt=random.randrange(1, 2**31), **shape)
    groups = uwgpu.ceil_div(n, workgroup * each)
    step = uwgpu.Dispatch(wgsl, [[FACTOR, TERM], x, y], (min(groups, 1024), -(-groups // 1024)))
    factor = pow(FACTOR, STEPS, 2**32)
    term = TERM * (FACTOR**STEPS - 1) // (FACTOR - 1) % 2**32
    check = uwgpu.Expect(y, lambda initial, i: initial(x, i) * np.uint32(factor) + np.uint32(term))
    return uwgpu.Workload(step, 2 * STEPS * n, check)


class Stopwatch:
    """A host that adds up the time from each event of another host to the next."""

    def __init__(self, host):
        self._host, self.seconds = host, Counter()

    def measure(self, points, options):
        activity, since = "sending the batch", time.perf_counter()
        for event in self._host.measure(points, options):
            self.seconds[activity] += time.perf_counter() - since
            if event.kind in ("working", "compiling"):
                activity = getattr(event, "phase", "building and compiling")
            yield event
            since = time.perf_counter()


def compile_seconds(n):
    """The median time to compile one configuration alone, on wgpu."""
    backend, times = complete(open_native(uwgpu.Options())), []
    for point in random.Random(0).sample(uwgpu.select([generator], {"n": n}, sweep=True), 9):
        (call,) = Program(generator.build(uwgpu.Capabilities(), point.params)[0]).calls.values()
        start = time.perf_counter()
        complete(backend.compile(call.kernel))
        times.append(time.perf_counter() - start)
    backend.close()
    return statistics.median(times)


def time_trials(host, n, trials):
    """From the first trial to the last, with the search and a study on disk."""
    tuner = Tuner(select_problems([generator], {"n": n}), Effort.of(trials, None, None), [], None)
    watch, start = Stopwatch(host), None
    with tempfile.TemporaryDirectory() as folder, closing(open_study(Path(folder, "s"))) as study:
        for event in tuner.tune(watch, uwgpu.Options(), study):
            if isinstance(event, Progress) and event.stage == "finals":
                break
            if start is None:
                start, watch.seconds = time.perf_counter(), Counter()
    total, made = time.perf_counter() - start, event.tuning.trials
    kernel = statistics.median(2 * STEPS * n / trial.value for trial in made if trial.value)
    print(f"{tuner.run().platform.name}: {dict(Counter(trial.status for trial in made))}")
    print(f"the median trial's kernel takes {1e3 * kernel:.2f} ms")
    print(f"a trial costs {1e3 * total / len(made):.1f} ms:")
    watch.seconds["the search and the study"] = total - watch.seconds.total()
    for activity, seconds in watch.seconds.most_common():
        print(f"  {1e3 * seconds / len(made):6.1f} ms  {activity}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--n", type=int, default=2**24)
    parser.add_argument("--dawn", action="store_true")
    given = parser.parse_args()
    print(f"one configuration compiles in {1e3 * compile_seconds(given.n):.0f} ms on wgpu")
    place = Place(dawn=given.dawn, isolated=True)
    with closing(open_host(place, Definitions(objects=[generator]))) as host:
        time_trials(host, given.n, given.trials)
        params = {"n": given.n, "workgroup": [128, 256], "each": range(1, 9), "unroll": 8}
        points, start = uwgpu.select([generator], params), time.perf_counter()
        list(host.measure(points, uwgpu.Options()))
    print(f"a point of a sweep costs {1e3 * (time.perf_counter() - start) / len(points):.0f} ms")


if __name__ == "__main__":
    main()
