"""The plainest kernel there is, to see what size and workgroup do to bandwidth."""

import uwgpu
from uwgpu import Capabilities, Dispatch, Expect, Plot, Workload, ceil_div, fold, powers_of_two

from ..common import limit_trips

wgsl = uwgpu.Shaders(__file__)

AXES = {
    "n": uwgpu.Count(
        uwgpu.Auto(2**17, 2**28),
        sweep=powers_of_two(2**10, 2**25),
        quick=powers_of_two(2**10, 2**18, 16),
        help="f32 elements",
    ),
    "workgroup": uwgpu.Workgroup(128, sweep=powers_of_two(1, 128), quick=[1, 16, 128]),
}
COUNTS = "The bytes read plus the bytes written: 8 an element."


def _by_size(title: str, y: str = "value", series: str = "workgroup", **more: object) -> Plot:
    return Plot.model_validate(
        {"title": title, "x": "n", "y": y, "series": series, "log_x": True, **more}
    )


def _add_one(n: int, workgroup: int, workgroups: int, strided: bool) -> Workload:
    source = uwgpu.Input(uwgpu.Random("f32", n, -(2**23), 2**23, whole=True))
    target = uwgpu.Output("f32", n)
    shader = wgsl("add_one.wgsl", workgroup=workgroup, strided=strided)
    bindings = [source, target, workgroup * workgroups]
    return Workload(
        Dispatch(shader, bindings, workgroups if strided else fold(workgroups)),
        amount=8 * n,
        check=Expect(target, lambda initial, i: initial(source, i) + 1, rtol=0),
        cold=False,  # The cache is what a curve over the sizes is meant to show.
    )


@uwgpu.benchmark(
    unit="B/s",
    group="memory",
    axes=AXES,
    counts=COUNTS,
    plots=[
        _by_size("Bandwidth by the GPU timer"),
        _by_size("Bandwidth by the CPU clock", "cpu_value"),
        Plot(
            title="CPU time against GPU time",
            x="gpu_time",
            y="cpu_time",
            series="workgroup",
            log_x=True,
            log_y=True,
        ),
        _by_size("CPU time less GPU time", "overhead"),
        _by_size(
            "A thread an element, and a grid-stride loop of 128 workgroups",
            series="benchmark",
            facet="workgroup",
            also=["membw-grid-stride"],
            where={"workgroups": 128},
        ),
    ],
)
def membw_per_thread(device: Capabilities, n: int, workgroup: int) -> Workload:
    """out[i] = in[i] + 1, one f32 a thread."""
    return _add_one(n, workgroup, ceil_div(n, workgroup), strided=False)


@uwgpu.benchmark(
    unit="B/s",
    group="memory",
    axes={**AXES, "workgroups": uwgpu.Count(1024, sweep=powers_of_two(32, 1024), quick=[32, 128])},
    counts=COUNTS,
    plots=[
        _by_size("Bandwidth for each number of workgroups", facet="workgroups"),
        _by_size("Bandwidth for each workgroup size", series="workgroups", facet="workgroup"),
    ],
)
def membw_grid_stride(device: Capabilities, n: int, workgroup: int, workgroups: int) -> Workload:
    """out[i] = in[i] + 1, in a grid-stride loop over a fixed number of workgroups."""
    limit_trips(device, ceil_div(n, workgroup * workgroups))
    return _add_one(n, workgroup, workgroups, strided=True)
