"""Pairing, differences and the gate."""

import pytest

from support.runs import result, run
from uwgpu import UsageError
from uwgpu.analysis import compare, compare_rounds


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
        ("wrong", {"wrong", "error"}),
        ("error", {"wrong", "error"}),
        ("absent", {"wrong", "error"}),
    ],
)
def test_which_changes_of_status_fail(was, failing):
    def having(status):
        return run() if status in ("absent", "missing") else run(result(status=status))

    for now in ("ok", "unverified", "skipped", "wrong", "error", "missing"):
        reason = f"is still {now}" if was == now else f"was {was}, is now {now}"
        assert reasons(having(was), having(now)) == ([reason] if now in failing else [])


def test_an_interrupted_run_is_no_baseline_and_passes_no_gate():
    whole = run(result())
    cut = whole.model_copy(update={"complete": False})
    with pytest.raises(UsageError, match="baseline was interrupted"):
        compare(cut, whole, fail_over=5)
    assert reasons(whole, cut) == ["the new run was interrupted"]
    assert compare(cut, whole).differences == ["BASE was interrupted"]


def test_a_cold_value_is_compared_with_a_cold_one_or_with_none():
    warm = result(1, cache="warm", cold_samples=[4] * 3)
    cold = result(4, cache="cold", cold_samples=[4] * 3, warm_samples=[1] * 3)
    for base, new, kind in [(warm, cold, "cold"), (cold, warm, "warm"), (result(1), cold, "warm")]:
        (pair,) = compare(run(base), run(new)).pairs
        assert (pair.verdict, pair.base.value) == ("same", pair.new.value)
        assert pair.differences[-1] == f"both figures are the {kind} ones"
    slower_cold = result(8, cache="cold", cold_samples=[8] * 3, warm_samples=[1] * 3)
    assert reasons(run(warm), run(slower_cold)) == ["at least 50.0% slower"]
    gated = compare(run(result(4)), run(result(4, cache="cold")), fail_over=5)
    assert gated.pairs[0].ratio is None
    assert "do not compare" in gated.failures[0].reason


def test_a_key_pairs_a_changed_default_with_the_old_one():
    def at(seconds, n, tile):
        return result(seconds, params={"n": n, "tile": tile})

    base = run(at(1, 1, 8), at(1, 2, 8), at(5, 2, 16))
    new = run(at(2, 1, 32), at(5, 2, 16), at(1, 2, 8), at(9, 2, 64))
    comparison = compare(base, new, fail_over=5, key=lambda r: r.params["n"])
    assert [pair.verdict for pair in comparison.pairs] == ["same", "same", "slower"]
    assert comparison.pairs[-1].differences == ["tile 8 -> 32"]
    assert [r.params["tile"] for r in comparison.only_new] == [64]


def test_rounds_pool_their_samples_and_keep_a_failure():
    first = run(result(1, "a"), result([1, 1.1], "b")), run(result(1, "a"), result([1, 1.1], "b"))
    assert [p.new.benchmark for p in compare_rounds([first], fail_over=5).undecided] == ["b"]
    again = run(result(1, "b")), run(result(2, "b", amount=2e6))
    comparison = compare_rounds([first, again, again], fail_over=5)
    assert [len(pair.new.samples) for pair in comparison.pairs] == [3, 8]
    assert not comparison.undecided
    assert not comparison.failures
    wrong_once = run(result(1, "b")), run(result(1, "b", status="wrong"))
    (failure,) = compare_rounds([first, wrong_once, again], fail_over=5).failures
    assert failure.reason == "was ok, is now wrong"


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


def test_counting_more_work_for_the_same_point_hides_no_slowdown_from_the_gate():
    def judged(new):
        return compare_rounds([(run(result(1, resolved={"n": 1})), run(new))], fail_over=2)

    (failure,) = judged(result(2, amount=2e6, resolved={"n": 1})).failures
    assert failure.reason == "at least 50.0% slower"
    assert judged(result(1, amount=2e6, resolved={"n": 1})).counts["same"] == 1
    assert judged(result(2, amount=2e6, resolved={"n": 2})).counts["same"] == 1
