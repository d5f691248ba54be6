import random

import numpy as np
import pytest

from support.server import make_result, make_run, sweep
from uwgpu import GiB, MiB, Run
from uwgpu.analysis import headline_benchmarks
from uwgpu_api_types.http import ranks_request

COPY = "/benchmarks/buffer-to-buffer"
HIDDEN = {"host": "browser", "device": "", "architecture": "hopper", "backend": "WebGPU"}


def test_quartiles_agree_with_numpy_for_each_device_and_point(api):
    rng, values = random.Random(0), {}
    for _ in range(30):
        device, results = rng.choice("ABC"), []
        for workgroup in rng.sample([32, 64, 256], 2):
            value = rng.uniform(1e9, 1e12)
            results.append(make_result(value, params={"workgroup": workgroup}))
            for key in ((workgroup, device), (workgroup, None)):
                values.setdefault(key, []).append(value)
        api.share(make_run(*results, device=device, os=rng.choice(["Linux", "Windows"])))
    stats = api.stats()
    rows = stats["by_params"] + stats["by_device"]
    assert (stats["count"], len(rows), stats["truncated"]) == (60, len(values), False)
    for row in rows:
        own = values[row["params"]["workgroup"], row.get("device")]
        figures = [row[name] for name in ("q1", "median", "q3", "best")]
        assert figures == pytest.approx(np.quantile(own, [0.25, 0.5, 0.75, 1]), rel=1e-12)
        assert row["count"] == len(own)
    first = stats["by_device"][:3]
    assert {row["params"]["workgroup"] for row in first} == {256}
    assert first == sorted(first, key=lambda row: -row["median"])
    cut = api.stats(limit=2)
    assert (cut["by_device"], cut["truncated"], cut["count"]) == (first[:2], True, 60)


def test_for_a_latency_lower_is_better(api):
    for device, value in {"slow": 9e-4, "quick": 1e-4, "middling": 5e-4}.items():
        api.share(make_run(make_result(value, "submit-latency"), device=device))
    stats = api.stats("submit-latency")
    assert stats["by_params"][0]["best"] == 1e-4
    assert [row["device"] for row in stats["by_device"]] == ["quick", "middling", "slow"]
    rank = api.get("/benchmarks/submit-latency/rank", value=2e-4)
    assert (rank["position"], rank["out_of"], rank["beats"]) == (2, 4, 2 / 3)


def test_auto_results_rank_together_and_show_their_sizes(api):
    runs = [make_run(make_result(resolved={"size": size})) for size in (GiB, 256 * MiB, GiB)]
    api.share(*runs, make_run(make_result(params={"size": GiB})))
    auto, explicit = api.stats()["by_params"]
    assert (auto["count"], auto["sizes"]) == (3, [{"size": 256 * MiB}, {"size": GiB}])
    assert (explicit["count"], explicit["sizes"]) == (1, [])
    assert api.stats(param=["size=1GiB", "workgroup=256"])["by_params"] == [explicit]


def test_what_stays_out_unless_asked_for(api):
    api.share(make_run(make_result(1e9), make_result(2e9, unchecked=True)))
    left_out = {
        "software": make_run(make_result(3e9), adapter_type="software"),
        "quick": make_run(make_result(4e9, quick=True)),
        "small": make_run(make_result(5e9, resolved={"size": MiB})),
    }
    for run in left_out.values():
        assert "only on request" in api.share(run)["unranked"][0]["reason"]

    def seen(**query):
        (row,) = api.stats(**query)["by_params"]
        assert api.get(f"{COPY}/rank", value=1, **query)["out_of"] == row["count"] + 1
        assert api.get("/profile", **query)["benchmarks"]["buffer-to-buffer"].items() <= row.items()
        return row["count"], row["best"]

    assert seen() == (1, 1e9)
    assert seen(unchecked="true") == (1, 2e9)
    assert [seen(**{name: "true"}) for name in left_out] == [(2, 3e9), (2, 4e9), (2, 5e9)]


def test_filters_and_their_choices(api):
    api.share(
        make_run(make_result(), make_result(params={"workgroup": 8})),
        make_run(device="Card B", vendor="amd", backend="D3D12", os="Windows"),
        make_run(**HIDDEN, browser="Firefox 153"),
        make_run(**HIDDEN, browser="Firefox 154"),
        make_run(make_result(1e12, "matmul"), device="Only matmul"),
        make_run(device="llvmpipe", adapter_type="software"),
    )
    choices = api.get(f"{COPY}/choices")
    assert choices == {
        "device_class": ["desktop"],
        "vendor": ["amd", "nvidia"],
        "device": ["Card A", "Card B", "NVIDIA Hopper on Linux"],
        "backend": ["D3D12", "Vulkan", "WebGPU"],
        "os": ["Linux", "Windows"],
        "browser": ["Firefox"],
        "host": ["browser", "native"],
        "version": [api.stats()["version"]],
        "params": {"size": ["auto"], "workgroup": [8, 256]},
    }
    assert "Only matmul" in api.get("/choices")["device"]
    assert "llvmpipe" in api.get(f"{COPY}/choices", software=1)["device"]
    for query, count in [
        ({"vendor": "AMD"}, 1),
        ({"device": "card a"}, 2),
        ({"backend": "WebGPU", "os": ""}, 2),
        ({"os": "Linux", "host": "native"}, 2),
        ({"host": "Native"}, 3),
        ({"vendor": ["AMD", "intel"], "os": ["Linux", "windows"]}, 1),
        ({"browser": ["Firefox 153", "Firefox 154"], "device_class": "Desktop"}, 2),
        ({"param": ["workgroup=8", "workgroup=256"], "device": "Card A"}, 2),
        ({"device_class": "phone"}, 0),
        ({"browser": "firefox"}, 2),
        ({"browser": "Firefox 154"}, 1),
        ({"device": "' OR 1=1 --"}, 0),
        ({"device": "%"}, 0),
    ]:
        assert api.stats(**query)["count"] == count, query
    (hidden,) = api.stats(host="browser")["by_device"]
    assert (hidden["device"], hidden["model_known"]) == ("NVIDIA Hopper on Linux", False)


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"colour": "red"}, "colour"),
        ({"colour": ""}, "colour"),
        ({"host": "cloud"}, "host"),
        ({"device_class": ["phone", "watch"]}, "device_class"),
        ({"software": "perhaps"}, "software"),
        ({"param": "colour=red"}, "param"),
        ({"param": "size=big"}, "param"),
        ({"param": "size"}, "param.0"),
    ],
)
def test_an_unknown_filter_is_refused_by_name(api, query, field):
    assert api.get(f"{COPY}/stats", 422, **query)["field"] == field
    assert api.get("/export.csv", 422, benchmark="buffer-to-buffer", **query)["field"] == field


