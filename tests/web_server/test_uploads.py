import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import uwgpu
from support.bad_documents import full_run
from support.server import make_result, make_run
from uwgpu import MiB, Run
from uwgpu_api_types import parse_run
from uwgpu_api_types.http import (
    MAX_BODY_BYTES,
    MAX_UPLOAD_RESULTS,
    SECRET_HEADER,
    new_secret,
    ranks_request,
    upload_request,
)


def delete(api, run, secret):
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    return api.client.delete(f"/api/v1/runs/{run['id']}", headers=headers).status_code


def test_a_run_comes_back_exactly_as_it_was_sent(api):
    rng = random.Random(0)
    odd = "'); DROP TABLE runs; -- \x00 \"\\ $1 {x} µ 😀"
    run = make_run(
        make_result(
            samples=[rng.uniform(0.1, 1) for _ in range(1000)],
            throttled_samples=[1e6, 0.1 + 0.2],
            cpu_samples=[1e-12],
            passes=[{"name": odd, "seconds": 1 / 3}],
            stop_reason="throttled",
            observed={"subgroup_size": 32},
            work={"flop": 1 / 3, "bytes": 1e24},
            checked={"elements": 2**53, "of": 2**53, "iterations": 3},
            cache="warm",
            cold_samples=[0.7, 1 / 7],
        ),
        make_result(cache="cold", warm_samples=[0.1]),
        make_result(None, reason="limit"),
        make_result(None, "own", {"a": True, "b": 1, "c": 1.0, "d": odd, "e": 2**53, "f": 1e-300}),
        device=odd,
        limits={"maxBufferSize": 2**64 - 1},
        implementation="dawn",
        compiler=odd,
        device_class="phone",
    ) | {"complete": False}
    receipt = api.share(run)
    assert receipt["url"] == f"/runs/{run['id']}"
    stored = parse_run(api.client.get(f"/api/v1/runs/{run['id']}").data)
    assert stored == Run.model_validate(run)
    assert [type(stored.results[-1].params[k]) for k in "abc"] == [bool, int, float]
    assert api.stats(device=odd)["by_device"][0]["device"] == odd


VALUES = st.dictionaries(
    st.sampled_from(["size", "workgroup", "a.b", "_"]),
    st.booleans()
    | st.integers(-(2**53), 2**53)
    | st.floats(-(2.0**53), 2.0**53)
    | st.text(max_size=9),
)
RESULTS = st.builds(
    make_result,
    st.none() | st.floats(1e-9, 1e6),
    params=VALUES,
    resolved=VALUES,
    observed=VALUES,
    cpu_samples=st.lists(st.floats(1e-12, 1e6)),
)


@settings(max_examples=40)
@given(st.lists(RESULTS, min_size=1, max_size=4), st.text(max_size=20))
def test_any_valid_run_is_stored_exactly_and_breaks_no_query(api, results, label):
    run = make_run(*results, device=label, browser=label)
    api.share(run)
    stored = api.get(f"/runs/{run['id']}")
    assert Run.model_validate(stored) == Run.model_validate(run)
    assert api.post(stored).status_code == 200
    api.get(f"/runs/{run['id']}/ranks")
    for question in ("stats", "choices", "recommendation"):
        api.get(f"/benchmarks/buffer-to-buffer/{question}", small=1, browser=label)


def test_the_value_is_derived_whatever_the_client_says(api):
    api.share(make_run(make_result(2e9) | {"value": 9e12}))
    assert api.stats()["by_params"][0]["best"] == 2e9


def test_a_repeat_is_stored_once_however_it_is_spelled(api):
    run = make_run(make_result(), make_result(params={"workgroup": 64}))
    api.share(run)
    saved = Run.model_validate(run | {"shaders": {"0" * 16: "fn main() {}"}})
    saved.results[0].params = dict(reversed(saved.results[0].params.items()))
    body = saved.model_dump_json(indent=1).encode("utf-8-sig")
    reply = api.client.post("/api/v1/runs", data=body, content_type="application/json")
    assert reply.status_code == 200
    assert api.stats()["count"] == 2
    assert api.get(f"/runs/{run['id']}")["shaders"] == {}


@pytest.mark.parametrize("change", [{"results": [make_result(1e9)]}, make_run(os="Windows")])
def test_the_same_id_with_other_content_conflicts(api, change):
    run = make_run()
    api.share(run)
    reply = api.post(run | change | {"id": run["id"], "created_at": run["created_at"]})
    assert (reply.status_code, reply.json["field"]) == (409, "id")
    assert Run.model_validate(api.get(f"/runs/{run['id']}")) == Run.model_validate(run)


