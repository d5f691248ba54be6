"""Whatever the timestamps say, the figure is the true one: 100,000 OP/s."""

import itertools

import pytest

import uwgpu
from support.scripted import WGSL, Device, busywork

TRUE_RATE = 1e5


def rate(result):
    assert result.status == "ok", result.message
    return result.value / TRUE_RATE


@pytest.mark.parametrize("period", [1.0, 52.083])
def test_ticks_are_scaled_by_the_period(period):
    (result,) = Device(timestamp_period=period).measure(busywork())
    assert (rate(result), result.timer) == (pytest.approx(1, 1e-4), "gpu")


def test_both_clocks_are_recorded():
    (result,) = Device().measure(busywork())
    assert len(result.cpu_samples) == len(result.samples) == 3
    assert all(cpu > gpu for cpu, gpu in zip(result.cpu_samples, result.samples, strict=True))


@pytest.mark.parametrize("factor", [0, -1, 1 / 70, 1 / 2.5, 52.083])
@pytest.mark.parametrize("poll", [0, 0.015, 0.1])
def test_unsound_timestamps_give_way_to_the_wall_clock(factor, poll):
    device = Device(span=lambda seconds: seconds * factor, poll=poll)
    (result,) = device.measure(busywork())
    assert result.timer == "cpu"
    assert "wall clock" in result.message
    assert (0.94 if poll else 0.99) < rate(result) <= 1
    assert max(device.submits) < (0.6 if poll else 0.2)


def test_short_timestamps_are_caught_on_tiny_dispatches_too():
    (result,) = Device(span=lambda seconds: seconds / 70, unit=2e-8).measure(busywork())
    assert result.timer == "cpu"
    assert result.value == pytest.approx(5e7, 0.01)


@pytest.mark.parametrize("glitch", [0, -1, 0.1])
def test_an_occasional_bad_timestamp_is_discarded(glitch):
    factors = itertools.cycle([1, glitch])
    (result,) = Device(span=lambda seconds: seconds * next(factors)).measure(busywork())
    assert (rate(result), result.timer) == (pytest.approx(1, 1e-4), "gpu")


def test_rounded_timestamps_cost_under_one_percent():
    device = Device(step=65.536e-6, unit=1e-7)
    (result,) = device.measure(busywork())
    assert (result.value, result.timer) == (pytest.approx(1e7, 0.007), "gpu")


def test_a_polled_wait_does_not_discredit_good_timestamps():
    device = Device(poll=0.1)
    (result,) = device.measure(busywork())
    assert (rate(result), result.timer) == (pytest.approx(1, 1e-4), "gpu")


def test_without_timestamps_samples_are_longer_and_labelled():
    device = Device(timestamps=False)
    (result,) = device.measure(busywork())
    assert 0.99 < rate(result) < 1
    assert (result.timer, result.message) == ("cpu", "timed by the wall clock: no GPU timestamps")
    assert len([seconds for seconds in device.submits if seconds >= 0.04]) >= len(result.samples)


def test_a_timer_that_was_asked_for_is_never_swapped():
    (absent,) = Device(timestamps=False).measure(busywork(), timer="gpu")
    (unsound,) = Device(span=lambda seconds: 0).measure(busywork(), timer="gpu")
    (chosen,) = Device().measure(busywork(), timer="cpu")
    assert (absent.status, absent.message) == ("skipped", "needs the feature timestamp-query")
    assert (unsound.status, unsound.value) == ("error", None)
    assert (chosen.timer, chosen.message) == ("cpu", None)


def test_a_disturbed_sample_is_dropped():
    class Hidden(Device):
        def slowness(self):
            if len(self.submits) == 4 and "work" in self.entries:
                self.interruptions += 1
                return 0.7
            return 1

    device = Hidden()
    (result,) = device.measure(busywork())
    assert device.interruptions == 1
    assert rate(result) == pytest.approx(1, 1e-4)


