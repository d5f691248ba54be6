import json

import pytest

from support.server import make_result, make_run
from uwgpu_api_types import Result, Run
from uwgpu_api_types.http import (
    UPLOADED_FIELDS,
    UPLOADED_RUN_FIELDS,
    NotShareable,
    new_secret,
    ranks_request,
    upload_request,
)

PRIVATE = "/home/ada/acme_kernel.wgsl"


def test_no_text_from_an_authors_code_is_sent():
    shapes = {"size": 2**30, "workgroup": "16x16", "tiling": "128x64x8/8x4"}
    rated = make_result(
        message=PRIVATE,
        resolved=shapes | {"weights": PRIVATE},
        observed={"lanes": 32, "fused": True, "note": PRIVATE},
        passes=[{"name": PRIVATE, "seconds": 1}, {"name": "acme_blur", "seconds": 2}],
    )
    failed = make_result(None, status="error", reason="refused", message=PRIVATE)
    run = Run.model_validate(make_run(rated, failed))
    body = upload_request(run, new_secret()).body
    assert "acme" not in body + ranks_request(run).body
    first, second = json.loads(body)["results"]
    assert (first["resolved"], first["observed"]) == (shapes, {"lanes": 32, "fused": True})
    assert first["passes"] == [{"name": "pass 1", "seconds": 1}, {"name": "pass 2", "seconds": 2}]
    assert second["reason"] == "refused"
    assert run.results[0].passes[0].name == PRIVATE


def test_each_field_is_either_uploaded_or_known_to_stay():
    assert Result.model_fields.keys() - UPLOADED_FIELDS == {
        "bound",
        "message",
        "shaders",
        "value",
        "stats",
    }
    assert Run.model_fields.keys() - UPLOADED_RUN_FIELDS == {
        "results",
        "benchmarks",
        "shaders",
        "context",
        "ceilings",
        "tuning",
    }


@pytest.mark.parametrize("results", [[], [make_result(None), make_result(status="wrong")]])
def test_a_run_without_a_rate_is_not_shared(results):
    with pytest.raises(NotShareable, match="has a rate"):
        upload_request(Run.model_validate(make_run() | {"results": results}), new_secret())
