"""How long the host takes to turn WGSL into a pipeline that has run."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Initial, Workload

from .common import GROUP, wgsl

THREADS = 64


@uwgpu.benchmark(
    unit="s",
    group=GROUP,
    axes={
        "statements": uwgpu.Count(
            16,
            sweep=(16, 128, 1024),
            quick=(16, 64),
            maximum=8192,
            help="lines of arithmetic in the shader",
        )
    },
    counts="The wall-clock time to make a shader module and its pipeline, and run one workgroup.",
    plots=[
        uwgpu.Plot(title="Compile time by shader length", x="statements", log_x=True, log_y=True)
    ],
    curve=True,
)
def compile_time(device: Capabilities, statements: int) -> Workload:
    """Shader and pipeline creation, with a new constant each time so that no cache can answer.

    The first dispatch is included, as some drivers compile only then.
    """
    constants = uwgpu.scramble(np.arange(statements), 1).tolist()
    reports = uwgpu.Output("u32", (THREADS, 2))

    def check(_: Initial, reported: Array) -> None:
        salts, values = reported.T
        x, y = np.arange(THREADS, dtype=np.uint32), salts
        for constant in constants:
            x, y = y, x + (y ^ np.uint32(constant)) * y
        if not np.array_equal(values, y):
            raise AssertionError("the compiled shader did not give the values of its source")

    shader = wgsl("salted.wgsl", workgroup=THREADS, constants=constants)
    return Workload(
        uwgpu.Compile(uwgpu.Dispatch(shader, [reports], 1)),
        amount=1,
        check=uwgpu.Check(check, reports),
    )
