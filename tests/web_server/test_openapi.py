import re
import subprocess
import sys

from support.server import UNLIMITED, Server, make_result, make_run


def test_the_document_has_the_contracts_operations(shared_server):
    paths = shared_server.get("/openapi.json").json()["paths"]
    operations = {f"{method} {path}" for path in paths for method in paths[path]}
    assert operations >= {
        "post /api/v1/runs",
        "get /api/v1/runs/{id}",
        "delete /api/v1/runs/{id}",
        "get /api/v1/benchmarks",
        "get /api/v1/benchmarks/{name}/stats",
        "get /api/v1/export.parquet",
        "get /api/v1/export.csv",
        "get /healthz",
    }


def test_schemathesis_finds_no_server_error_and_no_undocumented_reply(tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with Server(tmp_path / "results.duckdb", *UNLIMITED) as server:
        server.share(make_run(make_result(), make_result(params={"workgroup": 8})))
        program = [sys.executable, "-c", "from schemathesis.cli import schemathesis as s; s()"]
        options = f"--seed 1 --max-examples 12 --checks {checks} --phases examples,fuzzing"
        options += " --generation-database none --suppress-health-check all --no-shrink"
        done = subprocess.run(
            [*program, "run", f"{server.url}/openapi.json", *options.split()],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout
        assert server.get("/api/v1/runs").json()["total"] > 1, "not even the example was stored"
        assert server.log == ""


def test_the_document_has_models_filters_and_secrets(shared_server):
    described = shared_server.get("/openapi.json")
    paths, schemas = described.json()["paths"], described.json()["components"]["schemas"]
    assert set(re.findall(r'#/components/schemas/([^"]+)', described.text)) <= schemas.keys()
    upload, stats = paths["/api/v1/runs"]["post"], paths["/api/v1/benchmarks/{name}/stats"]["get"]
    assert "schemas/Upload" in str(upload["requestBody"])
    assert "schemas/Receipt" in str(upload["responses"]["201"])
    assert [header["name"] for header in upload["parameters"]] == ["Delete-Secret"]
    assert {"name", "vendor", "param"} <= {parameter["name"] for parameter in stats["parameters"]}
    assert paths["/api/v1/runs/{id}"]["delete"]["security"] == [{"bearer": []}]
