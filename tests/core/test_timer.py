"""Whatever the timestamps say, the figure is the true one: 100,000 OP/s."""

import itertools

import pytest

from support.scripted import Device, busywork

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


@pytest.mark.parametrize("factor", [0, -1, 1 / 70, 52.083])
@pytest.mark.parametrize("poll", [0, 0.1])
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
    device = Device(span=lambda seconds: seconds // 65.536e-6 * 65.536e-6, unit=1e-7)
    (result,) = device.measure(busywork())
    assert (result.value, result.timer) == (pytest.approx(1e7, 0.007), "gpu")


def test_a_polled_wait_does_not_discredit_good_timestamps():
    device = Device(poll=0.1)
    (result,) = device.measure(busywork())
    assert (rate(result), result.timer) == (pytest.approx(1, 1e-4), "gpu")
    assert (len(result.samples), len(device.kinds("round"))) == (3, 1)


def test_without_timestamps_samples_are_longer_and_labelled():
    device = Device(timestamps=False)
    (result,) = device.measure(busywork())
    assert 0.99 < rate(result) < 1
    assert (result.timer, result.message) == ("cpu", "timed by the wall clock: no GPU timestamps")
    assert device.submits[-1] >= 0.04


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
