"""`uwgpu.tune` and `uwgpu tune`, on real adapters."""

import dataclasses
import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import uwgpu
from support import cli
from support.machine import program
from support.scripted import Device, busywork
from uwgpu import Benchmark, Choice, Count, Results
from uwgpu.analysis import charts
from uwgpu.blocking import complete
from uwgpu.catalog.contest import Contest
from uwgpu.catalog.selection import Point
from uwgpu.tuning.finals import hold_finals
from uwgpu.tuning.runner import Outcome
from uwgpu_api_types import Trial, Tuning

REFERENCE_CALLS = []


def tune(adapter, function, axes, tuned, **settings):
    made = Benchmark(function, "made-up", "OP/s", axes, tune=tuned)
    return uwgpu.tune(made, adapter=adapter, quick=True, **settings)


def test_each_problem_has_its_own_winner_and_its_gain(adapter, kernels):
    progress = []
    run = uwgpu.tune(
        kernels.peaked, sweep=True, quick=True, adapter=adapter, on_progress=progress.append
    )
    assert run.complete
    assert [(t.problem, t.winner.config["tile"]) for t in run.tuning] == [
        ({"n": 64}, 2),
        ({"n": 256}, 8),
    ]
    for tuning, steps in zip(run.tuning, (1, 3), strict=True):
        assert len(tuning.trials) == tuning.space == 8
        assert tuning.default.config == tuning.trials[0].config == {"tile": 1, "spare": 0}
        assert np.log10(tuning.gain) == pytest.approx(3 * steps, abs=1.4)
        assert all(tie.config["tile"] == tuning.winner.config["tile"] for tie in tuning.ties)
        assert tuning.importance["tile"] > 0.9
    assert all(len(result.all_samples) == 4 for result in run.results)
    assert [(p.number, p.stage) for p in progress if p.stage != "searching"] == [
        (number, stage) for number in (0, 1) for stage in ("finals", "done")
    ]
    assert [chart.title for chart in charts(run)] == ["Search: peaked n=64", "Search: peaked n=256"]


def test_a_default_outside_the_searched_values_does_not_win(adapter, kernels):
    run = uwgpu.tune(kernels.peaked, params={"n": 32, "tile": [4, 8]}, quick=True, adapter=adapter)
    (tuning,) = run.tuning
    assert tuning.winner.config["tile"] == 4 and tuning.gain < 1


def test_no_fault_wins_or_ends_the_search(adapter, kernels, tmp_path):
    file, saved = kernels.alone("faulty", tmp_path), tmp_path / "run.json"
    done = cli.uwgpu(
        "tune", file, "--quick", "--adapter", adapter, "--json", saved, "--label", "a=b"
    )
    run = Results.load(saved)
    assert {t.config["kind"]: t.status for t in run.tuning[0].trials} == {
        "sound": "ok",
        "wrong": "wrong",
        "skipped": "skipped",
        "raises": "error",
        "refused": "error",
        "aborts": "error",
        "better": "ok",
    }
    assert run.tuning[0].winner.config == {"kind": "better"} and run.context.labels == {"a": "b"}
    assert "at kind=better" in done.stdout and "the winner is" in done.stdout
    assert "best so far" in done.stderr
    cli.uwgpu("report", saved, "-o", tmp_path / "run.html")
    page = (tmp_path / "run.html").read_text(encoding="utf-8")
    assert "Search: faulty" in page and "best so far" in page and "at kind=better" in page

    none = cli.uwgpu("tune", file, "-p", "kind=wrong,skipped", "--adapter", adapter, status=1)
    assert "every trial failed" in none.stdout


def test_a_fault_that_trials_miss_is_found_in_the_finals(adapter, kernels):
    """Six configurations are faster than the right one, and wrong in one element of 2^18."""

    def build(device, rank):
        return kernels.successor(
            2**18, rank, f"x[id.x] + 1u + u32({rank}u > 0u && id.x == 100001u)"
        )

    (tuning,) = tune(adapter, build, {"rank": Count(0, sweep=range(7), minimum=0)}, ["rank"]).tuning
    assert tuning.winner.config == {"rank": 0}
    assert [each.outcome for each in tuning.finalists] == ["winner"] + ["failed"] * 6
    assert [trial.status for trial in tuning.trials].count("wrong") == 6


