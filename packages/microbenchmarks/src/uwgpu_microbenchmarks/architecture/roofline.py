"""A copy with more and more arithmetic on the way, from bound by memory to bound by the ALUs."""

import numpy as np

import uwgpu
from uwgpu import Array, Capabilities, Dispatch, Initial, KiB, MiB, Workload, ceil_div

from .common import GROUP, wgsl

STEP_FLOP, THREAD_BYTES = 16, 64
"""A step is two vec4 multiply-adds. A thread reads two vec4 and writes two."""
LOWEST, HIGHEST = STEP_FLOP / THREAD_BYTES, 4096
UNROLLED = 32
ANGLE = 3 / 64

ALGORITHMS = ["matmul", "convolution", "reduction", "scan"]
INFERENCE = ["matmul-f16", "matvec-f16", "matvec-q4", "softmax", "argmax"]


@uwgpu.benchmark(
    unit="FLOP/s",
    group=GROUP,
    axes={
        "intensity": uwgpu.Real(
            1,
            sweep=[LOWEST * steps for steps in uwgpu.powers_of_two(1, 1024)],
            quick=(0.25, 4, 64),
            help=f"FLOP for each byte read or written, rounded to a multiple of {LOWEST}",
        ),
        "size": uwgpu.Size(uwgpu.Auto(64 * KiB, 512 * MiB), help="bytes in each buffer"),
        "workgroup": uwgpu.Workgroup(256),
    },
    counts="2 for each f32 multiply-add. The intensity counts bytes read plus bytes written.",
    plots=[
        uwgpu.Plot(
            title="Roofline",
            x="intensity",
            log_x=True,
            log_y=True,
            landmarks=ALGORITHMS + INFERENCE,
        )
    ],
    curve=True,
)
def roofline(device: Capabilities, intensity: float, size: int, workgroup: int) -> Workload:
    """The f32 rate against arithmetic intensity: a slope that is bandwidth, then a flat roof."""
    if not LOWEST <= intensity <= HIGHEST:
        raise uwgpu.Skip(f"the intensity must be from {LOWEST} to {HIGHEST}")
    steps, threads = round(intensity / LOWEST), ceil_div(size, THREAD_BYTES // 2)
    source = uwgpu.Input(uwgpu.Random("f32", (2, 4 * threads)))
    turned = uwgpu.Output("f32", source.shape)

    def expected(initial: Initial, index: Array) -> Array:
        step = np.array([[1, ANGLE], [-ANGLE, 1 - ANGLE**2]])
        half, point = np.divmod(index, 4 * threads)
        of_x, of_y = np.linalg.matrix_power(step, steps)[half].T
        value: Array = of_x * initial(source, point) + of_y * initial(source, point + 4 * threads)
        return value

    trips, rest = divmod(steps, UNROLLED)
    shader = wgsl("roofline.wgsl", workgroup=workgroup, unrolled=UNROLLED * (trips > 0), rest=rest)
    plan = {"threads": threads, "trips": trips, "angle": ANGLE}
    return Workload(
        Dispatch(shader, [source, turned, plan], uwgpu.fold(ceil_div(threads, workgroup))),
        amount=threads * steps * STEP_FLOP,
        # One step more or less moves a point by some 0.03.
        check=uwgpu.Expect(turned, expected, rtol=0, atol=1e-3),
        resolved={"intensity": steps * LOWEST},
    )
