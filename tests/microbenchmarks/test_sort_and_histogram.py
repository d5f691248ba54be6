"""Sorts and histograms against NumPy's own, on the inputs as the device held them."""

import dataclasses

import numpy as np
import pytest

import uwgpu
from support.device import bench, iterate, measure
from uwgpu_microbenchmarks.algorithms import scan, sort

same = np.testing.assert_array_equal


def built(adapter, name, **params):
    benchmark = uwgpu.benchmarks()[name]
    return benchmark.build(bench(adapter).capabilities, benchmark.defaults | params)[0]


def assert_sorted(done, dtype):
    keys = done.before[0].view({"u32": "u4", "f32": "f4"}[dtype])
    order = np.argsort(keys, kind="stable")
    assert len(done.after) == len(done.before)
    for given, moved in zip(done.before, done.after, strict=True):
        same(moved, given[order])


@pytest.mark.parametrize(("dtype", "variant"), [("u32", "keys"), ("f32", "pairs")])
def test_sort_at_awkward_sizes(each_adapter, dtype, variant):
    tile = np.prod(sort.TILINGS[-1])
    for n in (1, 2, 17, tile - 1, tile, tile + 1, 20_011):
        done = iterate(each_adapter, "sort", "webgpu", n=n, dtype=dtype, variant=variant)
        assert_sorted(done, dtype)


def test_sort_with_each_tiling(adapter):
    every = iterate(adapter, "sort", candidate="all", n=9001, variant="pairs")
    assert len(every) == len(sort.TILINGS)
    for done in every:
        assert_sorted(done, "u32")


def test_sort_whose_scan_hears_from_no_other_tile(adapter, monkeypatch):
    monkeypatch.setattr(scan, "POLLS", 0)
    assert_sorted(iterate(adapter, "sort", n=30_011, workgroup=16), "u32")


@pytest.mark.parametrize(
    ("dtype", "keys"),
    [
        ("u32", np.array([0, 2**32 - 1, 2**31, 255, 256], "u4")),
        ("u32", np.array([2**32 - 1], "u4")),
        ("f32", np.array([-np.inf, np.inf, 0, 1e-45, -1e-45, 1.5, -1.5], "f4")),
    ],
    ids=["extremes", "all equal", "floats"],
)
def test_sort_of_keys_that_its_own_input_lacks(adapter, dtype, keys):
    n = 5003
    keys = np.random.default_rng(1).choice(keys, n)
    order = np.argsort(keys, kind="stable")
    given = [uwgpu.Input(keys.view("u4"), pad=4), uwgpu.Input(np.arange(n, dtype="u4"))]
    outputs = [uwgpu.Output("u32", n, pad=4) for _ in given]
    steps = sort.passes(bench(adapter).capabilities, dtype, sort.TILINGS[0], given, outputs)
    checks = [uwgpu.Expect(outputs[0], keys[order].view("u4")), uwgpu.Expect(outputs[1], order)]
    result = measure(adapter, uwgpu.Workload(steps, n, checks, cold=False), samples=1)
    assert (result.status, result.message) == ("ok", None)


@pytest.mark.parametrize("dtype", ["u32", "f32"])
def test_the_keys_are_unsorted_with_ties_and_use_every_digit(dtype):
    keys = sort.Keys(dtype, 2**16).values(np.arange(2**16), 5)
    assert 0.45 < np.mean(keys[1:] > keys[:-1]) < 0.55
    assert len(np.unique(keys)) == 2**16 * 14 // 16
    assert all(len(np.unique(digits)) >= 254 for digits in keys.view("u1").reshape(-1, 4).T)
    if dtype == "f32":
        assert np.isfinite(keys.view("f4")).all()


def test_a_sort_that_is_not_stable_is_wrong(adapter):
    """The first pass ranks a team's threads backwards, which changes only the order of ties."""

    def outcome(variant):
        workload = built(adapter, "sort", n=64, variant=variant)
        count, prefix, scatter, *rest = workload.steps
        backwards = scatter.wgsl.replace("1u << (thread % TEAM)", "0x8000u >> (thread % TEAM)")
        steps = [count, prefix, dataclasses.replace(scatter, wgsl=backwards), *rest]
        return measure(adapter, dataclasses.replace(workload, steps=steps, cold=False), samples=1)

    assert outcome("keys").status == "ok"
    assert outcome("pairs").status == "wrong"


def test_a_sort_refuses_a_workgroup_that_it_cannot_use(adapter):
    (result,) = uwgpu.run("sort", params={"workgroup": 96}, adapter=adapter, quick=True).results
    assert result.message == "the workgroup must be one of 16, 32, 64, 128, 256"


@pytest.mark.parametrize("variant", ["workgroup", "global"])
@pytest.mark.parametrize("data", ["uniform", "skewed"])
@pytest.mark.parametrize(
    ("n", "bins", "workgroup"), [(1, 1, 256), (4097, 256, 256), (300_007, 1000, 24)]
)
def test_histogram(each_adapter, variant, data, n, bins, workgroup):
    params = {"n": n, "bins": bins, "data": data, "variant": variant, "workgroup": workgroup}
    done = iterate(each_adapter, "histogram", "webgpu", **params)
    same(done.after[0], np.bincount(done.before[0] % bins, minlength=bins))
    if n > 1:
        assert done.after[0].max() / n == pytest.approx(0.75 * (data == "skewed"), abs=0.02)


def test_histogram_of_long_tiles_on_a_folded_grid(adapter):
    for n in (2**18 + 5, 2**23 + 5):
        done = iterate(adapter, "histogram", n=n, bins=7, workgroup=1)
        same(done.after[0], np.bincount(done.before[0] % 7))
