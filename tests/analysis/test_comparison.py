"""Pairing, differences and the gate."""

import pytest

from support.runs import result, run
from uwgpu import UsageError
from uwgpu.analysis import compare


def reasons(base, new, percent=5):
    return [failure.reason for failure in compare(base, new, fail_over=percent).failures]


def test_results_pair_by_benchmark_and_parameters_in_any_order():
    base = run(result(1, params={"n": 1, "w": 2}), result(1, params={"n": 2}), result(1, "gone"))
    new = run(result(1, "added"), result(2, params={"n": 2}), result(0.5, params={"w": 2, "n": 1}))
    comparison = compare(base, new)
    assert [pair.verdict for pair in comparison.pairs] == ["faster", "slower"]
    assert [r.benchmark for r in (*comparison.only_base, *comparison.only_new)] == ["gone", "added"]
    assert comparison.counts == {"faster": 1, "slower": 1, "same": 0, "unclear": 0}
    assert not comparison.failures


def test_the_gate_needs_the_whole_range_beyond_it():
    base = run(result(1.0))
    assert reasons(base, run(result(1.25))) == ["at least 20.0% slower"]
    assert not reasons(base, run(result(1.04)))
    assert not reasons(base, run(result(0.5)))
    assert not reasons(run(result([1.0, 1.1, 1.2])), run(result(1.25)))


def test_a_longer_latency_fails_and_a_shorter_passes():
    short, long = run(result(1, unit="s")), run(result(2, unit="s"))
    assert reasons(short, long) == ["at least 50.0% slower"]
    assert not reasons(long, short)


def test_what_fails_a_tight_gate_is_not_called_the_same():
    base, new = run(result(1.0)), run(result(1.015))
    assert compare(base, new).pairs[0].verdict == "same"
    tight = compare(base, new, fail_over=1)
    assert tight.failures
    assert tight.pairs[0].verdict == "slower"


@pytest.mark.parametrize(
    ("was", "failing"),
    [
        ("ok", {"unverified", "skipped", "wrong", "error", "missing"}),
        ("unverified", {"skipped", "wrong", "error", "missing"}),
        ("skipped", {"wrong", "error"}),
        ("wrong", {"error"}),
        ("error", {"wrong"}),
        ("absent", {"wrong", "error"}),
    ],
)
def test_which_changes_of_status_fail(was, failing):
    def having(status):
        return run() if status in ("absent", "missing") else run(result(status=status))

    for now in ("ok", "unverified", "skipped", "wrong", "error", "missing"):
        assert reasons(having(was), having(now)) == [f"was {was}, is now {now}"] * (now in failing)


@pytest.mark.parametrize(
    ("change", "said"), [({"version": 2}, "version 1 -> 2"), ({"unit": "s"}, "unit B/s -> s")]
)
def test_a_redefined_benchmark_does_not_pair(change, said):
    comparison = compare(run(result()), run(result(**change)), fail_over=5)
    assert not comparison.pairs
    assert comparison.failures
    assert comparison.differences == [f"kernel: {said}, so its results do not pair"]


def test_no_repeat_of_a_key_is_hidden():
    once = run(result(1))
    assert reasons(once, run(result(1), result(2))) == ["at least 50.0% slower"]
    assert reasons(once, run(result(status="wrong"), result(1))) == ["was ok, is now wrong"]
    assert not reasons(run(result(1), result(1)), once)
    quick, full = result(5, quick=True), result(1)
    assert compare(run(quick, full), run(full, quick)).counts["same"] == 2


def test_what_else_differs_is_listed():
    auto = {"size": "auto"}
    was = {"size": 2**30, "tiling": "a"}
    now = {"size": 2**20, "tiling": "b"}
    base = result(params=auto, resolved=was, shaders=["0" * 16], quick=True)
    new = result(params=auto, resolved=now, shaders=["1" * 16], timer="cpu", unchecked=True)
    comparison = compare(
        run(base, driver="570", features=["shader-f16"], limits={"max": 2}),
        run(new, driver="580", limits={"max": 1}),
    )
    assert comparison.pairs[0].differences == [
        "size 1GiB -> 1MiB",
        "tiling a -> b",
        "WGSL changed",
        "timer gpu -> cpu",
        "--quick only in BASE",
        "--unchecked only in NEW",
    ]
    assert comparison.differences == [
        "driver: 570 -> 580",
        "features only in BASE: shader-f16",
        "limits: max 2 -> 1",
    ]
    counted = compare(run(result(amount=1)), run(result(amount=2)))
    assert counted.pairs[0].differences == ["work 1 -> 2"]


@pytest.mark.parametrize("percent", [-1, float("nan"), float("inf")])
def test_a_gate_that_means_nothing_is_refused(percent):
    with pytest.raises(UsageError, match="percentage"):
        compare(run(result()), run(result()), fail_over=percent)
