import gzip
import io
import json
import subprocess
import sys

import duckdb
import pyarrow.parquet
import pytest

from support.machine import ROOT
from support.server import ADMIN_TOKEN, Server, make_result, make_run
from uwgpu import Results, Run
from uwgpu_api_types import SCHEMA_VERSION
from uwgpu_api_types.http import new_secret, upload_request
from uwgpu_web_server.errors import CannotStart
from uwgpu_web_server.storage import schema
from uwgpu_web_server.storage.database import Database

FIXTURES = ROOT / "tests" / "fixtures"
FIXTURE_SECRET = "0123456789abcdef0123456789abcdef"


def unpacked(folder, version):
    db = folder / "results.duckdb"
    db.write_bytes(gzip.decompress((FIXTURES / f"results-v{version}.duckdb.gz").read_bytes()))
    return db


@pytest.fixture
def version_1(tmp_path):
    return unpacked(tmp_path, 1)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("version", range(1, SCHEMA_VERSION + 1))
def test_each_formats_database_and_run_file_still_work(tmp_path, version):
    saved = Results.load(FIXTURES / f"run-v{version}.json")
    best = saved.best("buffer-to-buffer")
    with Server(unpacked(tmp_path, version)) as server:
        stored = Run.model_validate(server.get(f"/api/v1/runs/{saved.id}").json())
        assert stored.platform == saved.platform
        assert [(r.key, r.samples, r.value) for r in stored.results] == [
            (r.key, r.samples, r.value) for r in saved.results
        ]
        query = f"version={best.version}&software=true&quick=true&small=true"
        stats = server.get(f"/api/v1/benchmarks/buffer-to-buffer/stats?{query}").json()
        assert stats["by_params"][0]["best"] == best.value
        assert [server.share(run).status_code for run in (saved, make_run())] == [200, 201]
        url, secret = f"{server.url}/api/v1/runs/{saved.id}", f"Bearer {FIXTURE_SECRET}"
        assert server.session.delete(url, headers={"Authorization": secret}).status_code == 204


def exported(server, **headers):
    table = server.get("/api/v1/export.parquet", headers=headers).content
    return pyarrow.parquet.read_table(io.BytesIO(table)).to_pylist()


def test_a_migrated_run_is_its_upgraded_file_and_is_known_again_from_any_client(version_1):
    document = json.loads((FIXTURES / "run-v1.json").read_bytes())
    resolved = {"size": 2**20, "flop": 600, "intensity": 0.3, "subgroup_size": 8, "note": "mine"}
    passes = [{"name": "blur", "seconds": 0.5}]
    document["results"][0] |= {"resolved": resolved, "passes": passes}
    with duckdb.connect(version_1) as db:
        change = "UPDATE results SET resolved = ?, passes = ? WHERE position = 0"
        db.execute(change, [json.dumps(resolved), json.dumps(passes)])
    saved, owner = Run.model_validate(document), {"Authorization": f"Bearer {FIXTURE_SECRET}"}
    with Server(version_1) as server:
        stored = Run.model_validate(server.get(f"/api/v1/runs/{saved.id}", headers=owner).json())
        unstored = {"benchmarks": True, "shaders": True, "results": {"__all__": {"shaders"}}}
        assert stored.model_dump(exclude=unstored) == saved.model_dump(exclude=unstored)
        row = exported(server)[0]
        assert (row["implementation"], row["device_class"]) == ("wgpu", "desktop")
        assert (row["complete"], row["cold_samples"]) == (True, [])
        assert json.loads(row["work"]) == {"flop": 600, "bytes": 2000}
        assert json.loads(row["observed"]) == {"subgroup_size": 8}
        todays = json.loads(upload_request(saved, new_secret()).body)
        assert [server.share(body).status_code for body in (document, todays)] == [200, 200]
        document["results"][0]["samples"] = [1]
        assert server.share(document).status_code == 409


def test_a_run_that_counted_many_times_in_a_ranking_counts_once_after_the_migration(version_1):
    with duckdb.connect(version_1) as db:
        db.execute("""
            INSERT INTO points SELECT p.* REPLACE (100 + i AS id, json_object('size', i) AS sizes)
            FROM points p, range(5) t(i) WHERE benchmark = 'buffer-to-buffer';
            INSERT INTO results
            SELECT r.* REPLACE (100 + i AS position, 100 + i AS point, 4e13 AS value)
            FROM results r, range(5) t(i) WHERE position = 0""")
        ((stored,),) = db.execute("SELECT count(*) FROM results").fetchall()
    with Server(version_1) as server:
        query = "version=1&software=true&quick=true&small=true"
        stats = server.get(f"/api/v1/benchmarks/buffer-to-buffer/stats?{query}").json()
        assert (stats["count"], len(exported(server))) == (1, stored)
        assert stats["by_params"][0]["best"] < 1e9


