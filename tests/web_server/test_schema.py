import gzip
import subprocess
import sys

import duckdb
import pytest

from support.machine import ROOT
from support.server import Server, make_run
from uwgpu import Results, Run
from uwgpu_web_server.errors import CannotStart
from uwgpu_web_server.storage import schema
from uwgpu_web_server.storage.database import Database

FIXTURES = ROOT / "tests" / "fixtures"
FIXTURE_SECRET = "0123456789abcdef0123456789abcdef"


@pytest.fixture
def version_1(tmp_path):
    db = tmp_path / "results.duckdb"
    db.write_bytes(gzip.decompress((FIXTURES / "results-v1.duckdb.gz").read_bytes()))
    return db


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_first_releases_database_and_run_file_still_work(version_1):
    saved = Results.load(FIXTURES / "run-v1.json")
    with Server(version_1) as server:
        stored = Run.model_validate(server.get(f"/api/v1/runs/{saved.id}").json())
        assert stored.platform == saved.platform
        assert [(r.key, r.samples, r.value) for r in stored.results] == [
            (r.key, r.samples, r.value) for r in saved.results
        ]
        query = "version=1&software=true&quick=true&small=true"
        stats = server.get(f"/api/v1/benchmarks/buffer-to-buffer/stats?{query}").json()
        assert stats["by_params"][0]["best"] == saved.best("buffer-to-buffer").value
        assert [server.share(run).status_code for run in (saved, make_run())] == [200, 201]
        url, secret = f"{server.url}/api/v1/runs/{saved.id}", f"Bearer {FIXTURE_SECRET}"
        assert server.session.delete(url, headers={"Authorization": secret}).status_code == 204


def test_a_migration_applies_once_and_whole_or_not_at_all(version_1, monkeypatch):
    def migrated(sql):
        monkeypatch.setattr(schema, "MIGRATIONS", [*released, sql])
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
