"""`uwgpu configs`: its entries, and its TypeScript and Rust as an application uses them."""

import json
import subprocess

import pytest

from support import cli
from support.machine import program
from support.runs import run, saved
from uwgpu import UsageError
from uwgpu.tuning.configs import configs
from uwgpu_api_types import Finalist, Trial, Tuning

ODD = 'a"b\\ */ ${x} µ\u2028'


def search(speeds, n=1024, unit="OP/s", **problem):
    """A search in which each tile had this speed; None is a wrong one."""
    trials = [
        Trial(config={"tile": tile}, status="ok" if speed else "wrong", value=speed)
        for tile, speed in speeds.items()
    ]
    tuning = Tuning(
        benchmark="blur", unit=unit, problem={"n": n, **problem}, space=9, trials=trials
    )
    tuning.finalists = [Finalist(**dict(max(trials, key=tuning.speed)), outcome="winner")]
    return tuning


def tuned(device, *searches, **platform):
    return run(device=device, **platform).model_copy(update={"tuning": list(searches)})


def choices(*runs):
    return {(e.device, e.problem["n"]): e.config["tile"] for e in configs(runs).entries}


def test_the_fallback_does_best_on_its_worst_device():
    big, small = {1: 100, 2: 70, 4: 10}, {1: 1, 2: 6, 4: 10}
    runs = tuned("A", search(big)), tuned("B", search(small))
    assert choices(*runs) == {("A", 1024): 1, ("B", 1024): 4, (None, 1024): 2}
    assert "tile=2: at worst 60% of the best, on B" in configs(runs).notes[0]
    times = [{tile: 1 / speed for tile, speed in each.items()} for each in (big, small)]
    latencies = [tuned(name, search(t, unit="s")) for name, t in zip("AB", times, strict=True)]
    assert choices(*latencies) == choices(*runs)


def test_the_fallback_has_failed_nowhere_and_says_where_it_was_not_measured():
    runs = [
        tuned("A", search({1: 100, 2: 90, 4: 20, 8: 95})),
        tuned("B", search({1: None, 2: None, 4: 5, 16: 10})),
        tuned("C", search({1: 1}, n=64)),
    ]
    table = configs(runs)
    fallbacks = [(e.config, e.not_measured_on) for e in table.entries if e.device is None]
    assert fallbacks == [({"tile": 4}, ["C"]), ({"tile": 1}, ["A", "B"])]
    assert "It was not measured on C." in table.notes[0]


def test_one_device_has_no_fallback_and_its_later_search_counts():
    assert choices(tuned("A", search({1: 9})), tuned("A", search({2: 5}))) == {("A", 1024): 2}


def test_two_ways_to_one_device_are_kept_apart():
    runs = [
        tuned("A", search({tile: 1}), backend=way) for tile, way in ((1, "Vulkan"), (2, "D3D12"))
    ]
    assert choices(*runs).items() >= {("A, Vulkan", 1024): 1, ("A, D3D12", 1024): 2}.items()


def test_an_unverified_winner_is_not_shipped():
    tuning = search({1: 1})
    tuning.winner.status = "unverified"
    with pytest.raises(UsageError, match="verified winner"):
        configs([tuned("A", tuning)])


@pytest.fixture
def files(tmp_path):
    speeds = {4: 100, 8: 70, 0.5: 10}
    hopper = tuned(
        "Big 100",
        search(speeds, dtype="f32"),
        search({ODD: 5, True: 1}, n=64, dtype="f32"),
        vendor="big",
        architecture="one",
    )
    phone = tuned(ODD, search({4: 1, 8: 6, 0.5: 10}, dtype="f32"))
    return saved(tmp_path, hopper=hopper, phone=phone)


def test_json_is_an_array_of_entries(files, tmp_path):
    done = cli.uwgpu("configs", *files, "-o", tmp_path / "table.json")
    table = json.loads((tmp_path / "table.json").read_text(encoding="utf-8"))
    shared = {"benchmark": "blur", "problem": {"n": 1024, "dtype": "f32"}}
    assert table[0] == shared | {"device": "Big 100", "config": {"tile": 4}, "value": 100}
    assert table[2] == shared | {"device": None, "config": {"tile": 8}, "value": 6}
    assert "not measured on" in done.stdout


def test_the_typescript_compiles_and_looks_up(files, tmp_path):
    cli.uwgpu("configs", *files, "-o", tmp_path / "table.ts")
    (tmp_path / "main.ts").write_text("""
        import { lookup } from "./table";
        const found = [
          lookup("blur", { description: "big 100" }, { n: 300 }),
          lookup("blur", { vendor: "big", architecture: "one", device: "" }, { n: 200 }),
          lookup("blur", "another", { n: 4096, dtype: "f32" }),
          lookup("blur", "Big 100", { n: 1024, dtype: "f16" }),
          lookup("sharpen", "Big 100"),
        ];
        console.log(JSON.stringify(found.map((entry) => entry?.config["tile"])));
    """)
    strict = "--strict", "--noUncheckedIndexedAccess", "--target", "es2020", "--module", "commonjs"
    subprocess.run([program("tsc"), *strict, "--skipLibCheck", "main.ts"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([program("node"), "main.js"], cwd=tmp_path)
    assert json.loads(printed) == [4, ODD, 8, None, None]


def test_the_rust_compiles_without_warnings_and_looks_up(files, tmp_path):
    cli.uwgpu("configs", *files, "-o", tmp_path / "table.rs")
    (tmp_path / "main.rs").write_text("""
        mod table;
        use table::{lookup, Adapter, Value::*};
        fn main() {
            let named = |name| Adapter { name, ..Default::default() };
            let hidden = Adapter { vendor: "big", architecture: "one", ..Default::default() };
            let tile = |adapter, n, dtype| {
                lookup("blur", &adapter, &[("n", Int(n)), ("dtype", Text(dtype))])?.get("tile")
            };
            assert_eq!(tile(named("big 100"), 300, "f32"), Some(Int(4)));
            assert_eq!(tile(named("another"), 4096, "f32"), Some(Int(8)));
            assert_eq!(tile(named("Big 100"), 1024, "f16"), None);
            if let Some(Text(text)) = tile(hidden, 200, "f32") {
                print!("{}", text);
            }
        }
    """)
    command = [program("rustc"), "--edition", "2021", "-D", "warnings", "main.rs"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "main"]).decode() == ODD


def test_bad_requests_are_refused(files, tmp_path):
    (plain,) = saved(tmp_path, plain=run())
    assert "holds no search" in cli.refusal("configs", plain, "-o", tmp_path / "t.ts")
    assert ".json, .ts, .rs" in cli.refusal("configs", *files, "-o", tmp_path / "t.js")
    assert "one of the runs" in cli.refusal("configs", *files, "-o", files[0])


def test_a_winner_that_a_later_search_found_wrong_is_not_shipped():
    def without_winner(speeds, n=1024):
        return search(speeds, n).model_copy(update={"finalists": []})

    first = tuned("A", search({1: 9}), search({1: 9}, n=64))
    later = tuned("A", without_winner({1: None}), without_winner({1: 8, 2: None}, n=64))
    assert choices(first, later) == {("A", 64): 1}