def test_the_check_budget_decides_how_much_of_a_large_output_is_compared(adapter, kernels):
    def build(device, rank):
        n = 2**22 + 64
        workload = kernels.successor(n, rank, kernels.RIGHT)
        wgsl = workload.steps.wgsl.replace("size(64)", "size(256)")
        step = dataclasses.replace(workload.steps, wgsl=wgsl, grid=uwgpu.ceil_div(n, 256))
        return dataclasses.replace(workload, steps=step)

    shares = []
    for budget in (0, "5min"):
        run = tune(adapter, build, {"rank": Count(1)}, ["rank"], check_budget=budget, samples=1)
        shares.append(run.results[0].checked.elements / run.results[0].checked.of)
    assert shares[0] < 0.01 and shares[1] == 1


@pytest.mark.parametrize("captures_the_axis", [False, True])
def test_a_reference_is_worked_out_once_unless_it_depends_on_a_tuned_axis(
    adapter, kernels, captures_the_axis
):
    def build(device, step):
        added = step if captures_the_axis else 1
        workload = kernels.successor(64, step)
        x, y = workload.steps.bindings

        def reference(initial, i):
            REFERENCE_CALLS.append(added)
            return initial(x, i) + added

        return dataclasses.replace(workload, check=uwgpu.Expect(y, reference))

    REFERENCE_CALLS.clear()
    (tuning,) = tune(adapter, build, {"step": Count(1, sweep=[1, 2, 3])}, ["step"]).tuning
    assert sorted(REFERENCE_CALLS) == ([1, 2, 3] if captures_the_axis else [1])
    assert tuning.winner.config == {"step": 1 if captures_the_axis else 3}


@pytest.mark.parametrize("quick", [True, False])
def test_a_wrong_candidate_gives_way_to_the_next(adapter, kernels, quick):
    def build(device, faults):
        return [
            kernels.successor(
                64,
                3 - place,
                "x[id.x]" if place < faults else kernels.RIGHT,
                resolved={"place": place},
            )
            for place in range(3)
        ]

    made = Benchmark(build, "made-up", "OP/s", {"faults": Count(1)})
    one, every = uwgpu.run(
        made, params={"faults": [1, 3]}, adapter=adapter, quick=quick, sample_ms=1
    ).results
    assert (one.status, one.resolved) == ("ok", {"place": 1})
    assert "passed over place=0" in one.message
    assert every.status == "wrong"


def test_an_auto_size_is_chosen_once_and_a_checked_point_beats_an_unchecked_one(adapter, kernels):
    def build(device, n, kind):
        return kernels.successor(n, 0) if kind == "checked" else kernels.successor(n, 3, check=None)

    axes = {"n": Count(uwgpu.Auto(64, 1024)), "kind": Choice("unchecked", "checked")}
    run = tune(adapter, build, axes, ["kind"], dispatch_ms=500)
    assert run.tuning[0].problem == {"n": 256} and {r.params["n"] for r in run.results} == {256}
    assert run.tuning[0].winner.config == {"kind": "checked"}


@pytest.mark.parametrize(("drift", "samples"), [(0, 2), (2, 3)])
def test_a_trial_gets_only_the_samples_that_it_needs_and_no_cold_figure(drift, samples):
    work = busywork(words=1000, cold=True, n=Count(100))
    device = Device("integrated")
    device.slowness = lambda: 1 + drift * min(device.time, 1)

    def measure(contest):
        device.time = device.done = 0
        points = [Point(work, {"n": 100}, contest=contest)]
        stream = uwgpu.measure(points, device.open, uwgpu.Options(), device)
        (event,) = [
            e for e in iter(lambda: complete(anext(stream, None)), None) if e.kind == "finished"
        ]
        return len(event.result.all_samples), event.result.cache

    assert measure(Contest(stage="trial", best=device.unit)) == (samples, None)
    assert measure(Contest(stage="trial", best=device.unit / 2)) == (1, None)
    assert measure(Contest(stage="final"))[1] == "warm"


