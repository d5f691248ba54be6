import csv
import io
import json
from datetime import UTC, datetime

import pyarrow.parquet
import pytest

from support.server import make_result, make_run
from uwgpu import MiB, Platform, Result


def csv_rows(api, **query):
    return list(csv.DictReader(io.StringIO(api.download("csv", **query).decode(), newline="")))


def parquet_rows(api, **query):
    return pyarrow.parquet.read_table(io.BytesIO(api.download("parquet", **query))).to_pylist()


def test_both_formats_hold_every_raw_sample_across_pages(api, monkeypatch):
    monkeypatch.setattr("uwgpu_web_server.rankings.export._PAGE_BYTES", 1500)
    samples = [[1 / (3 + run + i) for i in range(3)] for run in range(7)]
    runs = [make_run(make_result(samples=own), make_result(None)) for own in samples]
    runs[0]["created_at"] = "2027-01-02T03:00:00+02:00"
    runs[1]["created_at"] = "0001-01-01T00:00:00+23:00"
    api.share(*runs)
    typed, text = parquet_rows(api, benchmark="matmul"), csv_rows(api)
    assert typed == []
    table = pyarrow.parquet.read_table(io.BytesIO(api.download("parquet")))
    assert table["samples"].to_pylist()[::2] == samples
    assert table["created_at"][0].as_py() == datetime(2027, 1, 2, 1, tzinfo=UTC)
    assert [json.loads(row["samples"]) for row in text[::2]] == samples
    assert [float(row["value"]) for row in text[::2]] == [100e9 / min(own) for own in samples]
    assert [row["run_id"] for row in text] == [run["id"] for run in runs for _ in "ab"]
    assert list(text[0]) == table.column_names
    assert not any("secret" in name for name in table.column_names)


def test_an_empty_export_still_has_its_columns(api):
    assert api.download("csv").startswith(b'"run_id",')
    assert parquet_rows(api) == []


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", '  =A1,"\n=B1'])
def test_text_stays_text_in_a_spreadsheet(api, text):
    labels = ("device", "vendor", "architecture", "backend", "driver", "os", "browser", "runtime")
    api.share(make_run(compiler=text, **dict.fromkeys(labels, text)))
    (row,), (exact,) = csv_rows(api), parquet_rows(api)
    assert {row[name] for name in (*labels, "compiler")} == {f"'{text}"}
    assert {exact[name] for name in (*labels, "compiler")} == {text}


def test_an_export_is_everything_unless_it_is_filtered_like_the_statistics(api):
    results = [
        make_result(1),
        make_result(2, params={"workgroup": 8}),
        make_result(3, quick=True),
        make_result(4, params={"size": MiB}),
        make_result(5, unchecked=True),
        make_result(6, version=9),
        make_result(7, "matmul"),
    ]
    api.share(make_run(*results), make_run(make_result(8), adapter_type="software", os="iOS"))

    def values(**query):
        return [int(row["value"]) for row in parquet_rows(api, **query)]

    assert values() == [1, 2, 3, 4, 5, 6, 7, 8]
    assert values(os="ios") == [8]
    assert values(software=0, quick=0, small=0, unchecked=0) == [1, 2, 6, 7]
    assert values(benchmark="buffer-to-buffer", param="workgroup=8") == [2]
    for query in ({}, {"quick": 1}, {"small": 1, "software": 1}, {"unchecked": 1}):
        found = values(benchmark="buffer-to-buffer", ranked=1, **query)
        stats = api.stats(**query)
        assert len(found) == stats["count"]
        assert max(found) == max(row["best"] for row in stats["by_params"])
    assert api.get("/export.csv", 422, param="workgroup=8")["field"] == "param"


def test_a_benchmark_that_is_neither_known_nor_stored_is_refused(api):
    api.share(make_run(make_result(1, "someones-own")))
    for kind in ("csv", "parquet"):
        problem = api.get(f"/export.{kind}", 422, benchmark="matmull")
        assert problem["field"] == "benchmark" and "'matmul'" in problem["error"]
    assert len(parquet_rows(api, benchmark="someones-own")) == 1
    assert parquet_rows(api, benchmark="matmul") == []


def test_few_downloads_run_at_once_and_an_abandoned_one_makes_room(api):
    replies = [api.client.get("/api/v1/export.csv") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    for reply in replies:
        reply.close()
    assert api.download("csv")


def test_every_stored_field_is_a_column(api):
    fields = {"cache": "warm", "cold_samples": [2.0], "throttled_samples": [9.0]}
    as_json = {"observed": {"subgroup_size": 8}, "work": {"flop": 1.0, "bytes": 2.0}}
    run = make_run(make_result(**fields, **as_json), make_result(None, reason="hang"))
    api.share(run | {"complete": False})
    rated, failed = parquet_rows(api)
    assert Result.model_fields.keys() - rated.keys() == {"bound", "shaders", "stats"}
    assert Platform.model_fields.keys() - rated.keys() == {"features", "limits"}
    assert rated.items() >= fields.items()
    assert {name: json.loads(rated[name]) for name in as_json} == as_json
    assert (failed["reason"], failed["complete"], failed["work"]) == ("hang", False, None)
    assert json.loads(csv_rows(api)[0]["cold_samples"]) == [2]