def test_old_messages_need_the_secret_and_new_ones_are_not_stored(version_1):
    saved = Results.load(FIXTURES / "run-v1.json")
    message, api = saved.results[0].message, f"/api/v1/runs/{saved.id}"
    query = "version=1&software=true&quick=true"
    paths = [api, "/api/v1/export.csv", f"/api/v1/benchmarks/buffer-to-buffer/curves?{query}"]
    with Server(version_1, "--admin-token", ADMIN_TOKEN) as server:
        new = make_run(make_result(message="TOKEN-123")) | {"schema_version": 1}
        others_secret = server.share(new).json()["secret"]
        for path in [*paths, f"/runs/{saved.id}"]:
            reply = server.get(path)
            assert str(saved.id) in reply.text and message not in reply.text, path
        for token, shown in {FIXTURE_SECRET: True, ADMIN_TOKEN: True, others_secret: False}.items():
            headers = {"Authorization": f"Bearer {token}"}
            reply = server.get(api, headers=headers)
            assert (reply.status_code, message in reply.text) == (200 if shown else 403, shown)
            assert reply.headers["Cache-Control"] == "no-store"
            messages = [row["message"] for row in exported(server, **headers)]
            assert (messages[0], messages[-1]) == (message if shown else None, None)
    assert b"TOKEN-123" not in b"".join(contents(version_1.parent).values())


def test_a_migration_applies_once_and_whole_or_not_at_all(version_1, monkeypatch):
    def migrated(sql):
        monkeypatch.setattr(schema, "MIGRATIONS", [*released, lambda db: db.execute(sql)])
        database = Database(version_1)
        rows = database.rows("SELECT note FROM runs")
        database.close()
        return rows

    released, step = schema.MIGRATIONS, "ALTER TABLE runs ADD COLUMN note TEXT DEFAULT 'new';"
    with pytest.raises(CannotStart, match="midway"):
        migrated(f"{step} SELECT error('midway')")
    assert migrated(step) == migrated(step) == [("new",)]


def test_a_newer_releases_database_is_refused_untouched_with_its_log(version_1):
    killed = f"""
import duckdb, os
connection = duckdb.connect({str(version_1)!r})
connection.execute("UPDATE uwgpu_schema SET version = 999")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", killed], check=True)
    before = contents(version_1.parent)
    assert "results.duckdb.wal" in before
    with pytest.raises(CannotStart, match=r"newer release.*upgrade"):
        Database(version_1)
    assert contents(version_1.parent) == before


def test_other_files_are_refused_untouched(tmp_path):
    with duckdb.connect(tmp_path / "other.duckdb") as connection:
        connection.execute("CREATE TABLE invoices (id INTEGER)")
    (tmp_path / "notes.csv").write_text("a,b\n" * 5000)
    (tmp_path / "app.sqlite").write_bytes(b"SQLite format 3\0" + bytes(8000))
    before = contents(tmp_path)
    for name in (*before, "."):
        with pytest.raises(CannotStart, match="cannot use"):
            Database(tmp_path / name)
    assert contents(tmp_path) == before


def test_an_empty_file_becomes_a_database(tmp_path):
    (tmp_path / "made by mktemp").touch()
    database = Database(tmp_path / "made by mktemp")
    assert database.rows("FROM runs") == []
    database.close()


@pytest.mark.parametrize(
    ("stored", "name", "device_class"),
    [
        (("apple", False, "apple", "iOS"), "Apple GPU on iOS", "phone"),
        (("amd rdna-3", False, "amd", "Windows"), "AMD RDNA 3 on Windows", "desktop"),
        (("unknown GPU", False, "", ""), "Unknown GPU", "unknown"),
        (("Adreno (TM) 740", True, "qualcomm", "Android"), "Adreno 740", "phone"),
    ],
)
def test_migrated_devices_have_todays_names(version_1, stored, name, device_class):
    with duckdb.connect(version_1) as db:
        db.execute("UPDATE platforms SET device = ?, model_known = ?, vendor = ?, os = ?", stored)
    database = Database(version_1)
    assert database.rows("SELECT device, device_class FROM platforms") == [(name, device_class)]
    database.close()
