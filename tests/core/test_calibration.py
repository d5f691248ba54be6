"""Auto sizes, the watchdog and the choice among candidates, under scripted timings."""

import itertools

import pytest

import uwgpu
from support.scripted import WGSL, Device, busywork
from uwgpu import Auto, Count, MiB
from uwgpu.catalog.selection import pin

GROWING = busywork(n=Count(Auto(1, 32768)))


def work(workgroups, amount, **resolved):
    dispatch = uwgpu.Dispatch(WGSL, [uwgpu.Output("u32", 1)], workgroups)
    return uwgpu.Workload(dispatch, amount, resolved=resolved)


@pytest.mark.parametrize(("unit", "n"), [(1e-3, 8), (1e-5, 1024), (1e-8, 32768), (0.05, 1)])
def test_a_size_grows_at_most_fourfold_until_10_ms_or_its_limit(unit, n):
    device = Device(unit=unit)
    (result,) = device.measure(GROWING)
    assert (result.params, result.resolved) == ({"n": "auto"}, {"n": n})
    assert device.grids[0] == 1
    assert all(later <= 4 * earlier for earlier, later in itertools.pairwise(device.grids))


def test_a_slow_first_run_does_not_stop_growth():
    class Lazy(Device):
        def slowness(self):
            return 1 if self.submits else 30_000 if "work" in self.entries else 1

    assert Lazy().measure(GROWING)[0].resolved == {"n": 1024}


@pytest.mark.parametrize(
    ("device", "options", "n"),
    [
        (Device(unit=1e-9), {}, 128),
        (Device(unit=1e-9), {"memory": "40MiB"}, 32),
        (Device(unit=1e-9), {"quick": True}, 64),
    ],
)
def test_limits_and_the_budget_bound_a_size(device, options, n):
    (result,) = device.measure(busywork(words=MiB // 4, n=Count(Auto(1, 256))), **options)
    assert result.resolved == {"n": n}


@pytest.mark.parametrize(
    ("kind", "os", "mebibytes"),
    [("discrete", "Linux", 3072), ("integrated", "macOS", 1024), ("unknown", "Android", 256)],
)
def test_the_budget_suits_the_device(kind, os, mebibytes):
    assert uwgpu.Options().memory_budget(Device(kind, os=os).platform) == mebibytes * MiB


def test_an_explicit_size_runs_as_it_is_or_is_skipped_before_it_is_tried():
    device = Device(unit=1e-4)
    runs, outlasts = device.measure(GROWING, params={"n": [5001, 60000]})
    assert (runs.status, runs.amount, runs.resolved) == ("ok", 5001, {})
    assert (outlasts.status, outlasts.value) == ("skipped", None)
    assert "watchdog" in outlasts.message
    assert max(device.submits) < 1


def test_a_size_beyond_a_limit_is_skipped_without_any_work():
    device = Device()
    (result,) = device.measure(GROWING, params={"n": 70000})
    assert "maxComputeWorkgroupsPerDimension" in result.message
    assert not device.grids


@pytest.mark.parametrize(("costs", "n"), [([8, 1, 2], 1024), ([40, 1], 256)])
def test_a_sweep_chooses_sizes_once(costs, n):
    axes = {"n": Count(Auto(1, 1024)), "cost": Count(1)}
    sweep = uwgpu.Benchmark(lambda _, n, cost: work(n * cost, n), "sweep", "OP/s", axes)
    results = Device().measure(sweep, params={"cost": costs})
    assert [r.resolved for r in results] == [{"n": n}] * len(costs)


def test_sizes_do_not_depend_on_what_else_runs():
    hogs = [busywork(f"hog{k}", words=MiB // 4, n=Count(Auto(1, 256))) for k in range(3)]
    results = Device(unit=1e-9).measure(*hogs, memory="100MiB")
    assert [r.resolved for r in results] == [{"n": 64}] * 3


def test_a_device_that_is_not_full_keeps_growing_past_the_budget():
    class Wide(Device):
        """Has room for 64 threads at once; the grid's height stands for the loop."""

        def duration(self, entry, grid, buffers):
            return 0.05 * max(1, grid / 64) if entry == "work" else 1e-6

    axes = {"threads": Count(Auto(1, 4096)), "trips": Count(Auto(1, 64))}
    loop = uwgpu.Benchmark(lambda _, threads, trips: work(threads, threads), "loop", "OP/s", axes)
    (result,) = Wide().measure(loop, params={"trips": 1})
    assert result.value == pytest.approx(64 / 0.05)


def candidates(*costs):
    def build(_, n):
        return [work(cost * n, n, cost=cost) for cost in costs]

    return uwgpu.Benchmark(build, "tiled", "OP/s", {"n": Count(Auto(1, 8))})


@pytest.mark.parametrize(("costs", "chosen"), [((100, 98), 100), ((100, 120, 96), 96)])
def test_the_first_candidate_stays_unless_another_wins_by_three_percent(costs, chosen):
    (result,) = Device().measure(candidates(*costs))
    assert result.resolved["cost"] == chosen
    assert result.value == pytest.approx(1e5 / chosen)


def test_a_pin_keeps_the_sizes_the_candidate_and_the_sample_count(monkeypatch):
    device = Device(unit=5e-5)
    (before,) = device.measure(candidates(100, 50), samples=7)
    points = pin(uwgpu.Run(platform=device.platform, results=[before]), [candidates(10, 50)])
    monkeypatch.setattr(uwgpu, "select", lambda *_, **__: points)
    (after,) = Device(unit=1e-7).measure()
    assert after.resolved == before.resolved == {"n": 2, "cost": 50}
    assert (after.key, len(after.samples)) == (before.key, 7)