def test_a_budget_ends_a_search_that_has_no_limit_of_trials(adapter, kernels):
    axes = {name: Count(1, sweep=range(1, 1001)) for name in "abc"}
    run = tune(adapter, lambda _, a, b, c: kernels.successor(64, 1), axes, list(axes), budget=0.3)
    (tuning,) = run.tuning
    assert tuning.winner and tuning.space == 10**9 and len(tuning.trials) < 100


def test_the_finalists_of_an_included_run_are_tried_first(adapter, kernels):
    settings = {"params": {"n": 256}, "quick": True, "adapter": adapter}
    earlier = uwgpu.tune(kernels.peaked, **settings)
    (tuning,) = uwgpu.tune(kernels.peaked, trials=2, include=[earlier], **settings).tuning
    assert tuning.winner.config == earlier.tuning[0].winner.config


@pytest.mark.parametrize("host", ["dawn", "chromium"])
def test_every_host_tunes(kernels, host, tmp_path):
    flags = ["--dawn"] if host == "dawn" else ["--browser", program(host)]
    file = kernels.alone("peaked", tmp_path)
    run = json.loads(
        cli.uwgpu("tune", file, "-p", "spare=0", "--quick", "--json", "-", *flags).stdout
    )
    assert run["platform"]["implementation"] == "dawn"
    assert run["tuning"][0]["finalists"][0]["config"] == {"tile": 2, "spare": 0}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--trials", "0"], "--trials must be"),
        (["--budget", "soon"], "60s, 5min"),
        (["--axes", "varient"], "did you mean 'variant'"),
        (["--study", "mysql://db"], "postgresql://"),
        (["--study", "absent/study.db"], "cannot open the study"),
        (["--study", "same", "--json", "same"], "a file each"),
        (["--label", "no key=1"], "a key is a word"),
    ],
)
def test_a_bad_request_is_refused_in_one_line(arguments, said, tmp_path):
    assert said in cli.refusal("tune", "matmul", *arguments, cwd=tmp_path)


def test_a_benchmark_must_say_what_to_search():
    with pytest.raises(uwgpu.UsageError, match=r"add tune=\[...\].*it has: tile"):
        uwgpu.tune(Benchmark(lambda: None, "plain", "s", {"tile": Count(1)}))
    with pytest.raises(uwgpu.UsageError, match="did you mean 'tile'"):
        Benchmark(lambda: None, "plain", "s", {"tile": Count(1)}, tune=["tiles"])


def test_only_a_search_that_cannot_try_everything_needs_the_extra(adapter, kernels, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    settings = {"adapter": adapter, "quick": True, "samples": 1}
    with pytest.raises(uwgpu.UsageError, match="the `tune` extra"):
        uwgpu.tune(kernels.peaked, trials=7, **settings)
    assert uwgpu.tune(kernels.peaked, budget="1h", **settings).tuning[0].winner.config["tile"] == 2


def test_a_configuration_without_a_check_is_never_the_best_so_far(adapter, kernels):
    def build(device, rank):
        return kernels.successor(64, rank, **{"check": None} if rank == 2 else {})

    seen = []
    run = tune(adapter, build, {"rank": Count(1, sweep=[1, 2])}, ["rank"], on_progress=seen.append)
    assert {each.best.config["rank"] for each in seen if each.best} == {1}
    assert run.tuning[0].winner.config == {"rank": 1}


def test_a_default_that_was_wrong_in_one_round_of_the_finals_cannot_win_the_next():
    """Ranks 3 to 7 lead, and fail their final. The default fails beside them, and only then."""

    def trial(rank, is_right=True):
        status, value = ("ok", rank) if is_right else ("wrong", None)
        return Trial(config={"rank": rank}, status=status, value=value)

    def measure(benchmark, problem, configs, contest, samples):
        is_right = {"rank": 7} not in configs
        trials = [trial(config["rank"], is_right) for config in configs]
        return [Outcome(0, each, SimpleNamespace(status=each.status), "") for each in trials]

    trials = [trial(rank) for rank in range(1, 8)]
    tuning = Tuning(benchmark="racy", unit="OP/s", problem={}, space=7, trials=trials)
    runner = SimpleNamespace(measure=measure, options=uwgpu.Options())
    hold_finals(runner, None, tuning, {"rank": 2}, 1)
    assert tuning.winner.config == {"rank": 1}
