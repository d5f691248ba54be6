import duckdb
import pytest

import uwgpu
from uwgpu.files import write_atomically
from uwgpu.results import Collector


@pytest.fixture(scope="module")
def sweep(adapter):
    params = {"size": "64KiB", "workgroup": [1, 64, 2048]}
    return uwgpu.run("buffer-to-buffer", params=params, adapter=adapter, quick=True)


def test_a_saved_run_comes_back_whole_and_names_no_path(sweep, tmp_path):
    sweep.save(tmp_path / "run.json")
    loaded = uwgpu.Results.load(tmp_path / "run.json")
    assert loaded.model_dump() == sweep.model_dump()
    assert set(loaded.shaders) == {key for r in loaded.results for key in r.shaders}
    assert loaded.benchmarks["buffer-to-buffer"].plots
    assert uwgpu.__path__[0] not in (tmp_path / "run.json").read_text(encoding="utf-8")


def test_the_best_point_of_a_rate_and_of_a_latency(sweep):
    assert sweep.best().value == max(r.value or 0 for r in sweep.results)
    latencies = [
        uwgpu.Result(benchmark="b", status="ok", unit="s", amount=1, samples=[s], timer="gpu")
        for s in (2, 1, 3)
    ]
    assert uwgpu.Results(platform=sweep.platform, results=latencies).best().value == 1


def test_records_load_into_duckdb(sweep):
    query = "select workgroup, size, status from (select unnest(?, recursive := true))"
    assert duckdb.execute(query, [sweep.records()]).fetchall() == [
        (1, 65536, "ok"),
        (64, 65536, "ok"),
        (2048, 65536, "skipped"),
    ]


def test_the_spread_in_a_record_counts_throttled_samples(sweep):
    timed = {"amount": 1, "samples": [1, 1], "throttled_samples": [4], "timer": "gpu"}
    checked = {"elements": 5, "of": 9, "iterations": 2}
    more = {"cold_samples": [2], "checked": checked}
    result = uwgpu.Result(benchmark="b", status="ok", unit="B/s", **timed, **more)
    (record,) = uwgpu.Results(platform=sweep.platform, results=[result]).records()
    assert record["stddev_seconds"] == pytest.approx(3**0.5)
    assert (record["cold_value"], record["checked"], record["checked_of"]) == (0.5, 5, 9)
    assert [record["reason"] for record in sweep.records()] == [None, None, "limit"]


def test_the_native_platform_names_its_compiler(sweep):
    platform = sweep.platform
    assert (platform.implementation, platform.device_class) == ("wgpu", "desktop")
    assert platform.compiler.startswith("naga")


def test_a_run_is_the_same_however_often_it_is_asked_for(adapter):
    collector = Collector(uwgpu.select(["submit-latency"]))
    uwgpu.run("submit-latency", adapter=adapter, quick=True, on_event=collector.add)
    assert collector.run().complete
    assert collector.run().model_dump_json() == collector.run().model_dump_json()


def test_an_interrupted_run_is_incomplete_and_is_no_baseline(adapter):
    def interrupt(event):
        if event.kind == "finished":
            raise KeyboardInterrupt

    how = {"adapter": adapter, "quick": True, "wave": 1}
    with pytest.raises(KeyboardInterrupt) as caught:
        uwgpu.run("buffer-to-buffer", params={"workgroup": [32, 64]}, on_event=interrupt, **how)
    partial = caught.value.results
    assert len(partial.results) == 1 and not partial.complete
    with pytest.raises(uwgpu.UsageError, match="incomplete"):
        uwgpu.run(pin=partial)


def test_the_notebook_table_keeps_text_as_text(sweep):
    run = sweep.model_copy(deep=True)
    run.results[0].message = "<img src=x>"
    assert "&lt;img src=x&gt;" in run._repr_html_()
    assert "size=64KiB workgroup=64" in str(run)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "run.json").write_text("old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "run.json", None)
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("run.json", "old")]


def test_a_pin_repeats_the_options_that_change_what_is_measured(adapter):
    params, how = {"size": "64KiB"}, {"quick": True, "unchecked": True, "timer": "cpu"}
    base = uwgpu.run("buffer-to-buffer", params=params, adapter=adapter, **how)
    (again,) = uwgpu.run(pin=base, adapter=adapter).results
    assert {name: getattr(again, name) for name in how} == how


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_within_a_character_is_called_truncated(tmp_path, encoding):
    (tmp_path / "run.json").write_bytes('{"schema_version": 1, "id": "µ'.encode(encoding)[:-1])
    with pytest.raises(uwgpu.UsageError, match="truncated"):
        uwgpu.Results.load(tmp_path / "run.json")


def test_a_parameter_too_large_to_hold_exactly_is_refused():
    with pytest.raises(ValueError, match="params"):
        uwgpu.Result(benchmark="b", status="skipped", unit="s", params={"n": 2**60})
