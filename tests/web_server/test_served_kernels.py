"""An operator's file, as it is served, changed and withdrawn over one database."""

import html
import io
import re
import shlex
import zipfile
from contextlib import contextmanager

import pytest

from support.cli import uwgpu
from support.server import make_result, make_run
from uwgpu.catalog import registry
from uwgpu.catalog.definition import DEFINED
from uwgpu_web_server.app import create_app, service_of
from uwgpu_web_server.settings import Settings

KERNEL = """
import numpy as np
import uwgpu

WGSL = '''
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {{ out[id.x] = id.x; }}
'''
{more}

@uwgpu.benchmark(unit={unit!r}, version={version}, axes={axes}, tune={tune})
def mine(device, **axes):
    out = uwgpu.Output(np.uint32, 64)
    return uwgpu.Workload(uwgpu.Dispatch(WGSL, [out], 1), 64, uwgpu.Expect(out, np.arange(64)))
"""
PAGE, STATS = "/benchmarks/mine", "/api/v1/benchmarks/mine/stats"


@pytest.fixture
def serve(tmp_path):
    """Starts the app on one database. Without `served=False`, it has the kernel as described."""

    @contextmanager
    def started(served=True, **changes):
        usual = {"unit": "element/s", "version": 1, "axes": "{'n': 1024}", "tune": (), "more": ""}
        file = tmp_path / "my kernel.py"
        file.write_text(KERNEL.format(**usual | changes))
        settings = Settings(
            db=tmp_path / "results.duckdb", benchmarks=(file,) * served, download=False
        )
        app = create_app(settings)
        try:
            yield app.test_client()
        finally:
            service_of(app).close()
            DEFINED.pop("mine", None)

    registry.benchmarks()
    return started


def mine(value, n=1024, **fields):
    return make_result(value, "mine", {"n": n}, **{"unit": "element/s"} | fields)


def share(client, *results, **platform):
    reply = client.post("/api/v1/runs", json=make_run(*results, **platform))
    assert reply.status_code == 201, reply.text
    return reply.json["url"]


def bests(client, query=""):
    return [(row["count"], row["best"]) for row in client.get(STATS + query).json["by_params"]]


def absent(client):
    notice = re.search(r'id="absent">(.*?)</div>', client.get(PAGE).text, re.S)[1]
    return " ".join(re.sub("<.*?>", "", notice).split())


def test_results_that_came_before_the_file_rank_once_it_is_served(serve):
    with serve(served=False) as client:
        early = share(client, mine(2e9), mine(9e9), mine(8e9, 2048, status="unverified"))
        share(client, mine(7e9, version=2), mine(6e9, unit="B/s"), mine(5e9, "many"))
    with serve() as client:
        share(client, mine(1e9))
        assert bests(client) == [(2, 2e9)]
        assert client.get(f"/api/v1{early}/ranks").json["ranks"][0]["position"] == 1
        for words in (
            "1 result with no check",
            "1 result of another version than 1",
            "1 result in another unit than element/s",
            "2 results from when the benchmark had other axes, or repeating",
        ):
            assert words in absent(client)
    with serve(served=False) as client:
        share(client, mine(3e9))
    with serve() as client:
        assert bests(client) == [(3, 3e9)]
    with serve(version=2) as client:
        assert (bests(client), bests(client, "?version=1")) == ([(1, 7e9)], [(3, 3e9)])


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("change", [{"unit": "B/s"}, {"axes": "{'n': uwgpu.Size(1024)}"}])
def test_old_values_are_never_shown_in_a_new_unit(serve, change, version):
    with serve() as client:
        old = share(client, mine(2e9))
    with serve(version=version, **change) as client:
        assert bests(client) == bests(client, "?version=1") == []
        page = client.get(old).text
        assert "2.00 G element/s" in page and "n=1024" in page and "n=1KiB" not in page
        assert "Not ranked" in page
        share(client, mine(1e9, version=version, unit=change.get("unit", "element/s")))
        assert bests(client) == [(1, 1e9)]
    with serve() as client:
        assert bests(client) == [(1, 2e9)]


def test_results_without_a_new_axis_leave_the_rankings(serve):
    with serve() as client:
        share(client, mine(2e9))
    with serve(axes="{'n': 1024, 'unroll': 1}") as client:
        assert bests(client) == []
        assert "had other axes" in absent(client)


def test_several_tuning_axes_are_decided_together(serve):
    # Each axis alone has its best at 2, and the two together are poor there.
    speeds = {(1, 1): 1, (1, 2): 9, (2, 1): 10, (2, 2): 3, (1, 4): 1, (4, 1): 1}
    results = [
        make_result(
            speed * 1e9, "mine", {"n": 64, "tile": tile, "unroll": unroll}, unit="element/s"
        )
        for (tile, unroll), speed in speeds.items()
    ]
    axes = "{'n': 64, 'tile': [1, 2, 4], 'unroll': [1, 2, 4]}"
    with serve(axes=axes, tune=["tile", "unroll"]) as client:
        share(client, *results)
        assert 'id="recommended">tile=2 unroll=1<' in client.get(PAGE).text
        assert 'id="recommended">2<' in client.get(f"{PAGE}?axis=unroll").text
        entry = {"benchmark": "mine", "problem": {"n": 64}, "config": {"tile": 2, "unroll": 1}}
        assert client.get("/api/v1/benchmarks/mine/configs.json").json == [
            entry | {"device": device, "value": 1e10} for device in ("Card A", None)
        ]


@pytest.mark.parametrize("more", ["", "import helper_of_mine"])
def test_the_page_offers_the_file_and_a_command_that_works(serve, tmp_path, more):
    (tmp_path / "helper_of_mine.py").write_text("SIDE = 8\n")
    with serve(more=more) as client:
        page, download = client.get(PAGE).text, client.get(f"{PAGE}/source").data
        assert client.get("/benchmarks/matmul/source").status_code == 404
    folder = tmp_path / "downloads"
    folder.mkdir()
    if more:
        zipfile.ZipFile(io.BytesIO(download)).extractall(folder)
    else:
        (folder / re.search(r'source" download="(.*?)"', page)[1]).write_bytes(download)
    command = html.unescape(re.search(r"<code>uwgpu (run .*?)</code>", page)[1])
    assert "element/s" in uwgpu(*shlex.split(command), "--quick", cwd=folder).stdout