@pytest.mark.parametrize("turn", [0, 1, 2])
def test_one_plausibly_short_timestamp_does_not_become_the_headline(turn):
    class Glitchy(Device):
        def span(self, seconds):
            sampling = getattr(self.events[-1], "phase", "") == "sampling"
            return seconds * (0.55 if sampling and len(self.kinds("round")) == turn else 1)

    (result,) = Glitchy().measure(busywork())
    assert (rate(result), result.throttled_samples) == (pytest.approx(1, 1e-4), [])


def test_short_timestamps_are_caught_under_a_poll_in_a_quick_run():
    (result,) = Device(span=lambda seconds: seconds / 3, poll=0.1).measure(busywork(), quick=True)
    assert (result.timer, rate(result) <= 1) == ("cpu", True)


def in_passes(*grids):
    out = uwgpu.Output("u32", 1)
    steps = [uwgpu.Dispatch(WGSL, [out], n, label=f"pass {at}") for at, n in enumerate(grids)]
    workload = uwgpu.Workload(steps, 1, uwgpu.Expect(out, 0))
    return uwgpu.Benchmark(lambda _: workload, "passes", "s", {})


def test_any_number_of_passes_is_timed():
    (result,) = Device().measure(in_passes(*range(1, 201)), passes=True)
    assert [p.name for p in result.passes] == [f"pass {at}" for at in range(200)]
    assert [p.seconds for p in result.passes] == pytest.approx([1e-5 * n for n in range(1, 201)])


@pytest.mark.parametrize("step", [65.536e-6, 1e-4])
def test_passes_shorter_than_a_step_of_the_timestamps_get_their_true_time(step):
    (result,) = Device(step=step).measure(in_passes(2, 15, 300), passes=True)
    assert [p.seconds for p in result.passes] == pytest.approx([2e-5, 1.5e-4, 3e-3], 0.15)


def test_a_pass_that_no_mean_resolves_is_named_and_has_no_time():
    (result,) = Device(step=1e-4, unit=1e-8).measure(in_passes(1, 60_000), passes=True)
    assert [p.name for p in result.passes] == ["pass 1"]
    assert result.message == "too short for this timer to time alone: pass 0"


class Leftovers(Device):
    """An iteration's time depends on how many have run since the buffers were last filled."""

    since_fill = 0

    def duration(self, entry, grid, buffers):
        seconds = super().duration(entry, grid, buffers)
        if entry == "main":
            self.since_fill = 0
        if entry != "work":
            return seconds
        self.since_fill += 1
        return seconds * self.share(self.since_fill - 1)


@pytest.mark.parametrize(
    "share",
    [
        lambda k: 0.01 if k else 1,
        lambda k: 0.8 if k else 1,
        lambda k: 1 if k < 5 else 0.1,
        lambda k: 0.95**k,
        lambda k: 1 + k,
    ],
    ids=["done", "a-fifth-less", "done-later", "converging", "growing"],
)
@pytest.mark.parametrize("unit", [1e-7, 1e-5])
def test_repeats_that_differ_from_a_first_iteration_are_not_timed(share, unit):
    (result,) = Leftovers(share=share, unit=unit).measure(busywork())
    assert result.value * unit == pytest.approx(1, 1e-3)
    assert "one iteration at a time" in result.message


def test_leftovers_are_noticed_when_batches_begin_only_after_the_warm_up():
    class Ramping(Leftovers):
        def slowness(self):
            return 1.2 if len(self.submits) < 2 else 1

    device = Ramping(share=lambda k: 0.001 if k else 1, unit=7.5e-5)
    assert device.measure(busywork())[0].value == pytest.approx(1 / 7.5e-5, 1e-3)


def test_the_launch_cost_of_a_lone_iteration_is_not_taken_for_leftovers():
    class Launching(Device):
        def submit(self, recorded):
            recorded.seconds += 5e-6
            super().submit(recorded)

    (result,) = Launching(unit=2e-8).measure(busywork())
    assert (result.value, result.message) == (pytest.approx(5e7, 1e-3), None)
