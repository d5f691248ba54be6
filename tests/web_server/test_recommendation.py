import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import uwgpu
from support import fleet
from support.server import make_result, make_run, sweep
from uwgpu import GiB

COPY = "/benchmarks/buffer-to-buffer"
GRID = uwgpu.benchmarks()["buffer-to-buffer"].axes["workgroup"].sweep
PEAKED = {size: 4e11 * min(size / 256, 256 / size) for size in GRID}
"""Fastest at 256."""


def recommended(api):
    return api.get(f"{COPY}/recommendation")["recommended"]


def test_a_fast_card_does_not_decide_the_recommendation(api):
    api.share(
        make_run(*sweep({64: 900e9, 128: 300e9, 256: 3000e9, 512: 3000e9}), device="Fast"),
        *(
            make_run(*sweep({64: 10e9, 128: 9e9, 256: 2e9, 512: None}), device=name)
            for name in "abc"
        ),
        make_run(*sweep({128: 5e9})),
        make_run(*sweep({64: None, 128: None})),
    )
    answer = api.get(f"{COPY}/recommendation")
    assert (answer["runs"], answer["recommended"]) == (4, 64)
    assert [list(score.values()) for score in answer["scores"]] == [
        pytest.approx([64, 1, np.quantile([0.3, 1, 1, 1], 0.1), 0, 4, 4]),
        pytest.approx([128, 0.9, np.quantile([0.1, 0.9, 0.9, 0.9], 0.1), 0, 4, 4]),
        pytest.approx([256, 0.2, 0.2, 0, 4, 4]),
        pytest.approx([512, 1, 1, 0.75, 4, 4]),
    ]
    assert api.get(f"{COPY}/recommendation", device="Fast")["recommended"] == 256
    assert api.get(f"{COPY}/recommendation", vendor="none")["recommended"] is None
    assert api.get(f"{COPY}/recommendation", 422, axis="colour")["field"] == "axis"


def test_scores_compare_like_with_like(api):
    api.share(
        make_run(*sweep({64: 1e9, 128: 2e9}, size=GiB), *sweep({64: 8e9, 128: 8e9}, size=2 * GiB)),
        make_run(*sweep({1: 4e-6, 64: 2e-6}, "dispatch-overhead")),
    )

    def medians(path, **query):
        return [score["median"] for score in api.get(f"{path}/recommendation", **query)["scores"]]

    assert medians(COPY) == [0.75, 1]
    assert medians(COPY, param=["size=1GiB", "workgroup=64"]) == [0.5, 1]
    assert medians("/benchmarks/dispatch-overhead") == [0.5, 1]


def test_a_recommendation_is_for_one_variant(api):
    tiled = sweep({"16x16": 8e12, "16x8": 9e12}, "matmul")
    naive = sweep({"16x16": 1e12, "16x8": 1e12, "32x8": 2e12}, "matmul", variant="naive")
    api.share(make_run(*tiled, *naive))

    def advice(**query):
        answer = api.get("/benchmarks/matmul/recommendation", **query)
        return answer["recommended"], len(answer["scores"]), answer["held"]

    assert advice() == ("16x8", 2, {"variant": "tiled"})
    assert advice(param="variant=naive") == ("32x8", 3, {"variant": "naive"})
    assert advice(axis="variant") == ("tiled", 2, {})


@pytest.mark.parametrize("status", ["wrong", "error", "skipped"])
def test_a_size_that_fails_at_some_points_is_not_recommended(api, status):
    failed = make_result(None, params={"workgroup": 128, "size": 2 * GiB}, status=status)
    fine = sweep({64: 1e9, 128: 2e9}, size=GiB) + sweep({64: 1e9}, size=2 * GiB)
    api.share(make_run(*fine, failed))
    answer = api.get(f"{COPY}/recommendation")
    assert [score["skipped"] for score in answer["scores"]] == [0, 0.5]
    assert answer["recommended"] == 64


