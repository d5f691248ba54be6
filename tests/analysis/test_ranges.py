"""The range of a ratio, on exact samples and on seeded noise."""

from collections import Counter

import numpy as np
import pytest

from support.runs import result, run
from uwgpu.analysis import compare
from uwgpu.analysis.comparison.ranges import ratio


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


@pytest.mark.parametrize("noise", [drifting, shifting])
def test_few_samples_raise_no_more_false_alarms_than_twenty(noise):
    """The simulation behind the widening. Both noises give about the 6% of a real noisy adapter."""
    random, trials, alarms = np.random.default_rng(0), 2000, {}
    for count in (3, 5, 10, 20):
        base, new = noise(random, trials, count), noise(random, trials, count)
        verdicts = Counter(
            ratio(result(a), result(b)).verdict(2)
            for a, b in zip(base.tolist(), new.tolist(), strict=True)
        )
        alarms[count] = (verdicts["faster"] + verdicts["slower"]) / trials
        if count == 3:
            low, high = np.percentile([base, new], [0, 80], axis=2)
            unwidened = np.mean((low[0] > high[1]) | (low[1] > high[0]))
    assert 0.04 < alarms[20] < 0.08
    assert max(alarms.values()) < alarms[20] + 0.02
    assert unwidened > 0.3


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
