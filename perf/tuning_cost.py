"""What a trial costs, beside a point of a sweep. For a discrete GPU.

    python perf/tuning_cost.py [--dawn] [--trials 300]

The kernel is the matrix product of `tuning_matmul.py`, whose tilings take about 1 ms on an H100.
Each shader gets a number of its own, so that no driver's cache answers for its compilation.
"""

import argparse
import dataclasses
import random
import statistics
import tempfile
import time
from pathlib import Path

import uwgpu
from tuning_matmul import SPACE, matmul_tilings


@uwgpu.benchmark(
    unit="FLOP/s", axes=matmul_tilings.axes, constraint=matmul_tilings.constraint, tune=list(SPACE)
)
def salted(device, **axes):
    workload = matmul_tilings.function(device, **axes)
    never = f"if group.z == {random.SystemRandom().randrange(1, 2**16)}u {{ return; }}"
    wgsl = workload.steps.wgsl.replace("let thread =", f"{never} let thread =")
    return dataclasses.replace(workload, steps=dataclasses.replace(workload.steps, wgsl=wgsl))


def compile_seconds(n):
    """The median time to compile one tiling alone, on wgpu."""
    from uwgpu.backends.native.backend import open_native
    from uwgpu.blocking import complete
    from uwgpu.execution.linking import Program

    backend, times = complete(open_native(uwgpu.Options())), []
    for point in random.Random(0).sample(uwgpu.select([salted], {"n": n}, sweep=True), 15):
        (call,) = Program(salted.build(uwgpu.Capabilities(), point.params)[0]).calls.values()
        start = time.perf_counter()
        complete(backend.compile(call.kernel))
        times.append(time.perf_counter() - start)
    backend.close()
    return statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--n", type=int, default=2048)
    parser.add_argument("--dawn", action="store_true")
    given = parser.parse_args()
    host = {"dawn": True} if given.dawn else {"isolated": True}
    moments = {}

    def note(progress):
        moments.setdefault((progress.stage, len(progress.tuning.trials)), time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        start, study = time.perf_counter(), Path(folder, "study.db")
        settings = {"params": {"n": given.n}, "trials": given.trials, "study": study}
        run = uwgpu.tune(salted, on_progress=note, **settings, **host)
    (tuning,) = run.tuning
    began, searched = moments["searching", 0], moments["finals", given.trials]
    kernel = statistics.median(2 * given.n**3 / t.value for t in tuning.trials if t.value)
    print(run)
    print(f"a trial: {(searched - began) / given.trials:.4f} s, with the search and its study")
    print(
        f"start-up {began - start:.1f} s, finals {moments['done', given.trials] - searched:.1f} s"
    )
    print(f"the median trial's kernel takes {1e3 * kernel:.2f} ms")
    print(f"a tiling compiles alone in {1e3 * compile_seconds(given.n):.0f} ms on wgpu")

    ends = []
    sweep = {"n": given.n, "across": 16, "down": 16, "rows": [4, 8], "columns": [4, 8]}
    uwgpu.run(
        salted,
        params=sweep,
        sweep=True,
        on_event=lambda e: ends.append((e.kind, time.perf_counter())),
        **host,
    )
    points = sum(kind == "finished" for kind, _ in ends)
    print(f"a point of a sweep: {(ends[-1][1] - ends[0][1]) / points:.4f} s, over {points}")


if __name__ == "__main__":
    main()