@pytest.mark.parametrize("device", ["Card A", "Card {}"])
def test_runs_that_tried_only_poor_sizes_change_nothing(api, device):
    api.share(make_run(*sweep(PEAKED)))
    poor = sweep({8: PEAKED[8], 16: PEAKED[16]})
    api.share(*(make_run(*poor, device=device.format(n)) for n in range(12)))
    answer = api.get(f"{COPY}/recommendation")
    assert (answer["recommended"], answer["devices"]) == (256, 1)
    assert {score["value"]: score["median"] for score in answer["scores"]}[16] == 16 / 256


def test_a_phone_that_shares_twelve_times_has_one_vote(api):
    api.share(*(make_run(*sweep(PEAKED), device=f"Card {n}") for n in range(12)))
    for n in range(12):
        api.share(make_run(*sweep({size: 1e10 / size + n for size in GRID}), device="Phone"))
    answer = api.get(f"{COPY}/recommendation")
    assert (answer["recommended"], answer["devices"], answer["runs"]) == (256, 13, 24)


def test_one_wild_run_and_runs_of_the_default_alone_do_not_move_a_devices_vote(api):
    api.share(*(make_run(*sweep({s: v + n for s, v in PEAKED.items()})) for n in range(3)))
    api.share(make_run(*sweep(PEAKED | {8: 4e13})))
    api.share(*(make_run(make_result(1e9 + n)) for n in range(9)))
    assert recommended(api) == 256


@pytest.mark.parametrize(("status", "failing"), [("skipped", 1), ("wrong", 2)])
def test_a_size_that_some_devices_cannot_run_is_not_recommended(api, status, failing):
    api.share(*(make_run(*sweep(PEAKED), device=f"Card {n}") for n in range(4)))
    results = sweep(PEAKED)
    results[GRID.index(256)]["status"] = status
    api.share(*(make_run(*results, device=f"Phone {n}") for n in range(failing)))
    assert recommended(api) in (128, 512)


CURVES = st.fixed_dictionaries({size: st.integers(1, 100).map(lambda n: n * 1e9) for size in GRID})
SIZES = st.sets(st.sampled_from(GRID), min_size=2, max_size=len(GRID) - 1)


@settings(max_examples=10)
@given(st.lists(CURVES, min_size=3, max_size=6), SIZES, st.data())
def test_copies_partial_sweeps_and_one_failing_run_leave_it_unchanged(api, curves, sizes, data):
    api.clear()
    api.share(*(make_run(*sweep(curve), device=f"Card {n}") for n, curve in enumerate(curves)))
    before = recommended(api)
    number = data.draw(st.sampled_from(range(len(curves))))
    curve, device = curves[number], f"Card {number}"
    status = data.draw(st.sampled_from(["error", "wrong"]))
    failing = [
        r | {"status": status} if r["params"]["workgroup"] in sizes else r for r in sweep(curve)
    ]
    additions = {
        "copies": [make_run(*sweep(curve), device=device) for _ in range(4)],
        "partial": [make_run(*sweep({size: curve[size] for size in sizes}), device=device)],
        "partial, without the winner, on a new device": [
            make_run(*sweep({size: curve[size] for size in sizes - {before}}), device="New")
        ],
        "failing": [make_run(*failing, device=device)],
        "failing on a new device": [make_run(*failing, device="Broken")],
    }
    for name, runs in additions.items():
        api.share(*runs)
        assert recommended(api) == before, name


def test_phones_and_desktops_get_their_own_answers(api):
    api.share(*fleet.uneven_sweeps())
    answer = api.get(f"{COPY}/recommendation")
    assert answer["by_class"] == {"phone": 64, "desktop": 256}
    assert answer["config"] == {"workgroup": answer["recommended"]}
    for query in ({"device_class": "phone"}, {"os": ["Android", "iOS"]}):
        phones = api.get(f"{COPY}/recommendation", **query)
        assert (phones["recommended"], phones["devices"]) == (64, 3)
        assert phones["by_device"][-1]["shares"][-3:] == [pytest.approx(0.64), "skipped", "skipped"]
    assert api.get(f"{COPY}/configs.rs", 404, vendor="none")["error"].startswith("no shared sweep")
    assert (
        api.get(f"{COPY}/rank", 422, value=1, param=["size=1GiB", "size=2GiB"])["field"] == "param"
    )