def test_only_the_secret_deletes_a_run_and_all_of_it(api):
    run, other = make_run(device="Private name"), make_run()
    secret, others = api.share(run)["secret"], api.share(other)["secret"]
    assert api.stats()["count"] == 2
    assert [delete(api, run, given) for given in (None, others, "é")] == [401, 403, 403]
    assert [delete(api, run, secret) for _ in range(2)] == [204, 404]
    api.get(f"/runs/{run['id']}", 404)
    assert api.stats()["count"] == 1
    assert api.get("/choices")["device"] == ["Card A"]
    assert b"Private" not in api.download("csv")
    api.share(make_run(device="Card B"), make_run(device="Private name"))
    assert api.stats(device="Private name")["count"] == 1


def test_a_retry_gets_the_secret_and_a_stranger_does_not(api):
    run, secret = make_run(), new_secret()
    assert api.post(run, headers={SECRET_HEADER: secret}).json["secret"] == secret
    public, guess = api.get(f"/runs/{run['id']}"), new_secret()
    for headers in ({}, {SECRET_HEADER: guess}):
        reply = api.post(public, headers=headers)
        assert (reply.status_code, reply.json["secret"]) == (200, None)
    assert delete(api, run, guess) == 403
    retry = api.post(run, headers={SECRET_HEADER: secret})
    assert (retry.status_code, retry.json["secret"]) == (200, secret)
    assert delete(api, run, secret) == 204
    assert api.post(run, headers={SECRET_HEADER: "weak"}).json["field"] == SECRET_HEADER


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        (make_result(samples=[float("nan")]), "results.1.samples.0"),
        (make_result(samples=[1, float("inf")]), "results.1.samples.1"),
        (make_result(samples=[-1]), "results.1.samples.0"),
        (make_result(samples=[0]), "results.1.samples.0"),
        (make_result(samples=[]), "results.1"),
        (make_result(amount=-1), "results.1.amount"),
        (make_result(unit="FLOP/s"), "results.1.unit"),
        (make_result(None, unit="s"), "results.1.unit"),
        (make_result(1e14), "results.1.value"),
        (make_result(samples=[1e-6]) | {"value": 1e9}, "results.1.value"),
        (make_result(1e17, "matmul"), "results.1.value"),
        (make_result(1e-11, "submit-latency"), "results.1.value"),
        (make_result(1e18, "unknown"), "results.1.value"),
        (make_result(hostname="mine"), "results.1.hostname"),
    ],
)
def test_one_bad_result_refuses_the_run_and_names_the_field(api, fault, field):
    reply = api.post(make_run(make_result(), fault))
    assert (reply.status_code, reply.json["field"]) == (422, field)
    assert api.get("/runs")["total"] == 0


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        (b"", 400, "body"),
        (json.dumps(make_run()).encode()[:-9], 400, "body"),
        (b'{"a": "\xff"}', 400, "body"),
        (b'{"a": "\\ud800"}', 400, "body"),
        (b"[" * 100_000, 400, "body"),
        (json.dumps(make_run()).encode("utf-16"), 400, "body"),
        (b"[]", 422, "body"),
        (json.dumps(make_run() | {"schema_version": 99}), 422, "schema_version"),
        (json.dumps(make_run() | {"results": []}), 422, "results"),
        (json.dumps({k: v for k, v in make_run().items() if k != "id"}), 422, "id"),
        (json.dumps(make_run(*[make_result(None)] * (MAX_UPLOAD_RESULTS + 1))), 413, "results"),
    ],
    ids=lambda value: "" if len(str(value)) > 30 else None,
)
def test_a_bad_body_is_refused(api, body, status, field):
    reply = api.client.post("/api/v1/runs", data=body, content_type="application/json")
    assert (reply.status_code, reply.json["field"]) == (status, field)


def test_another_sites_form_cannot_post_a_run(api):
    reply = api.client.post("/api/v1/runs", data=json.dumps(make_run()), content_type="text/plain")
    assert reply.status_code == 415


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (make_result(status="unverified"), "unverified"),
        (make_result(status="wrong"), "no rate"),
        (make_result(cache="cold", warm_samples=[0.5]), "cold caches"),
        (make_result(benchmark="mine"), "does not know"),
        (make_result(version=99), "another version"),
        (make_result(params={"colour": "red"}), "parameters"),
        (make_result(params={"size": "1GiB"}), "parameters"),
        (make_result(params={"size": 2**30 + 1}), "parameters"),
        (make_result(params={"workgroup": "256"}), "parameters"),
        (make_result(params={"workgroup": True}), "parameters"),
        (make_result() | {"params": {"size": "auto"}}, "parameters"),
    ],
)
def test_some_results_are_stored_but_never_ranked(api, result, reason):
    run = make_run(result)
    receipt = api.share(run)
    (group,) = receipt["unranked"]
    assert (receipt["ranked"], group["results"]) == (0, [0])
    assert reason in group["reason"]
    wide = {"software": 1, "quick": 1, "small": 1}
    assert api.stats(**wide, version=result["version"])["count"] == 0
    assert reason in api.get(f"/runs/{run['id']}/ranks", **wide)["ranks"][0]["reason"]
    assert len(api.get(f"/runs/{run['id']}")["results"]) == 1


