"""A shader that is written for the C preprocessor, measured in each of its variants.

uwgpu run examples/features/preprocessor/axpby.py --sweep
"""

from pathlib import Path

import uwgpu

HERE = Path(__file__).parent


@uwgpu.benchmark(unit="B/s", axes={"n": uwgpu.Auto(2**16, 2**24), "lanes": [4, 1]})
def axpby(device, n, lanes):
    """z = 2x + 3y, a vec4 or a scalar at a time."""
    # False leaves a name undefined. An #include is looked for beside the file that names it.
    wgsl = uwgpu.preprocess(HERE / "axpby.wgsl", defines={"VEC4": lanes == 4, "THREADS": 256})
    x, y = (uwgpu.Input(uwgpu.Random("f32", n), pad=4) for _ in range(2))
    z = uwgpu.Output("f32", n, pad=4)
    return uwgpu.Workload(
        uwgpu.Dispatch(wgsl, [x, y, z], uwgpu.fold(uwgpu.ceil_div(n, 256 * lanes))),
        amount=12 * n,
        check=uwgpu.Expect(z, lambda initial, i: 2 * initial(x, i) + 3 * initial(y, i)),
    )
