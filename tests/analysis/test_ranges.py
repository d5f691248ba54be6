"""The range of a ratio, on exact samples and on seeded noise."""

import numpy as np
import pytest

from support.runs import result, run
from uwgpu.analysis import compare, compare_rounds
from uwgpu.analysis.comparison.ranges import ratio, ratio_of_rounds


def test_twenty_samples_range_from_the_best_to_the_80th_percentile():
    base, new = np.linspace(1.0, 1.2, 20), np.linspace(2.0, 2.1, 20)
    measured = ratio(result(base), result(new))
    assert measured.best == pytest.approx(0.5)
    assert measured.low == pytest.approx(1.0 / np.percentile(new, 80))
    assert measured.high == pytest.approx(np.percentile(base, 80) / 2.0)
    assert str(measured) == "0.500x (0.481 to 0.580)"


def test_fewer_samples_of_the_same_spread_widen_the_range():
    highs = [
        ratio(each := result(np.linspace(1.0, 1.1, count)), each).high
        for count in (2, 3, 10, 20, 50)
    ]
    assert highs[0] > highs[1] > highs[2] > highs[3] == pytest.approx(highs[4])


def test_throttled_samples_count():
    base = result([1.0] * 10, throttled_samples=[2.0] * 10)
    assert ratio(base, result([1.5] * 20)).verdict(2) == "unclear"


def test_few_noisy_samples_may_have_missed_their_best():
    assert ratio(result(1.0), result([1.05, 1.15, 1.2])).verdict(2) == "unclear"


def test_one_sample_shows_only_a_large_change():
    verdicts = [ratio(result([1.0]), result([t])).verdict(2) for t in (1.0, 1.3, 2.0, 0.5)]
    assert verdicts == ["unclear", "unclear", "slower", "faster"]


@pytest.mark.parametrize("unit", ["B/s", "s"])
def test_less_time_for_a_unit_of_work_is_faster(unit):
    base = result(1.0, unit=unit, amount=100)
    assert ratio(base, result(0.5, unit=unit, amount=100)).best == pytest.approx(2)
    assert ratio(base, result(2.0, unit=unit, amount=400)).best == pytest.approx(2)


def drifting(random, trials, count):
    """Load that comes and goes more slowly than samples are taken."""
    load = random.normal(size=(trials, count))
    for index in range(1, count):
        load[:, index] = 0.85 * load[:, index - 1] + (1 - 0.85**2) ** 0.5 * load[:, index]
    return np.exp(0.1 * np.exp(0.6 * load))


def shifting(random, trials, count):
    """Each run has its own level, and each sample its own delay."""
    return np.exp(random.normal(0, 0.05, (trials, 1)) + random.exponential(0.1, (trials, count)))


def plain_rule(base, new):
    """The yardstick: which trials are false alarms by a rule that leaves no sample out."""
    low, high = np.percentile(np.log([base, new]), [0, 80], axis=2)
    margin = (high - low) * 5 * max(1 / (base.shape[1] - 1) - 1 / 19, 0)
    low, high = low - margin, high + margin
    return (low[0] > high[1]) | (low[1] > high[0])


def false_alarms(noise, count, trials):
    """The shares of trials of an unchanged kernel that we and the yardstick call a change."""
    random = np.random.default_rng(0)
    base, new = noise(random, trials, count), noise(random, trials, count)
    verdicts = [
        ratio(result(a), result(b)).verdict(2)
        for a, b in zip(base.tolist(), new.tolist(), strict=True)
    ]
    return np.isin(verdicts, ["faster", "slower"]).mean(), plain_rule(base, new).mean()


@pytest.mark.parametrize("noise", [drifting, shifting])
@pytest.mark.parametrize("count", [2, 3, 4, 5, 10, 20])
def test_leaving_out_an_outlier_adds_no_false_alarms(noise, count):
    """Both noises give about the 6% of a real noisy adapter at 20 samples."""
    ours, yardstick = false_alarms(noise, count, trials=5000)
    assert ours <= yardstick < 0.1
    assert count < 20 or ours > 0.04


@pytest.mark.parametrize("count", range(2, 12))
@pytest.mark.parametrize("outlier", [1.05, 1.3, 3, 1000])
def test_one_slow_sample_hides_no_large_slowdown(count, outlier):
    random = np.random.default_rng(count)
    for spread in (1.0001, 1.01, 1.05):
        base = [*random.uniform(1, spread, count - 1), outlier * spread]
        assert compare(run(result(base)), run(result(2.0)), fail_over=5).failures


@pytest.mark.parametrize("count", range(3, 12))
def test_one_slow_sample_hides_no_small_slowdown_on_a_quiet_gpu(count):
    base = [*np.linspace(1, 1.0005, count - 1), 1.25]
    assert compare(run(result(base)), run(result(1.03)), fail_over=2).failures


def test_the_range_of_rounds_is_the_sign_tests():
    assert ratio_of_rounds(range(1, 8)) is None
    assert ratio_of_rounds(range(1, 9)) == (4.5, 1, 8)
    assert ratio_of_rounds(range(1, 21)) == (10.5, 4, 17)


def gate_by_rounds(random, noise, slowdown, most):
    """Whether a gate fails that takes rounds of three samples a side while it is undecided."""
    load = noise(random, 1, 6 * most).reshape(most, 2, 3)
    rounds = []
    for number, turns in enumerate(load):
        base, new = turns[::-1] if number % 2 else turns
        rounds.append((run(result(base)), run(result(new * slowdown))))
        if number and not (comparison := compare_rounds(rounds, fail_over=2)).undecided:
            break
    return bool(comparison.failures)


@pytest.mark.parametrize("noise", [drifting, shifting])
def test_more_rounds_show_a_slowdown_that_is_smaller_than_the_noise(noise):
    random = np.random.default_rng(0)

    def failed(slowdown, most):
        return sum(gate_by_rounds(random, noise, slowdown, most) for _ in range(40))

    assert failed(1.08, most=3) < 12
    assert failed(1.08, most=40) >= 36
    assert failed(1.0, most=40) == 0


@pytest.mark.parametrize("count", [3, 4, 10])
def test_a_quiet_gpu_passes_unchanged_and_fails_five_percent_slower(count):
    random = np.random.default_rng(count)

    def quiet(time):
        return run(result(time * random.uniform(1, 1.002, count)))

    for _ in range(200):
        unchanged = compare(quiet(1.0), quiet(1.0), fail_over=2)
        assert not unchanged.failures
        assert unchanged.pairs[0].verdict == "same"
        assert compare(quiet(1.0), quiet(1.05), fail_over=2).failures
