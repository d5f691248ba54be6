"""Constraints on grids that are never listed, and the search over them."""

import itertools
import math
import random
import runpy
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import uwgpu
from support.machine import ROOT
from uwgpu import UsageError
from uwgpu.catalog import registry
from uwgpu.catalog.axes import as_axis
from uwgpu.catalog.grid import Grid
from uwgpu.tuning.importance import importance
from uwgpu.tuning.search import Search, batch_size
from uwgpu.tuning.space import Space


def benchmark(constraint=None, **axes):
    axes = {name: as_axis(name, values) for name, values in axes.items()}
    return uwgpu.Benchmark(lambda: None, "made-up", "OP/s", axes, constraint=constraint)


def swallows(a, b):
    try:
        return a < b
    except Exception:
        return False


CONSTRAINTS = [
    lambda a, b, c: a <= b and b * c == 12,
    lambda a, b, c: a in (1, 4) or {2: b, 3: c}.get(a, 0) > 2,
    lambda a, c: isinstance(a, int) and math.log2(c) % 1 == 0,
    lambda a, b, word: word is True or max(a, b) < 3,
    lambda b, c: f"{b}{c}" != "23" and c,
    lambda a, b: a.bit_length() == len(range(b)),
    swallows,
]


@given(st.sampled_from(CONSTRAINTS), st.lists(st.integers(1, 6), min_size=1, unique=True))
def test_a_grid_gives_exactly_the_points_that_its_constraint_allows(constraint, numbers):
    values = {"a": numbers, "word": [False, True], "b": numbers[::-1], "c": [1, 2, 3, 4]}
    made = benchmark(constraint, **values)
    every = [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]
    allowed = [point for point in every if made.allows(point)]
    with patch("uwgpu.catalog.grid._ASKED_ONE_BY_ONE", 0):
        grid = Grid(made, values)
    assert grid.allowed(10_000, 10_000) == allowed
    assert grid.draw(random.Random(0), 10_000) in (allowed or [None])


def test_a_sweep_of_32768_points_with_8_valid_ones_is_those_8():
    made = benchmark(
        lambda a, b, c, d, e: a == b == c == d == e, **dict.fromkeys("abcde", range(1, 9))
    )
    points = uwgpu.select([made], sweep=True)
    assert [tuple(point.params.values()) for point in points] == [(n,) * 5 for n in range(1, 9)]


def test_a_sweep_of_a_billion_points_is_listed_if_few_are_valid_and_otherwise_refused():
    axes = dict.fromkeys("abc", range(1, 1001))
    few = benchmark(lambda a, b, c: a % 500 == 0 and b == a and c < 3, **axes)
    assert len(uwgpu.select([few], sweep=True)) == 4
    asked = uwgpu.select([few], {"c": [1, 7]}, sweep=True)
    assert [(p.params["c"], few.allows(p.params)) for p in asked] == [
        (1, True),
        (1, True),
        (7, False),
    ]
    with pytest.raises(UsageError, match="uwgpu tune"):
        uwgpu.select([benchmark(lambda a, b: a >= b, **axes)], sweep=True)


def search(space, speed, trials, seed=0):
    searcher, speeds = Search(space, seed), {}
    while len(speeds) < trials and (batch := searcher.propose(speeds, batch_size(len(speeds)))):
        assert speeds.keys().isdisjoint(batch) and all(map(space.allows, batch))
        speeds |= {config: speed(**space.settings(config)) for config in batch}
    return speeds


def test_a_search_among_a_billion_points_finds_a_narrow_peak_beside_failures():
    values = {name: random.Random(1).sample(range(1, 1001), 1000) for name in "abc"}
    space = Space(benchmark(lambda a, b: a + b <= 1200, **values), {}, values)
    assert (space.listed, space.size) == (None, 10**9)

    def speed(a, b, c):
        return 0 if c > 800 else 1 / (1 + math.dist((a, b, c), (700, 300, 650)) / 200)

    # One point in 14,000 is as near as this.
    assert max(search(space, speed, 100).values()) > 1 / (1 + 25 / 200)


def test_valid_points_are_found_where_one_in_a_million_is_valid():
    values = dict.fromkeys("abcd", range(1, 1001))
    space = Space(benchmark(lambda a, b, c: a == b and b == c, **values), {}, values)
    assert space.listed is None
    assert len(search(space, lambda a, b, c, d: a + d, 20)) >= 20


def test_a_search_ends_when_it_has_tried_everything():
    values = {"workgroup": ["8x8", "auto", "16x4"], "word": ["x", "y", "z"], "n": [1.5, 3]}
    axes = values | {"workgroup": uwgpu.Workgroup("auto", dimensions=2)}
    space = Space(benchmark(**axes), {}, values)
    assert len(search(space, lambda n, **_: n, 100)) == 18


def test_the_search_comes_near_the_best_recorded_tiling_within_5_percent_of_the_points(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "perf")
    with registry.fresh():
        replay = runpy.run_path(ROOT / "perf" / "tuning_search.py")
    times = replay["read_recording"](replay["RECORDING"])
    needed = [replay["trials_to_arrive"](replay["ours"](times, seed), times) for seed in range(5)]
    assert len(times) > 2000 and max(needed) <= len(times) // 20


def test_importance_names_the_axes_that_change_the_speed():
    rng = random.Random(0)
    configs = [(rng.randrange(4), rng.randrange(100), rng.randrange(2)) for _ in range(80)]
    speeds = {(a, b, c): 2**a * 1.5**c * rng.uniform(0.98, 1.02) for a, b, c in configs}
    shares = importance(["large", "none", "small"], speeds)
    assert list(shares) == ["large", "small", "none"]
    assert shares["small"] == pytest.approx(0.06, abs=0.03) and shares["none"] < 0.001
