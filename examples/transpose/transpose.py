"""Run with: uwgpu run examples/transpose/transpose.py --sweep"""

import uwgpu

wgsl = uwgpu.Shaders(__file__)


@uwgpu.benchmark(
    unit="B/s",
    axes={
        "n": uwgpu.Auto(128, 8192),
        "variant": ["tiled", "naive"],
        "workgroup": [(32, 8), (32, 4), (16, 16), (16, 8), (8, 8), (8, 32)],
    },
    constraint=lambda variant, workgroup: variant == "naive" or workgroup[0] % workgroup[1] == 0,
    tune=["variant", "workgroup"],
    counts="8 bytes an element: it is read once and written once.",
    plots=[uwgpu.Plot(title="Transpose by shape", x="workgroup", series="variant", mark="bar")],
)
def transpose(device, n, variant, workgroup):
    """The transpose of an n x n matrix of f32."""
    width, height = workgroup
    source = uwgpu.Input(uwgpu.Random("f32", (n, n)))
    result = uwgpu.Output("f32", (n, n))
    rows = width if variant == "tiled" else height
    grid = uwgpu.ceil_div(n, width), uwgpu.ceil_div(n, rows)
    shader = wgsl(f"{variant}.wgsl", width=width, height=height)
    return uwgpu.Workload(
        uwgpu.Dispatch(shader, {"n": n, "source": source, "result": result}, grid),
        amount=8 * n * n,
        check=uwgpu.Expect(result, lambda initial, i: initial(source, i % n * n + i // n), rtol=0),
        bytes=8 * n * n,
    )
