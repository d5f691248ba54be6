"""Whole outputs at awkward sizes, against NumPy on the inputs as the device held them."""

import zlib

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import uwgpu
from support import machine
from support.device import bench, iterate
from uwgpu.blocking import complete
from uwgpu.execution.linking import Program
from uwgpu.execution.verification import Verifier
from uwgpu_microbenchmarks.algorithms import matmul, scan
from uwgpu_microbenchmarks.algorithms.tiling import Product
from uwgpu_microbenchmarks.ml import matmul as matmul_f16

few = settings(max_examples=5)
BEYOND = 65_536 + 3
"""More workgroups than one dimension holds."""


@pytest.fixture(scope="module")
def run(each_adapter):
    """One iteration under the specification's default limits."""
    return lambda name, **params: iterate(each_adapter, name, "webgpu", **params)


def sizes(tile, most):
    """One, primes, one off a tile, and anything else."""
    edges = [1, 2, 3, 97, 1009, tile - 1, tile, tile + 1, 3 * tile + 1]
    return st.sampled_from([n for n in edges if n <= most]) | st.integers(1, most)


def same(actual, expected):
    np.testing.assert_array_equal(actual.ravel(), np.ravel(expected))


def close(actual, expected, atol):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=atol)


@few
@given(words=sizes(1024, 50_000), workgroup=st.just(256))
@example(words=1, workgroup=256)
@example(words=16385, workgroup=256)
@example(words=64 * BEYOND + 1, workgroup=1)
def test_read_write_and_copy(run, words, workgroup):
    read = run("read-bandwidth", size=4 * words, workgroup=workgroup)
    tiles = np.arange(0, words, 64 * workgroup)
    same(read.after[0], np.add.reduceat(read.before[0], tiles, dtype=np.uint32))
    words = min(words, 4 * BEYOND + 1)
    copy = run("buffer-to-buffer", size=4 * words, workgroup=workgroup)
    same(copy.after[0], copy.before[0])
    (written,) = run("write-bandwidth", size=4 * words, workgroup=workgroup).after
    same(written, uwgpu.scramble(np.arange(words), 0x2545F491))


@few
@given(n=sizes(128, 20_000), workgroup=st.just(128))
@example(n=1, workgroup=128)
@example(n=BEYOND, workgroup=1)
def test_add_one(run, n, workgroup):
    for name in ("membw-per-thread", "membw-grid-stride"):
        done = run(name, n=n, workgroup=workgroup)
        same(done.after[0], done.before[0] + 1)


@few
@given(n=sizes(64, 300))
@example(n=1)
def test_texture_copies(run, n):
    for name in ("buffer-to-texture", "texture-to-texture"):
        done = run(name, n=n)
        same(done.after[0], done.before[0])


@pytest.mark.parametrize("n", [1, 17])
def test_texture_sampling_agrees_by_hardware_and_by_hand(run, n):
    hardware, manual = (run("texture-sample", n=n, variant=v) for v in ("hardware", "manual"))
    close(hardware.after[0], manual.after[0], 0.4)


@few
@given(words=sizes(256, 5000), stride=st.sampled_from([1, 3, 8]), workgroup=st.just(256))
@example(words=1, stride=8, workgroup=256)
@example(words=BEYOND, stride=1, workgroup=1)
def test_irregular_access_touches_each_word_once(run, words, stride, workgroup):
    params = {"size": 4 * words, "stride": stride, "workgroup": workgroup}
    gather, scatter, strided = (run(n, **params) for n in ("gather", "scatter", "strided-read"))
    same(np.sort(gather.after[0]), np.sort(gather.before[0][::stride]))
    same(np.sort(scatter.after[0][::stride]), np.sort(scatter.before[0]))
    assert strided.after[0].sum(dtype="u4") == strided.before[0][::stride].sum(dtype="u4")


@pytest.mark.parametrize("words", [1, 300_007])
def test_transfers(run, words):
    (uploaded,) = run("upload", size=4 * words).after
    assert uploaded.size == words
    download, copy = (run(name, size=4 * words) for name in ("download", "copy-command"))
    same(copy.after[0], copy.before[0])
    same(download.after[0], copy.before[0])
    same(run("download-copy", size=4 * words).after[0], copy.before[0])
    for variant in ("mapping", "creation"):
        same(run("upload-mapped", size=4 * words, variant=variant).after[0], uploaded)


