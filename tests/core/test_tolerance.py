"""The default tolerance lets rounding through, and nothing else, whatever stands beside a value."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uwgpu.workload.tolerance import Tolerance, skipped_updates

DEFAULT = Tolerance(None, None)


def passes(actual, expected, tolerance=DEFAULT, survey=None):
    actual, expected = np.asarray(actual, np.float32), np.asarray(expected, np.float64)
    return tolerance.passes(actual, expected, expected if survey is None else survey)


@given(
    st.sampled_from([-1e4, -65504, -1e9, 1e30, -3.4e38, -np.inf]),
    st.sampled_from([1e-6, 0.1, 300]),
    st.sampled_from([(1, 1), (1, 2), (3, 4000), (40, 60), (900, 3000), (3000, 900)]),
    st.booleans(),
    st.integers(0, 99),
)
def test_no_share_of_masks_hides_a_wrong_value(mask, scale, counts, added, seed):
    real, masked = counts
    expected = scale * np.random.default_rng(seed).uniform(1, 2, real + masked)
    expected[real:] = mask + expected[real:] * added
    actual = expected.copy()
    assert passes(actual, expected).all()
    actual[0] *= 1.001
    assert not passes(actual, expected)[0]


@pytest.mark.parametrize("mask", [-100, 999, -1000])
@pytest.mark.parametrize("real", [1, 3, 7])
def test_a_small_constant_mask_does_not_hide_a_few_wrong_values(mask, real):
    expected = np.repeat([0.1, mask], [real, 500])
    assert passes(expected, expected).all()
    assert not passes(np.where(expected == 0.1, 0.1005, expected), expected)[:real].any()


def test_several_kinds_of_sentinel_are_all_set_aside():
    expected = np.repeat([0.1, -1e9, 1e30], [10, 300, 700])
    assert not passes(np.where(expected == 0.1, 0.101, expected), expected)[:10].any()


def test_zeros_among_masks_must_be_zero():
    expected = np.repeat([0, -1e9], [100, 900])
    assert not passes(np.where(expected == 0, 0.01, expected), expected)[:100].any()


def test_a_real_value_that_the_survey_missed_is_not_excused_by_its_masks():
    assert not passes([777, -1e9], [0.1, -1e9], survey=np.full(16384, -1e9))[0]


@given(
    st.sampled_from([1e-12, 1e-3, 1, 1e3, 1e9]), st.sampled_from([0, 0.3, 0.9]), st.integers(0, 99)
)
def test_sums_that_cancel_pass_at_any_scale_and_among_zeros(scale, zeros, seed):
    rng = np.random.default_rng(seed)
    terms = (scale * rng.normal(size=(32, 2000))).astype(np.float32)
    terms[:, rng.random(2000) < zeros] = 0
    assert passes(terms.sum(axis=0), terms.sum(axis=0, dtype=np.float64)).all()


def test_a_sum_that_should_be_zero_passes_beside_equal_values():
    assert passes(np.repeat([5, 3e-7], [80, 20]), np.repeat([5, 1e-16], [80, 20])).all()


@pytest.mark.parametrize(
    ("actual", "expected", "good"),
    [(np.inf, np.inf, True), (1e38, np.inf, False), (np.inf, 1, False), (np.nan, np.nan, False)],
)
def test_infinities_must_be_equal_and_nan_never_is(actual, expected, good):
    assert passes([actual, 1], [expected, 1])[0] == good


def test_a_given_tolerance_is_all_that_is_allowed():
    assert passes([1.05, 1.2], [1, 1], Tolerance(0, 0.1)).tolist() == [True, False]
    assert passes([1, 1.0000002], [1, 1], Tolerance(0, None)).tolist() == [True, False]


def test_the_reference_as_its_type_holds_it_passes():
    assert passes([0.1, 0, 0], [0.1, 1e-60, 1e-39], Tolerance(0, None)).all()
    assert not passes([0], [1e-37])[0]
    halves = DEFAULT.passes(np.zeros(2, np.float16), np.array([1e-9, 1e-5]), np.array([1e-9]))
    assert halves.tolist() == [True, False]


def test_a_real_output_does_not_pass_for_a_complex_reference():
    expected = np.array([1 + 2j, 1 + 1e-12j])
    assert DEFAULT.passes(np.ones(2, np.float32), expected, expected).tolist() == [False, True]


def test_a_run_of_skipped_updates_is_found_in_records_and_a_lone_one_is_not():
    before = np.ones(100, [("at", "f4", 3), ("id", "u4")])
    expected = before.copy()
    expected["at"] += 1e-6
    actual = expected.copy()
    actual[5], actual[40:50] = before[5], before[40:50]
    assert np.flatnonzero(skipped_updates(actual, expected, before)).tolist() == [*range(40, 50)]
