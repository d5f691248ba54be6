"""Under a cap of 1 GB, what is within the limits is accepted or refused, and nothing dies."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from support.bad_documents import around, bad_documents, containers, filling, full_run
from support.machine import absent
from support.server import UNLIMITED, Server, make_result, make_run
from uwgpu_api_types import Run, RunFileError, files, parse_run
from uwgpu_api_types.http import MAX_BODY_BYTES, MAX_BODY_FOOTPRINT, Entries, Upload

CAP = 10**9
ENTRIES = {"entries": [{"benchmark": "b", "value": 1}]}
ITEMS = ["{}", "0", "[[[[[[[[]]]]]]]]"]


@pytest.fixture(autouse=True, scope="module")
def _linux():
    if sys.platform != "linux":
        absent("only Linux limits the memory of another process")


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """Posts to a server that cannot allocate more than the cap."""
    import resource

    with Server(tmp_path_factory.mktemp("capped") / "results.duckdb", *UNLIMITED) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (CAP, CAP))

        def post(path, text):
            assert len(text) <= MAX_BODY_BYTES
            with requests.Session() as session:
                session.trust_env = False
                headers = {"Content-Type": "application/json"}
                reply = session.post(f"{server.url}/api/v1/{path}", text, headers=headers)
            assert server.peak_bytes < CAP
            return reply

        yield post
        assert "Traceback" not in server.log


def test_the_generator_reaches_nested_lists_and_maps():
    found = {".".join(map(str, path)) for path, _ in containers(Run, full_run())}
    nested = {"results.0.passes.0", "results.0.work", "benchmarks.b.plots.0.where"}
    assert found >= {"", "shaders", "platform.limits", "results.0.cold_samples", *nested}


@pytest.mark.parametrize(
    ("path", "model", "document"), [("runs", Upload, full_run()), ("ranks", Entries, ENTRIES)]
)
def test_a_body_is_refused_at_its_first_error(capped, path, model, document):
    assert capped(path, json.dumps(document)).ok
    for size in (2**17, 2**21):
        for field, text in bad_documents(model, document, size):
            reply = capped(path, text)
            assert reply.status_code in (413, 422), field
            assert reply.status_code == 413 or reply.json()["field"].startswith(field), reply.text


def test_uploads_go_on_among_bodies_of_the_largest_size(capped):
    before, after = around(make_run(), ("results", 0, "samples"))
    texts = [
        before + filling(brackets, item, MAX_BODY_BYTES, footprint) + after
        for brackets in ("[]", "{}")
        for item in ITEMS
        for footprint in (None, MAX_BODY_FOOTPRINT)
    ]
    with ThreadPoolExecutor(len(texts)) as pool:
        bad = [pool.submit(capped, "runs", text) for text in texts]
        assert [capped("runs", json.dumps(make_run())).status_code for _ in "abc"] == [201] * 3
        assert {reply.result().status_code for reply in bad} == {413, 422}


@pytest.mark.parametrize(
    ("count", "fields"),
    [
        (750, {"samples": [1 + i / 7e3 for i in range(1000)]}),
        (820, {"samples": [1] * 1000, "cpu_samples": [1] * 1000, "cold_samples": [1] * 1000}),
        (1, {"passes": [{"name": "pass", "seconds": 1}] * 100_000}),
        (10_000, {"cpu_samples": [1 / 3] * 50}),
    ],
    ids=["long samples", "short samples", "passes", "results"],
)
def test_the_largest_good_bodies_are_stored(capped, count, fields):
    text = json.dumps(make_run(*[make_result(**fields)] * count))
    assert [capped("runs", text).status_code for _ in "ab"] == [201, 200]


def test_a_file_is_refused_at_its_first_error():
    for field, text in bad_documents(Run, full_run(), 2**16):
        text = text.replace("{", '{"schema_version": 2,', 1)
        with pytest.raises(RunFileError) as refused:
            parse_run(text)
        cause = refused.value.__context__
        # An object has an error for each missing field, and a union for each of its members.
        errors = [error for error in cause.errors() if error["type"] != "extra_forbidden"]
        assert len(errors) <= 6 and field in str(refused.value), field


def read_under_the_cap(file):
    code = f"""
import resource, sys, uwgpu
resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}))
try:
    print(len(uwgpu.Results.load(sys.argv[1]).results), "results")
except uwgpu.UsageError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", code, file], capture_output=True, text=True)
    file.unlink()
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    ("brackets", "item", "footprint", "said"),
    [
        ("[]", "{}", 20 * files.MAX_FILE_FOOTPRINT, "would take more than"),
        ("{}", "0.5", files.MAX_FILE_FOOTPRINT, "more than 20,000 keys"),
        ("[]", "0.5", files.MAX_FILE_FOOTPRINT, "results.0.samples"),
    ],
)
def test_the_largest_bad_files_get_one_line(tmp_path, brackets, item, footprint, said):
    before, after = around(make_run(), ("results", 0, "samples"))
    file = tmp_path / "run.json"
    file.write_text(before + filling(brackets, item, files.MAX_FILE_BYTES, footprint) + after)
    assert said in read_under_the_cap(file)


def test_the_punctuation_of_shaders_does_not_count_against_a_file(tmp_path):
    shaders = {f"{i:016x}": '{ f(a[0], "b\\"); }' * 10_000 for i in range(100)}
    (tmp_path / "run.json").write_text(json.dumps(make_run() | {"shaders": shaders}))
    assert read_under_the_cap(tmp_path / "run.json") == "1 results\n"
