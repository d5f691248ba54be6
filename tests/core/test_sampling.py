"""Stopping, throttling, scheduling and recovery, under scripted timings."""

import itertools
import re
import subprocess
import sys

import numpy as np
import pytest

import uwgpu
from support.machine import ROOT
from support.scripted import Device, busywork
from uwgpu.errors import DeviceLost, NoAdapter, OutOfMemory
from uwgpu.measurement.events import parse_event

FOUR = [busywork(name) for name in "abcd"]


class ByRound(Device):
    """Slowed by a factor that depends on how many rounds have passed."""

    def slowness(self):
        sampling = self.events[-1].kind == "working" and self.events[-1].phase == "sampling"
        return self.factor(len(self.kinds("round"))) if sampling and "work" in self.entries else 1


def by_round(*factors, **more):
    return ByRound(factor=lambda number: factors[min(number, len(factors) - 1)], **more)


def test_steady_samples_converge_at_three_of_10_to_15_ms():
    device = Device()
    (result,) = device.measure(busywork())
    assert (result.stop_reason, len(result.samples)) == ("converged", 3)
    # Each sample is followed by a single iteration, which it is held against.
    assert all(0.010 <= seconds <= 0.015 for seconds in device.submits[-6::2])
    assert device.submits[-5::2] == [1e-3] * 3


def test_a_ramping_clock_is_followed_to_the_top():
    (result,) = by_round(2, 1.6, 1.3, 1.1, 1).measure(busywork())
    assert result.value == pytest.approx(1e5)
    assert result.stop_reason == "converged"
    assert (len(result.samples), len(result.throttled_samples)) == (4, 3)


def test_samples_that_keep_improving_stop_at_ten():
    (result,) = ByRound(factor=lambda number: 0.985**number).measure(busywork())
    assert (result.stop_reason, len(result.samples)) == ("max-rounds", 10)


def test_an_exact_number_of_samples_is_taken_even_when_hot():
    results = by_round(1, 2).measure(*FOUR, samples=14)
    assert {(len(r.samples), len(r.throttled_samples), r.stop_reason) for r in results} == {
        (1, 13, "samples")
    }


def test_results_are_sampled_in_turn_in_waves_of_eight():
    device = Device()
    device.measure(*[busywork(f"b{number}") for number in range(10)])
    assert [event.index for event in device.kinds("sampled")] == [*range(8)] * 3 + [8, 9] * 3


def test_a_hot_wave_cools_down_and_recovers():
    device = by_round(1, 1.5, 1.5, 1)
    results = device.measure(*FOUR)
    assert [event.seconds for event in device.kinds("cooldown")] == [3]
    assert device.sleeps.count(3) == 1
    assert {(r.stop_reason, len(r.throttled_samples)) for r in results} == {("converged", 2)}


def test_a_device_that_stays_hot_is_given_up_on_after_three_cooldowns():
    device = by_round(1, 1.5)
    results = device.measure(*FOUR)
    assert len(device.kinds("cooldown")) == 3
    assert device.kinds("gave-up")[0].indices == [0, 1, 2, 3]
    assert all(r.stop_reason == "throttled" and "understate" in r.message for r in results)
    assert results[0].value == pytest.approx(1e5)


@pytest.mark.parametrize(
    ("adapter_type", "benchmarks", "quick"),
    [("software", FOUR, False), ("integrated", FOUR, True), ("integrated", FOUR[:1], False)],
)
def test_no_cooldown_in_software_when_quick_or_for_one_result(adapter_type, benchmarks, quick):
    device = by_round(1, 1.5, adapter_type=adapter_type)
    results = device.measure(*benchmarks, quick=quick)
    assert not device.kinds("cooldown")
    assert all(r.stop_reason == "max-rounds" and "unstable" in r.message for r in results)


def test_a_busy_host_is_not_taken_for_a_hot_device():
    def paced(name):
        steps = [busywork().function(None).steps, uwgpu.Wait()]
        return uwgpu.Benchmark(lambda _: uwgpu.Workload(steps, 1), name, "s", {})

    device = by_round(1, 1.5)
    results = device.measure(paced("a"), paced("b"))
    assert all(result.throttled_samples for result in results)
    assert not device.kinds("cooldown")


def test_the_throttling_figures_are_options():
    device = by_round(1, 1.1)
    device.measure(*FOUR, throttle=5, throttle_rounds=1, cooldown=7, max_cooldowns=1)
    assert [event.seconds for event in device.kinds("cooldown")] == [7]


@pytest.mark.parametrize(("kind", "idle"), [("discrete", 0.002), ("integrated", 0.012)])
def test_the_idle_time_suits_the_device(kind, idle):
    device = Device(kind)
    device.measure(busywork())
    assert device.sleeps == pytest.approx([idle] * 3)


class Governed(Device):
    """Like an H100: the clock collapses after a long compile, until 0.25 s of steady load."""

    slow, loaded = False, 0

    async def compile(self, kernel):
        if kernel.entry == "work":
            self.time, self.slow = self.time + 3, True
        return kernel.entry

    def submit(self, recorded):
        self.loaded = 0 if self.time - self.done > 0.001 else self.loaded
        super().submit(recorded)
        self.loaded += self.done - self.time
        self.slow = self.slow and self.loaded < self.needs

    def slowness(self):
        return 5 if self.slow else 1


def test_a_clock_that_fell_while_idle_is_brought_back_before_anything_is_timed():
    (result,) = Governed("discrete", needs=0.25).measure(
        busywork(n=uwgpu.Count(uwgpu.Auto(1, 4096)))
    )
    assert result.value == pytest.approx(1e5)
    assert (result.resolved, result.throttled_samples) == ({"n": 1024}, [])


