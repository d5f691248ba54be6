import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from support.server import make_result, make_run
from uwgpu_api_types import MAX_SAMPLES, Platform, Result, Run, Stats
from uwgpu_api_types.http import Entries, ExportQuery, RankQuery, StatsQuery, Upload
from uwgpu_api_types.statistics import student_t95

BOUNDS = {
    "string": [{"maxLength", "enum", "const", "format"}],
    "array": [{"maxItems"}],
    "integer": [{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}],
    "number": [{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}],
}


def unbounded(schema, path=""):
    """The places in a JSON schema that take input of any size."""
    if isinstance(schema, list):
        schema = dict(enumerate(schema))
    if not isinstance(schema, dict):
        return
    kind = str(schema.get("type"))
    if any(not needed & schema.keys() for needed in BOUNDS.get(kind, [])):
        yield path
    closed = schema.get("additionalProperties") is False and "patternProperties" not in schema
    if kind == "object" and not closed and "maxProperties" not in schema:
        yield path
    for key, part in schema.items():
        if key not in ("examples", "propertyNames"):
            yield from unbounded(part, f"{path}/{key}")


@pytest.mark.parametrize("model", [Run, Upload, Entries, StatsQuery, RankQuery, ExportQuery])
def test_every_string_list_and_number_has_bounds(model):
    assert list(unbounded(model.model_json_schema())) == []


def test_the_search_for_bounds_can_fail():
    schema = {"a": {"type": "string"}, "b": [{"type": "number", "minimum": 0}], "type": "object"}
    assert list(unbounded(schema)) == ["", "/a", "/b/0"]


@pytest.mark.parametrize(
    "fault",
    [
        {"samples": [float("nan")]},
        {"samples": [0]},
        {"samples": [1] * (MAX_SAMPLES + 1)},
        {"cpu_samples": [-1]},
        {"amount": float("inf")},
        {"amount": None},
        {"timer": None},
        {"params": {"x": float("nan")}},
        {"params": {"x": 10**31}},
        {"params": {"x": [1]}},
        {"params": {"bad key": 1}},
        {"benchmark": "name\n"},
        {"message": "\ud800"},
        {"unit": "=1/s"},
    ],
    ids=lambda fault: ascii(fault)[:40],
)
def test_a_result_refuses(fault):
    with pytest.raises(ValidationError):
        Result.model_validate(make_result() | fault)


def test_a_platform_has_no_place_for_a_host_name():
    with pytest.raises(ValidationError):
        Platform(host="native", hostname="mine")


@pytest.mark.parametrize("model", [Run, Upload])
def test_value_and_stats_are_never_trusted(model):
    lies = {"value": 1e30, "stats": Stats.of([7]).model_dump()}
    rate, latency, wrong = model.model_validate(
        make_run(
            make_result(amount=8, samples=[4, 2, 3]) | lies,
            make_result(unit="s", amount=8, samples=[4, 2, 3]) | lies,
            make_result(status="wrong") | lies,
        )
    ).results
    assert (rate.value, rate.speed, latency.value, latency.speed) == (4, 4, 0.25, 4)
    assert rate.stats == (Stats.of([2, 3, 4]) if model is Run else None)
    assert (wrong.value, wrong.stats) == (None, None)


@given(st.lists(st.floats(1e-12, 1e6), min_size=1, max_size=30), st.floats(1e-9, 1e24))
def test_any_samples_give_true_statistics_and_survive_json(samples, amount):
    result = Result.model_validate(make_result(samples=samples, amount=amount))
    stats = result.stats
    assert (stats.min, stats.max) == (min(samples), max(samples))
    assert stats.mean == pytest.approx(statistics.fmean(samples), rel=1e-12)
    assert stats.median == statistics.median(samples)
    if len(samples) == 1:
        assert (stats.stddev, stats.ci95) == (0, None)
    else:
        assert stats.stddev == pytest.approx(statistics.stdev(samples), abs=1e-12 * stats.max)
    assert Result.model_validate_json(result.model_dump_json()) == result


def test_the_interval_is_students():
    assert Stats.of([1, 2, 3]).ci95 == pytest.approx(4.3027 / 3**0.5)
    for degrees, quantile in {1: 12.706, 9: 2.262, 10: 2.228, 30: 2.042, 999: 1.962}.items():
        assert student_t95(degrees) == pytest.approx(quantile, abs=1e-3)


def test_statistics_describe_the_throttled_samples_too_and_the_value_does_not():
    slow = make_result(amount=8, samples=[2, 3], throttled_samples=[10], cold_samples=[4, 5])
    result = Result.model_validate(slow | {"cache": "warm"})
    assert result.stats == Stats.of([2, 3, 10])
    assert (result.stats.max, result.stats.median, result.stats.mean) == (10, 3, 5)
    assert (result.value, result.warm_value, result.cold_value) == (4, 4, 2)
