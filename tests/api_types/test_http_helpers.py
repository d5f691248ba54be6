import json
from urllib.parse import parse_qsl

import pytest

from support.server import make_result, make_run
from uwgpu_api_types import Run
from uwgpu_api_types.http import (
    BenchmarkFilters,
    Problem,
    Upload,
    new_secret,
    ranks_request,
    upload_request,
)
from uwgpu_api_types.spreadsheet import defuse

SAVED = Run.model_validate(
    make_run(make_result(shaders=["0" * 16]))
    | {"shaders": {"0" * 16: "private kernel"}, "benchmarks": {"x": {"group": "private"}}}
)


def test_an_upload_leaves_out_descriptions_and_shaders():
    body = upload_request(SAVED, new_secret()).body
    assert "private" not in body
    assert "shaders" not in body
    (sent,), (saved,) = Upload.model_validate_json(body).results, SAVED.results
    assert (sent.samples, sent.value) == (saved.samples, saved.value)


def test_asking_for_ranks_sends_no_id_platform_or_samples():
    body = json.loads(ranks_request(SAVED).body)
    assert body.keys() == {"software", "entries"}
    assert body["entries"][0]["value"] == SAVED.results[0].value
    assert not {"samples", "message"} & body["entries"][0].keys()


def test_filters_survive_a_query_string():
    filters = BenchmarkFilters(device="A & B=µ", quick=True, version=1, param=["n=1", "w=8x8"])
    assert BenchmarkFilters.from_query(parse_qsl(filters.to_query())) == filters
    assert BenchmarkFilters.from_query([("os", ""), ("param", "")]).to_query() == ""


def test_a_proxys_error_page_is_a_problem_too():
    assert str(Problem.read(422, '{"error": "no", "field": "id"}')) == "id: no"
    assert "502" in str(Problem.read(502, b"<html>"))


@pytest.mark.parametrize("text", ["=A1", "+1", "-1", "@x", "\tx", "\rx", " \n=A1"])
def test_a_formula_is_defused(text):
    assert defuse(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "RTX 4090", "a=b", " x", "x\n=A1"])
def test_other_text_is_left_alone(text):
    assert defuse(text) == text
