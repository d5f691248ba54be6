"""How the gate takes turns, on a simulated GPU whose noise and drift are known."""

import random

import pytest

import uwgpu
from uwgpu.measurement.events import Finished, Opened
from uwgpu_cli.gating.rounds import measure_in_turns
from uwgpu_cli.gating.sides import Side

POINTS = uwgpu.select([uwgpu.Benchmark(print, "kernel", "OP/s", {})])


class Gpu:
    """Each sample is slowed by noise, and each turn by a little more drift than the last."""

    def __init__(self, seed, noise, drift=0.0):
        self.random, self.noise, self.drift = random.Random(seed), noise, drift
        self.turns = []

    def sample(self, seconds):
        slowed = 1 + self.random.expovariate(1 / self.noise)
        return seconds * slowed * (1 + self.drift * len(self.turns))


class Version:
    """A host with one version of the kernel."""

    def __init__(self, gpu, name, seconds):
        self.gpu, self.name, self.seconds = gpu, name, seconds

    def measure(self, points, options):
        self.gpu.turns.append(self.name)
        yield Opened(platform=uwgpu.Platform(host="native"))
        (point,) = points
        samples = [self.gpu.sample(self.seconds) for _ in range(point.samples)]
        timed = {"amount": 1, "samples": samples, "timer": "gpu"}
        result = uwgpu.Result(benchmark="kernel", status="ok", unit="OP/s", **timed)
        yield Finished(index=0, result=result)


def fails(gpu, slowdown, budget=600):
    base, new = Version(gpu, "base", 0.01), Version(gpu, "new", 0.01 * slowdown)
    sides = [Side(POINTS, host, uwgpu.Options()) for host in (base, new)]
    return bool(measure_in_turns(*sides, [], 2, budget, lambda line: None).failures)


@pytest.mark.parametrize(("noise", "drift"), [(0.001, 0), (0.001, 0.002), (0.01, 0)])
def test_three_percent_is_caught_and_no_change_is_not(noise, drift):
    assert all(fails(Gpu(seed, noise, drift), 1.03) for seed in range(20))
    assert not any(fails(Gpu(seed, noise, drift), 1) for seed in range(20))


def test_a_noisy_machine_raises_no_false_alarm():
    assert not any(fails(Gpu(seed, noise=0.2), 1) for seed in range(10))


def test_the_sides_take_turns_at_going_first_and_a_clear_pass_ends_early():
    gpu = Gpu(0, noise=0.0001)
    assert not fails(gpu, 1)
    assert gpu.turns == ["base", "new", "new", "base"]


def test_noise_gets_more_rounds_until_the_budget_is_used():
    patient, hurried = Gpu(0, noise=0.2), Gpu(0, noise=0.2)
    fails(patient, 0.9)
    fails(hurried, 0.9, budget=0)
    assert len(patient.turns) > 16 and len(hurried.turns) == 4


class DisturbedGpu(Gpu):
    """Other work makes the baseline's first turn a hundred times as long."""

    def sample(self, seconds):
        return super().sample(seconds) * (100 if self.turns == ["base"] else 1)


@pytest.mark.parametrize("slowdown", [1.1, 3.5, 60])
def test_a_disturbed_turn_hides_no_slowdown_when_the_budget_is_used(slowdown):
    assert all(fails(DisturbedGpu(seed, noise=0.01), slowdown, budget=0) for seed in range(10))


def test_the_rounds_of_a_suspect_end_and_raise_no_false_alarm():
    gpus = [Gpu(seed, noise=0.2) for seed in range(100)]
    assert not any(fails(gpu, 1, budget=0) for gpu in gpus)
    assert 4 < max(len(gpu.turns) for gpu in gpus) <= 24