def test_true_does_not_spoil_the_ranking_of_one(api):
    results = [make_result(params={"workgroup": value}) for value in (True, 1, 1.0)]
    assert [api.share(make_run(result))["ranked"] for result in results] == [0, 1, 1]
    assert [row["count"] for row in api.stats()["by_params"]] == [2]


@pytest.mark.parametrize(
    ("result", "ranked"),
    [
        (make_result(resolved={"size": 128 * MiB}), 1),
        (make_result(resolved={"size": 64 * MiB}), 0),
        (make_result(params={"size": 64 * MiB}, resolved={"size": 1024 * MiB}), 0),
        (make_result(resolved={}, amount=MiB), 0),
        (make_result(benchmark="membw-per-thread", amount=MiB), 0),
        (make_result(benchmark="cache-bandwidth", params={"size": MiB}, amount=MiB), 1),
        (make_result(benchmark="upload", params={"size": MiB}, amount=MiB), 1),
    ],
)
def test_only_peak_bandwidths_need_128_mib(api, result, ranked):
    assert api.share(make_run(result))["ranked"] == ranked


def test_a_full_sweep_is_well_within_the_limits_and_all_of_it_can_rank(api):
    samples = [1 + i / 7e3 for i in range(10)]
    results = [
        make_result(1e6, p.benchmark.name, p.params, samples=samples, cpu_samples=samples)
        for p in uwgpu.select(["all"], sweep=True)
    ]
    run = make_run(*results)
    request = upload_request(Run.model_validate(run), new_secret())
    assert len(results) < MAX_UPLOAD_RESULTS / 2
    assert len(request.body) < MAX_BODY_BYTES / 2
    reply = api.client.post(request.path, data=request.body, headers=request.headers)
    assert reply.status_code == 201
    ranks = api.get(f"/runs/{run['id']}/ranks", small=1)["ranks"]
    assert [rank["position"] for rank in ranks] == [1] * len(results)


def test_an_internal_error_shows_nothing_of_itself(api, monkeypatch):
    def fail(*_):
        raise RuntimeError("/secret/path")

    monkeypatch.setattr(api.service, "add", fail)
    reply = api.post(make_run())
    assert reply.status_code == 500
    assert reply.json == {"error": "the server failed; its log has the cause", "field": None}


def test_a_point_that_a_run_repeats_is_ranked_once(api):
    receipt = api.client.post("/api/v1/runs", json=make_run(*[make_result()] * 5)).json
    assert (receipt["results"], receipt["ranked"]) == (5, 1)
    assert receipt["unranked"][0]["results"] == [1, 2, 3, 4]


def test_sizes_and_switches_give_a_run_no_second_place_in_a_ranking(api):
    sizes = [make_result(40e12, resolved={"size": 2**30 + 4 * i}) for i in range(100)]
    lesser = [make_result(None), make_result(quick=True), make_result(resolved={"size": MiB})]
    assert api.share(make_run(*lesser, make_result(4e11), *sizes))["ranked"] == 1
    (row,) = api.stats(quick=1, small=1)["by_params"]
    assert (row["count"], row["median"]) == (1, 4e11)


def test_a_cold_value_is_not_placed_among_warm_ones(api):
    api.share(make_run(make_result(cache="warm", cold_samples=[2])))
    request = ranks_request(Run.model_validate(make_run(make_result(cache="cold"))))
    (rank,) = api.client.post(request.path, data=request.body, headers=request.headers).json[
        "ranks"
    ]
    assert (rank["position"], api.stats()["count"]) == (None, 1)


def test_what_only_a_saved_run_has_is_dropped(api):
    run = full_run() | {"context": {"branch": "secret-plan"}, "ceilings": {"memory": 1}}
    api.share(run)
    stored = api.get(f"/runs/{run['id']}")
    assert not any(stored[name] for name in ("context", "tuning", "ceilings", "benchmarks"))
    assert stored["results"][0]["bound"] is None
    assert api.post(run).status_code == 200
