import duckdb
import pytest

import uwgpu
from uwgpu.files import write_atomically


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
