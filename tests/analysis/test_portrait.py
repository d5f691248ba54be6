"""The portrait, on curves measured on real cards and on made-up curves with known faults."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import uwgpu
from uwgpu import KiB, MiB, Platform, Result, Run
from uwgpu.analysis.portrait import portrait
from uwgpu.catalog.probes import NOT_VISIBLE
from uwgpu_microbenchmarks.architecture.levels import Level, find_levels
from uwgpu_microbenchmarks.architecture.portrait import bandwidth_levels, latency_levels

SIZES = uwgpu.benchmarks()["memory-latency"].axes["size"].sweep


@pytest.fixture(scope="module")
def h100():
    return Run.model_validate_json(Path(__file__).with_name("h100_probes.json").read_bytes())


def lines(run):
    return {finding.name: finding.text for finding in portrait(run)}


def only(run, keep):
    return run.model_copy(update={"results": [r for r in run.results if keep(r)]})


def results(benchmark, axis, costs, samples=(1, 1.01), status="ok", **params):
    """A curve whose points take these seconds for one unit of work."""
    return [
        Result(
            benchmark=benchmark,
            params={**params, axis: x},
            status=status,
            unit=uwgpu.benchmarks()[benchmark].unit,
            amount=1,
            samples=[cost * factor for factor in samples],
            timer="gpu",
        )
        for x, cost in costs.items()
    ]


def run_of(*curves, adapter_type="discrete"):
    platform = Platform(host="native", adapter_type=adapter_type)
    return Run(platform=platform, results=[result for curve in curves for result in curve])


def staircase(*edges, base=1e-8):
    """A cost that triples past each edge."""
    return {size: base * 3 ** sum(size > edge for edge in edges) for size in SIZES}


def test_an_h100(h100):
    assert lines(h100) == {
        "Cache level 1": "ends between 128 KiB and 256 KiB; bandwidth 31.4 TB/s, latency 26.1 ns",
        "Cache level 2": "ends between 24 MiB and 48 MiB; bandwidth 8.41 TB/s, latency 151 ns",
        "Beyond level 2": "bandwidth 3.16 TB/s, latency 360 ns",
        "Subgroup size": "32 threads",
        "Bank conflict": "29.0× slower at a stride of 32 words than of 1",
        "Divergence": "31.5× slower with 32 paths than with 1",
        "Contended atomic": "202× slower in a buffer that all workgroups share (contention 16); "
        "5.7× slower in workgroup memory (contention 16)",
        "Roofline ridge": "21.2 FLOP/B, where 3.01 TB/s meets 63.7 TFLOP/s",
    }
    assert bandwidth_levels(h100)[-2].fits == 32 * MiB
    assert latency_levels(h100)[-2].fits == 24 * MiB


def test_the_shelf_where_an_h200s_first_cache_fades_is_no_level():
    h200 = Run.model_validate_json(Path(__file__).with_name("h200_caches.json").read_bytes())
    assert 768 * KiB in [level.fits for level in bandwidth_levels(h200)]
    assert lines(h200) == {
        "Cache level 1": "ends between 128 KiB and 256 KiB; bandwidth 31.4 TB/s, latency 26.0 ns",
        "Cache level 2": "ends between 24 MiB and 48 MiB; bandwidth 9.78 TB/s, latency 149 ns",
        "Beyond level 2": "bandwidth 4.71 TB/s, latency 358 ns",
    }


def test_a_bandwidth_step_past_the_end_of_the_latency_curve_stays():
    bandwidth = results("cache-bandwidth", "size", staircase(64 * KiB, 8 * MiB, base=1e-12))
    short = {size: cost for size, cost in staircase(64 * KiB).items() if size <= 8 * MiB}
    found = lines(run_of(bandwidth, results("memory-latency", "size", short)))
    assert found["Cache level 2"].startswith("ends between 8 MiB and 12 MiB")


def test_a_sweep_that_ends_inside_a_cache_does_not_name_it(h100):
    found = lines(only(h100, lambda r: r.params.get("size") in SIZES[: SIZES.index(48 * MiB)]))
    assert list(found) == ["Cache level 1", "Beyond level 1"]


def test_one_curve_gives_only_its_own_figures(h100):
    found = lines(only(h100, lambda r: r.benchmark == "memory-latency"))
    assert found["Cache level 2"] == (
        "ends between 24 MiB and 32 MiB; bandwidth not visible, latency 151 ns"
    )


def test_a_run_without_probes_has_no_portrait():
    assert portrait(run_of()) == []
    assert portrait(run_of(results("read-bandwidth", "size", staircase(MiB)))) == []


@pytest.mark.parametrize(
    "change", [{"status": "unverified"}, {"status": "wrong"}, {"samples": [1, 1.15]}]
)
def test_unverified_and_unsteady_points_show_nothing(h100, change):
    spoiled = [Result.model_validate(r.model_dump() | change) for r in h100.results]
    found = lines(run_of(spoiled))
    if "samples" in change:
        assert found.pop("Subgroup size") == "32 threads"
    assert set(found.values()) == {NOT_VISIBLE}


def test_curves_with_other_parameters_are_not_mixed():
    fast = results("cache-bandwidth", "size", dict.fromkeys(SIZES[:15], 1e-9), workgroup=256)
    slow = results("cache-bandwidth", "size", dict.fromkeys(SIZES[15:], 4e-9), workgroup=8)
    assert lines(run_of(fast, slow)) == {"Cache levels": NOT_VISIBLE}


def test_a_step_that_one_curve_lacks_is_not_given_its_figures():
    bandwidth = results("cache-bandwidth", "size", staircase(64 * KiB, base=1e-12))
    latency = results("memory-latency", "size", staircase(64 * KiB, 8 * MiB))
    assert lines(run_of(bandwidth, latency)) == {
        "Cache level 1": "ends between 64 KiB and 128 KiB; bandwidth 1.00 TB/s, latency 10.0 ns",
        "Cache level 2": "ends between 8 MiB and 12 MiB; bandwidth not visible, latency 30.0 ns",
        "Beyond level 2": "bandwidth not visible, latency 90.0 ns",
    }
    in_software = run_of(bandwidth, latency, adapter_type="software")
    assert lines(in_software) == {"Cache levels": NOT_VISIBLE}


@given(st.sampled_from(SIZES[3:10]), st.sampled_from(SIZES[14:24]), st.randoms())
def test_steps_are_found_through_mild_noise(first, second, rng):
    costs = {size: c * rng.uniform(1, 1.1) for size, c in staircase(first, second).items()}
    assert [level.fits for level in find_levels(costs)] == [first, second, SIZES[-1]]


def test_a_lone_slow_point_moves_no_step():
    costs = staircase(4 * MiB, base=1) | {256 * KiB: 5}
    assert find_levels(costs) == [
        Level(1, SIZES[0], 4 * MiB, 6 * MiB),
        Level(3, 6 * MiB, SIZES[-1], None),
    ]


@pytest.mark.parametrize(
    "costs",
    [
        {},
        dict.fromkeys(SIZES, 1),
        {size: size**0.3 for size in SIZES},
        {size: 1 + (size > MiB) * 0.3 for size in SIZES},
        {size: 1 + (MiB < size < 16 * MiB) for size in SIZES},
        staircase(MiB, base=1) | {16 * MiB: 1},
        {size: c for size, c in staircase(MiB).items() if not 256 * KiB < size < 8 * MiB},
        {16 * KiB: 1, 256 * KiB: 5, 4 * MiB: 25},
    ],
    ids=["empty", "flat", "slope", "small", "hump", "fast again", "gap", "three points"],
)
def test_a_curve_without_a_clean_step_has_no_level(costs):
    assert find_levels(costs) == []


def test_heavy_noise_on_a_software_adapter_invents_no_level():
    rng = random.Random(0)
    for _ in range(200):
        curves = [
            results(name, "size", {size: rng.choice([1, 1, 2, 3]) * 1e-8 for size in SIZES})
            for name in ("cache-bandwidth", "memory-latency")
        ]
        assert lines(run_of(*curves, adapter_type="software")) == {"Cache levels": NOT_VISIBLE}


@pytest.mark.parametrize(
    ("adapter_type", "cost", "visible"),
    [("discrete", 1.3, False), ("discrete", 2, True), ("software", 2, False)],
)
def test_a_slowdown_within_noise_is_not_visible(adapter_type, cost, visible):
    run = run_of(results("bank-conflicts", "stride", {1: 1, 32: cost}), adapter_type=adapter_type)
    assert (lines(run)["Bank conflict"] != NOT_VISIBLE) == visible


@pytest.mark.parametrize(("low", "high"), [(0.25, 8), (32, 256)])
def test_a_ridge_needs_the_slope_and_the_roof(h100, low, high):
    part = only(h100, lambda r: low <= r.params.get("intensity", 0) <= high)
    assert lines(part) == {"Roofline ridge": NOT_VISIBLE}


ODD_VALUES = st.one_of(
    st.integers(-2, 2**53), st.floats(-9e15, 9e15), st.booleans(), st.just("<b>[red]")
)


@pytest.mark.filterwarnings("error:the probe")
@given(st.data())
def test_an_uploaded_run_cannot_break_it_or_put_words_in_it(h100, data):
    index = st.integers(0, len(h100.results) - 1)
    edited = list(h100.results)
    for i in data.draw(st.lists(index, max_size=30)):
        key = data.draw(st.sampled_from(list(edited[i].settings)))
        resolved = edited[i].resolved | {key: data.draw(ODD_VALUES)}
        edited[i] = edited[i].model_copy(update={"resolved": resolved})
    assert all("red]" not in text for text in lines(run_of(edited)).values())