def test_a_clock_that_falls_just_before_the_samples_is_noticed():
    class Sudden(Governed):
        async def compile(self, kernel):
            return kernel.entry

        async def read(self, buffer, into):
            self.slow |= self.events[-1].kind == "working" and self.events[-1].phase == "warming"
            await super().read(buffer, into)

    assert Sudden("discrete", needs=0.25).measure(busywork())[0].value == pytest.approx(1e5)


def test_shaders_are_compiled_together_and_a_broken_point_keeps_its_own_error():
    class Parallel(Device):
        async def compile_together(self, kernels):
            self.together = len(kernels)
            return {kernel: kernel.entry for kernel in kernels}

    device = Parallel()
    results = device.measure(*FOUR, uwgpu.Benchmark(lambda _: 1 / 0, "broken", "s", {}))
    assert [r.status for r in results] == ["ok"] * 4 + ["error"]
    # One kernel serves all four; those that are compiled alone fill and inspect their buffers.
    assert (len(device.kinds("compiling")), device.together, device.compiled) == (1, 1, 2)


def test_a_clock_that_no_load_brings_back_is_not_chased_for_ever():
    device = Governed("discrete", needs=1e9)
    device.measure(*FOUR, samples=30)
    assert device.time < 3 + 1 + 4 * 30 * 0.025  # A sample and its single iteration take 22 ms.


def test_a_lost_device_costs_only_the_active_result():
    class Fragile(Device):
        def slowness(self):
            if self.opened == 1 and len(self.kinds("sampled")) == 5:
                raise DeviceLost("the device was lost")
            return 1

    device = Fragile()
    results = device.measure(*FOUR)
    assert [r.status for r in results] == ["ok", "error", "ok", "ok"]
    assert (results[1].message, device.opened) == ("the device was lost", 2)


def test_when_no_new_device_opens_the_rest_are_errors():
    class Gone(Device):
        async def open(self, options):
            if self.opened:
                raise NoAdapter("blocked")
            return await super().open(options)

        def slowness(self):
            raise DeviceLost("lost")

    assert [r.status for r in Gone().measure(*FOUR)] == ["error"] * 4


class Small(Device):
    async def create_buffer(self, size, usage):
        if size > self.most:
            raise OutOfMemory("out of memory")
        return await super().create_buffer(size, usage)


def test_a_failed_allocation_halves_the_budget():
    grows = busywork(words=2**16, n=uwgpu.Count(uwgpu.Auto(1, 512)))
    (auto,) = Small(most=40 * uwgpu.MiB).measure(grows)
    (explicit,) = Small(most=40 * uwgpu.MiB).measure(grows, params={"n": 256})
    (hopeless,) = Small(most=0).measure(grows)
    assert (auto.status, auto.resolved) == ("ok", {"n": 128})
    assert "halved to 32 MiB" in auto.message
    assert (explicit.status, hopeless.status) == ("skipped", "error")


def test_a_sweep_reuses_buffers_and_pipelines_within_the_budget():
    device = Device()
    wide = busywork(
        words=2**14, n=uwgpu.Count(100, sweep=[100, 150]), k=uwgpu.Count(1, sweep=range(1, 51))
    )
    results = device.measure(wide, sweep=True, memory="32MiB")
    assert [r.status for r in results] == ["ok"] * 100
    assert device.peak <= 32 * uwgpu.MiB + 2**16
    assert device.compiled == 3
    assert device.created < 30


def test_events_survive_json_and_each_point_finishes_once():
    device = by_round(1, 1.5)
    device.measure(*FOUR)
    assert [parse_event(event.model_dump_json()) for event in device.events] == device.events
    assert [event.index for event in device.kinds("finished")] == [0, 1, 2, 3]
    assert [len(event.shaders) for event in device.kinds("finished")] == [1, 0, 0, 0]
    values = [event.value for event in device.kinds("sampled") if event.index == 0]
    assert all(earlier <= later for earlier, later in itertools.pairwise(values))


def test_the_sampler_needs_no_wgpu_threads_or_subprocesses():
    script = """
import _thread, os, sys, threading

def refuse(*args, **kwargs):
    raise RuntimeError("unavailable")

sys.modules.update(dict.fromkeys(["wgpu", "subprocess", "multiprocessing", "concurrent.futures"]))
threading.Thread.start = _thread.start_new_thread = os.fork = os.posix_spawn = refuse
from support.scripted import Device, busywork
print(round(Device().measure(busywork())[0].value))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT / "tests", capture_output=True, text=True
    )
    assert done.stdout.strip() == "100000", done.stderr


def test_a_bad_workload_costs_only_its_own_result_and_names_no_path(monkeypatch):
    monkeypatch.setenv("HOME", "/home/alice")

    def declaring(**resolved):
        steps = busywork().function(None).steps
        return uwgpu.Benchmark(lambda _: uwgpu.Workload(steps, 1, (), resolved), "b", "s", {})

    def loading(_):
        np.load("/home/alice/secret/w.npy")

    def listing(_):
        raise OSError("cannot list /home/alice")

    def refusing(_):
        raise uwgpu.UwgpuError("no weights at /tmp/alice/secret/w.npy")

    builds = loading, listing, refusing, sys.exit
    failing = [uwgpu.Benchmark(build, "b", "s", {}) for build in builds]
    good, bad, *errors = Device().measure(declaring(k=np.int64(3)), declaring(k=(8, 8)), *failing)
    assert repr(good.resolved) == "{'k': 3}"
    assert bad.message == "resolved.k must be a number or short text"
    assert all(r.status == "error" and not re.search("alice|secret", r.message) for r in errors)
