"""A rate that the cache may have served comes with a cold one."""

import collections
import dataclasses

import pytest

import uwgpu
from support.device import measure
from support.scripted import Device, busywork
from uwgpu import Expect, Input, MiB, Output, Random, Workload
from uwgpu.blocking import complete
from uwgpu.execution.linking import Program
from uwgpu.measurement.cold import may_be_cached


class Cached(Device):
    """Work takes four times as long unless its buffer is among the last 64 MiB to be used."""

    def __init__(self, *arguments, **script):
        super().__init__("discrete", *arguments, **script)
        self.cache = collections.OrderedDict()

    def duration(self, entry, grid, buffers):
        hit = all(id(buffer) in self.cache for buffer in buffers)
        if entry in ("work", "evict"):
            for buffer in buffers:
                self.cache[id(buffer)] = buffer.size
                self.cache.move_to_end(id(buffer))
            while sum(self.cache.values()) > 64 * MiB:
                self.cache.popitem(last=False)
        return super().duration(entry, grid, buffers) * (4 if entry == "work" and not hit else 1)


def of_size(mebibytes, **workload):
    return busywork(words=int(mebibytes * MiB / 400), **{"cold": True} | workload)


@pytest.mark.parametrize("unit", [1e-7, 1e-5], ids=["short", "long"])
@pytest.mark.parametrize("mebibytes", [0.01, 1, 17, 60])
def test_both_figures_are_measured_and_either_can_be_the_value(mebibytes, unit):
    (warm,) = Cached(unit=unit).measure(of_size(mebibytes))
    (cold,) = Cached(unit=unit).measure(of_size(mebibytes), cache="cold")
    assert (warm.cache, warm.value) == ("warm", warm.warm_value)
    assert (cold.cache, cold.value) == ("cold", cold.cold_value)
    for result in (warm, cold):
        assert result.warm_value * unit == pytest.approx(1, 0.01)
        assert result.cold_value * unit == pytest.approx(0.25, 0.01)


def test_rounded_timestamps_do_not_bend_the_cold_figure():
    for mebibytes in (1, 32):
        (result,) = Cached(unit=2e-7, step=65.536e-6).measure(of_size(mebibytes))
        assert result.cold_value == pytest.approx(0.25 / 2e-7, 0.2)


def test_large_buffers_curves_and_kernels_in_registers_have_one_figure():
    curve = uwgpu.Benchmark(of_size(1).function, "curve", "OP/s", {}, curve=True)
    limits = {"maxBufferSize": 2**30, "maxStorageBufferBindingSize": 2**30}
    device = Cached()
    device.platform.limits |= limits
    results = device.measure(of_size(300), of_size(1, cold=False), curve, cache="cold")
    assert [(r.status, r.cache, r.cold_samples) for r in results] == [("ok", None, [])] * 3


@pytest.mark.parametrize(
    ("script", "options", "why"),
    [({}, {"memory": "64MiB"}, "memory budget"), ({"timestamps": False}, {}, "too coarse")],
)
def test_a_cold_figure_that_cannot_be_had_is_said_and_never_replaced(script, options, why):
    (warm,) = Cached(unit=1e-7, **script).measure(of_size(1), **options)
    (cold,) = Cached(unit=1e-7, **script).measure(of_size(1), cache="cold", **options)
    assert (warm.status, warm.cold_samples, cold.status) == ("ok", [], "skipped")
    assert "may be cached" in warm.message
    assert why in warm.message
    assert why in cold.message


@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_cold_samples_keep_to_the_memory_budget(cache):
    device = Cached(unit=1e-7)
    results = device.measure(*[of_size(17 + n) for n in range(8)], memory="320MiB", cache=cache)
    assert all(result.cold_samples for result in results)
    assert device.peak <= 321 * MiB


@pytest.mark.parametrize(
    ("size", "sample_ms"), [(4096, 10), (8 * MiB, 200)], ids=["evict", "copies"]
)
@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_a_real_copy_has_both_figures(adapter, size, sample_ms, cache):
    source, target = Input(Random("u32", size // 4)), Output("u32", size // 4)
    check = Expect(target, lambda initial, i: initial(source, i))
    workload = Workload(uwgpu.Copy(source, target), 2 * size, check)
    result = measure(adapter, workload, cache=cache, sample_ms=sample_ms, timer="gpu")
    assert (result.status, result.cache) == ("ok", cache), result.message
    assert result.warm_value > 0 < result.cold_value


class Forgetful(Cached):
    """The timestamps of a lone iteration that follows an eviction span almost nothing."""

    evicted = False

    def submit(self, recorded):
        super().submit(recorded)
        if recorded.entries:
            self.evicted = "evict" in recorded.entries

    def span(self, seconds):
        return seconds / 250 if self.evicted else seconds


def test_timestamps_that_make_cold_far_faster_than_warm_are_not_believed():
    (result,) = Forgetful(unit=2e-6).measure(of_size(1))
    assert result.warm_value == pytest.approx(1 / 2e-6, 0.01)
    assert result.cold_value == pytest.approx(0.25 / 2e-6, 0.15)
    assert "timestamps contradict" in result.message


def test_only_the_ranges_in_use_count_towards_what_a_cache_must_hold():
    arena, platform = Input(Random("u32", 2**28)), Cached().platform
    ranges = arena.range(0, 2 * MiB), arena.range(MiB, 2 * MiB), arena.range(64 * MiB, MiB)
    target = Output("u32", MiB)
    program = Program(Workload([uwgpu.Copy(part, target) for part in ranges], 1))
    assert program.working_set == 8 * MiB
    assert may_be_cached(program, platform)


@pytest.mark.parametrize(("cache", "is_cold"), [("warm", False), ("cold", True)])
def test_a_point_that_asks_only_for_its_value_is_cold_only_if_that_is_its_value(cache, is_cold):
    device, (point,) = Cached(), uwgpu.select([of_size(1)])
    points = [dataclasses.replace(point, value_only=True)]
    stream = uwgpu.measure(points, device.open, uwgpu.Options(cache=cache), device)
    events = iter(lambda: complete(anext(stream, None)), None)
    (result,) = [event.result for event in events if event.kind == "finished"]
    assert (result.status, bool(result.cold_samples)) == ("ok", is_cold)