@pytest.mark.parametrize("variant", ["fast", "tree"])
@few
@given(n=sizes(16384, 100_000), workgroup=st.sampled_from([256, 24]))
@example(n=1, workgroup=256)
@example(n=16385, workgroup=256)
@example(n=BEYOND, workgroup=1)
def test_reduction(run, variant, n, workgroup):
    n *= {"fast": 64, "tree": 2}[variant] if workgroup == 1 else 1
    done = run("reduction", n=n, variant=variant, workgroup=workgroup)
    # Within a ten-thousandth of a typical element, which is 2^22, for each 1,000 of them.
    error = done.after[0][0] - done.before[0].sum(dtype=np.float64)
    assert abs(error) <= 2**22 / 10_000 * max(n / 1000, 1) ** 0.5


@pytest.mark.parametrize(
    ("variant", "operation"), [("fast", "min"), ("fast", "max"), ("tree", "min")]
)
@pytest.mark.parametrize("n", [1, 2, 97, 16385, 70_001])
def test_minimum_and_maximum(run, variant, operation, n):
    done = run("reduction", n=n, variant=variant, operation=operation)
    same(done.after[0], getattr(np, operation)(done.before[0]))


@pytest.mark.parametrize("operation", ["sum", "min", "max"])
def test_the_input_of_a_reduction_does_not_compress(adapter, operation):
    data = iterate(adapter, "reduction", n=2**18, operation=operation).before[0].tobytes()
    assert len(zlib.compress(data)) > 0.9 * len(data)


@pytest.mark.parametrize(
    ("variant", "dtype"),
    [("fast", "u32"), ("fast", "f32"), ("reduce-then-scan", "u32"), ("sklansky", "f32")],
)
@few
@given(n=sizes(1024 * scan.LOADS, 400_000), workgroup=st.sampled_from([256, 24]))
@example(n=1, workgroup=256)
@example(n=1024 * scan.LOADS + 1, workgroup=256)
@example(n=BEYOND, workgroup=1)
def test_scan(run, variant, dtype, n, workgroup):
    n *= (2 if variant == "sklansky" else 4 * scan.LOADS) if workgroup == 1 else 1
    params = {"n": n, "variant": variant, "dtype": dtype, "workgroup": workgroup}
    for done in run("scan", candidate="all", **params):
        same(done.after[0], np.cumsum(done.before[0], dtype="u4" if dtype == "u32" else "f8"))


@pytest.mark.parametrize(
    ("operation", "kind", "dtype", "variant"),
    [
        ("sum", "exclusive", "u32", "fast"),
        ("sum", "exclusive", "f32", "reduce-then-scan"),
        ("min", "exclusive", "f32", "fast"),
        ("min", "inclusive", "u32", "reduce-then-scan"),
        ("max", "inclusive", "f32", "reduce-then-scan"),
        ("max", "exclusive", "u32", "fast"),
    ],
)
def test_scans_of_each_operation(run, operation, kind, dtype, variant):
    combine = {"sum": np.add, "min": np.minimum, "max": np.maximum}[operation]
    extremes = np.finfo("f4") if dtype == "f32" else np.iinfo("u4")
    identity = {"sum": 0, "min": extremes.max, "max": extremes.min}[operation]
    params = {"operation": operation, "kind": kind, "dtype": dtype, "variant": variant}
    for n in (1, 3, 64 * scan.LOADS, 64 * scan.LOADS + 1, 50_021):
        done = run("scan-ops", n=n, workgroup=16, **params)
        expected = combine.accumulate(done.before[0], dtype=done.before[0].dtype)
        same(done.after[0], [identity, *expected[:-1]] if kind == "exclusive" else expected)


def test_a_scan_that_never_hears_from_other_tiles_adds_them_up_itself(run, monkeypatch):
    monkeypatch.setattr(scan, "POLLS", 0)
    for done in run("scan", candidate="all", n=20_011, workgroup=16):
        same(done.after[0], np.cumsum(done.before[0], dtype="u4"))


@pytest.mark.parametrize("variant", ["tiled", "naive"])
@few
@given(n=sizes(64, 260), kernel=st.sampled_from([3, 7]))
@example(n=1, kernel=3)
@example(n=4, kernel=7)
@example(n=260, kernel=5)
@example(n=9, kernel=1)
def test_convolution(run, variant, n, kernel):
    done = run("convolution", n=n, kernel=kernel, variant=variant)
    image, weights = (array.astype(np.float64) for array in done.before)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, kernel // 2), weights.shape)
    close(done.after[0], (windows * weights[::-1, ::-1]).sum(axis=(2, 3)), 1e-5)


@pytest.mark.parametrize("variant", ["tiled", "naive"])
@few
@given(n=sizes(32, 150))
@example(n=1)
@example(n=36)
def test_matmul(run, variant, n):
    for done in run("matmul", candidate="all", n=n, variant=variant):
        close(done.after[0], done.before[0].astype(np.float64) @ done.before[1], 1e-4)