def test_unknown_names_are_not_found(api):
    assert "matmul" in api.get("/benchmarks/matmull/stats", 404)["error"]
    assert api.get("/runs/nonsense", 404)["field"] == "id"
    assert api.get("/nothing", 404)["error"] == "not found"


def test_a_run_ranks_alike_before_and_after_it_is_shared(api):
    api.share(*(make_run(make_result(value)) for value in (1e9, 2e9, 3e9, 4e9)))
    api.share(make_run(make_result(9e9, unchecked=True), make_result(None)))
    run = make_run(
        make_result(3e9),
        make_result(3e9, unchecked=True),
        make_result(3e9, params={"workgroup": 8}),
        make_result(3e9, quick=True),
        device="My own card",
    )
    request = ranks_request(Run.model_validate(run))
    assert "My own card" not in request.body
    before = api.client.post(request.path, data=request.body, headers=request.headers).json
    assert [(r["position"], r["out_of"], r["beats"]) for r in before["ranks"]] == [
        (2, 5, 0.5),
        (2, 2, 0),
        (1, 1, None),
        (None, None, None),
    ]
    assert api.get("/runs")["total"] == 5
    api.share(run)
    assert api.get(f"/runs/{run['id']}/ranks") == before


def test_a_repeat_within_a_run_has_no_rank_and_says_why(api):
    receipt = api.share(make_run(make_result(), make_result()))
    first, repeat = api.get(f"/runs/{receipt['id']}/ranks")["ranks"]
    assert (first["position"], repeat["position"], api.stats()["count"]) == (1, None, 1)
    assert repeat["reason"] == receipt["unranked"][0]["reason"]


def test_devices_are_ranked_at_default_points(api):
    api.share(
        make_run(make_result(1e9), make_result(9e12, params={"workgroup": 8}), device="Slow"),
        make_run(make_result(5e12, "matmul"), device="No copy"),
        make_run(make_result(2e9), make_result(1e12, "matmul"), device="Fast"),
    )
    assert [
        (device["device"], {name: s["median"] for name, s in device["benchmarks"].items()})
        for device in api.get("/devices")["devices"]
    ] == [
        ("Fast", {"buffer-to-buffer": 2e9, "matmul": 1e12}),
        ("Slow", {"buffer-to-buffer": 1e9}),
        ("No copy", {"matmul": 5e12}),
    ]
    recent = api.get("/runs", limit=2)
    assert (recent["total"], [run["device"] for run in recent["runs"]]) == (3, ["Fast", "No copy"])


def test_every_headline_is_a_benchmark(api):
    assert api.get("/devices")["benchmarks"] == headline_benchmarks()
    assert {entry["name"] for entry in api.get("/benchmarks")} > set(headline_benchmarks())


def test_curves_are_each_devices_fullest_run(api):
    others = [make_result(1e12, "matmul"), make_result(unchecked=True), make_result(version=9)]
    full = make_run(*sweep({8: 1e9, 64: 2e9}, size=MiB), *others)
    api.share(full, make_run(), make_run(device="Card B"))
    first, second = api.get(f"{COPY}/curves")["runs"]
    assert (first["id"], [r["value"] for r in first["results"]]) == (full["id"], [1e9, 2e9])
    assert first["benchmarks"]["buffer-to-buffer"]["plots"]
    assert second["platform"]["device"] == "Card B"


def test_reads_are_cached_but_people_see_their_own_run(api, monkeypatch):
    now = [1e9]
    monkeypatch.setattr("uwgpu_web_server.rankings.cache.monotonic", lambda: now[0])

    def count(address):
        reply = api.client.get(f"/api/v1{COPY}/stats", environ_base={"REMOTE_ADDR": address})
        return reply.json["count"]

    def upload(address):
        api.post(make_run(), environ_base={"REMOTE_ADDR": address})

    assert count("reader") == 0
    upload("writer")
    assert [count("reader"), count("writer")] == [0, 1]
    upload("writer")
    now[0] += 6
    assert count("reader") == 2