TILINGS = [("f32", t) for t in matmul.TILINGS] + [("f16", t) for t in matmul_f16.TILINGS]


@pytest.mark.parametrize(("scalar", "tiling"), TILINGS, ids=str)
@pytest.mark.parametrize(("beyond", "unrolled"), [(1, True), (8, True), (8, False)])
def test_each_tiling_just_past_its_tile(scalar, tiling, beyond, unrolled):
    async def product(on, matrices):
        # Not through admission: wgpu lends a little more workgroup memory than lavapipe states.
        async with on.loaded(Program(matrices.tiled(tiling, unrolled))) as loaded:
            await loaded.prepare()
            await loaded.play(1)
            await Verifier(loaded).judge(loaded, 1)
            return [
                (await loaded.read(m)).reshape(m.shape)
                for m in (matrices.a, matrices.b, matrices.c)
            ]

    on = bench(machine.adapter_index("lavapipe"))
    a, b, c = complete(product(on, Product(scalar, tiling.columns + beyond)))
    close(c, a.astype(np.float64) @ b, 1e-4)


def test_a_workgroup_that_no_tiling_has_is_refused_with_those_that_do(adapter):
    params = {"n": 64, "workgroup": ["16,8", "4,8"]}
    (shaped,) = uwgpu.run(
        "matmul", params={**params, "workgroup": "16,8"}, adapter=adapter, quick=True
    ).results
    assert (shaped.status, shaped.resolved["workgroup"]) == ("ok", "16x8")
    refused = uwgpu.run("matmul", params=params, adapter=adapter, quick=True).results[1]
    assert refused.message == "no tiling has this workgroup; these do: 16x16, 16x8, 8x16, 8x8"


@few
@given(rows=sizes(8, 40), columns=sizes(32, 3000), workgroup=st.just(64))
@example(rows=1, columns=1, workgroup=64)
@example(rows=8 * BEYOND, columns=3, workgroup=1)
def test_matvec(run, rows, columns, workgroup):
    params = {"rows": rows, "columns": columns, "workgroup": workgroup}
    done = run("matvec-f16", **params)
    x, weights = done.before
    close(done.after[0], weights[:, :columns].astype(np.float64) @ x, 1e-3)
    done = run("matvec-q4", **params)
    x, words, scales = done.before
    packed = words.view(np.uint8)
    nibbles = np.stack([packed % 16, packed // 16], -1).reshape(rows, -1)[:, :columns]
    close(done.after[0], (nibbles - 8.0) * scales[:, np.arange(columns) // 32] @ x, 5e-3)


@few
@given(rows=st.integers(1, 5), columns=sizes(1024, 3000), workgroup=st.just(256))
@example(rows=1, columns=1, workgroup=256)
@example(rows=3, columns=50_257, workgroup="auto")
@example(rows=2, columns=20_004, workgroup=256)
@example(rows=9, columns=200, workgroup="auto")
@example(rows=131, columns=3, workgroup="auto")
@example(rows=5, columns=255, workgroup="auto")
@example(rows=BEYOND, columns=8, workgroup=1)
def test_softmax_and_argmax(run, rows, columns, workgroup):
    params = {"rows": rows, "columns": columns, "workgroup": workgroup}
    done = run("softmax", **params)
    powers = np.exp(done.before[0].astype(np.float64))
    close(done.after[0], powers / powers.sum(axis=1, keepdims=True), 0)
    done = run("argmax", **params)
    same(done.after[0], done.before[0].argmax(axis=1))


def test_softmax_asks_for_over_256_threads_only_as_a_later_candidate(adapter):
    candidates = iterate(adapter, "softmax", candidate="all", rows=2, columns=50_257)
    assert [done.workload.resolved["workgroup"] for done in candidates] == [256, 1024]


@pytest.mark.parametrize(("n", "workgroup"), [(1, 64), (257, 64), (4 * BEYOND, 1)])
def test_dispatch_sequences(run, n, workgroup):
    done = run("dispatch-sequences", n=n, workgroup=workgroup, sequences=2, ops=3, iterations=2)
    a, b, out = done.before
    same(done.after[0], out + 12 * (a + b))


def test_a_loop_that_a_software_driver_would_cut_short_is_skipped(adapter):
    params = {"n": 2**22, "workgroup": 1, "workgroups": 32}
    run = uwgpu.run("membw-grid-stride", params=params, adapter=adapter, quick=True)
    expected = "skipped" if run.platform.adapter_type == "software" else "ok"
    assert run.results[0].status == expected
