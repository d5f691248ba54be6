"""Starting, limits and privacy, on the real process."""

import http.client
import json
import subprocess
import sys
import time

import pytest
import requests

from support.server import (
    ADMIN_TOKEN,
    COMMAND,
    UNLIMITED,
    Server,
    make_result,
    make_run,
    server_command,
)
from uwgpu_api_types.http import MAX_BODY_BYTES
from uwgpu_web_server.api.rate_limits import RateLimit, client_of
from uwgpu_web_server.errors import Refusal

KERNELS = '''
import uwgpu

@uwgpu.benchmark(unit="element/s", version={version}, axes={{"workgroup": [64, 128]}})
def house_kernel(device, workgroup):
    """The operator's own."""
'''


def house_run(value, version):
    result = make_result(value, "house-kernel", {"workgroup": 64}, unit="element/s")
    return make_run(result | {"version": version})


def refusal(*arguments):
    done = server_command("serve", *arguments)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1), done.stderr
    assert done.returncode
    return done.stderr


def test_a_second_server_gets_one_clear_line(shared_server, tmp_path):
    assert "another process has it open" in refusal("--port", 0, "--db", shared_server.db)
    taken = refusal("--port", shared_server.port, "--db", tmp_path / "other.duckdb")
    assert f"port {shared_server.port} is in use" in taken
    assert not list(tmp_path.iterdir())
    assert shared_server.url.startswith("http://127.0.0.1:")
    assert shared_server.get("/healthz").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--rate-limit", "lots", "no rate limit"),
        ("--admin-token", "short", "16 ASCII characters"),
        ("--benchmarks", "missing.py", "cannot read"),
    ],
)
def test_a_bad_setting_gets_one_clear_line(tmp_path, option, value, message):
    assert message in refusal("--port", 0, "--db", tmp_path / "results.duckdb", option, value)


def test_too_large_a_body_is_refused_unread_and_the_reply_arrives(shared_server):
    headers = {"Content-Type": "application/json", "Content-Length": str(MAX_BODY_BYTES + 1)}
    for body in (b"", bytes(MAX_BODY_BYTES + 1)):
        connection = http.client.HTTPConnection("127.0.0.1", shared_server.port, timeout=60)
        connection.request("POST", "/api/v1/runs", body, headers)
        reply = connection.getresponse()
        assert (reply.status, json.load(reply)["field"]) == (413, "body")
        connection.close()


def test_clients_that_stop_reading_give_their_download_slots_back(tmp_path, monkeypatch):
    impatient = f"import uwgpu_web_server.serving as s; s.IDLE_SECONDS = 2; {COMMAND[-1]}"
    monkeypatch.setattr("support.server.COMMAND", [*COMMAND[:-1], impatient])
    wordy = make_result(None, "own", {f"p{i}": "x" * 200 for i in range(10)})
    with Server(tmp_path / "results.duckdb", *UNLIMITED) as server:
        assert all(server.share(make_run(*[wordy] * 4000)).ok for _ in range(5))
        stalled = [server.get("/api/v1/export.csv", stream=True) for _ in range(3)]
        while server.get("/api/v1/export.csv?benchmark=matmul").status_code == 429:
            time.sleep(0.1)
        with pytest.raises(requests.RequestException):  # A cut download never passes for whole.
            assert all(reply.content for reply in stalled)


def test_the_admin_token_backs_up_and_removes_any_run(shared_server):
    receipt = shared_server.share(make_run()).json()
    run = f"{shared_server.url}/api/v1/runs/{receipt['id']}"
    owner, admin = ({"Authorization": f"Bearer {t}"} for t in (receipt["secret"], ADMIN_TOKEN))
    statuses = [
        shared_server.get("/api/v1/backup", headers=h).status_code for h in ({}, owner, admin)
    ]
    assert statuses == [401, 403, 200]
    assert shared_server.session.delete(run, headers=admin).status_code == 204


@pytest.mark.parametrize("token", ["", "None", ADMIN_TOKEN])
def test_by_default_nobody_is_the_admin(api, token):
    run, headers = api.share(make_run())["id"], {"Authorization": f"Bearer {token}"}
    assert api.client.get("/api/v1/backup", headers=headers).status_code in (401, 403)
    assert api.client.delete(f"/api/v1/runs/{run}", headers=headers).status_code in (401, 403)


@pytest.mark.parametrize(("proxies", "other_client"), [(0, 429), (1, 201)])
def test_rate_limits_count_each_client_and_store_nothing_of_it(tmp_path, proxies, other_client):
    limits = {"UWGPU_RATE_LIMIT": "2/hour", "UWGPU_READ_RATE_LIMIT": "1/hour"}
    with Server(tmp_path / "results.duckdb", "--proxies", proxies, **limits) as server:

        def share(forwarded):
            headers = {"X-Forwarded-For": forwarded, "User-Agent": "Telltale/1.0"}
            return server.share(make_run(), **headers)

        # The proxy appends the true address to whatever the client claims.
        replies = [share(f"198.51.100.{claimed}, 203.0.113.7") for claimed in range(3)]
        assert [reply.status_code for reply in replies] == [201, 201, 429]
        assert 0 < int(replies[2].headers["Retry-After"]) <= 3600
        assert "2/hour" in replies[2].json()["error"]
        assert share("203.0.113.8").status_code == other_client
        paths = ["/api/v1/runs", "/api/v1/runs", "/healthz"]
        assert [server.get(path).status_code for path in paths] == [200, 429, 200]
        written = b"".join(file.read_bytes() for file in tmp_path.iterdir() if file.is_file())
    assert b"Card A" in written
    for private in ("203.0.113", "127.0.0.1", "Telltale", replies[0].json()["secret"]):
        assert private.encode() not in written


def test_a_client_that_waits_as_told_is_served_again(monkeypatch):
    now, limit = [0], RateLimit("1/minute", "uploads")
    monkeypatch.setattr("uwgpu_web_server.api.rate_limits.monotonic", lambda: now[0])
    limit.count("a")
    now[0] = 20.5
    with pytest.raises(Refusal) as refused:
        limit.count("a")
    assert refused.value.retry_after == 40
    now[0] += 40
    limit.count("a")


def test_an_ipv6_network_is_one_client():
    assert client_of("2001:db8::1") == client_of("2001:db8::2") != client_of("2001:db8:1::1")
    assert client_of("::ffff:203.0.113.7") == "203.0.113.7"


def test_an_operators_kernels_rank_and_reload_without_mixing_versions(tmp_path):
    kernels, stats = tmp_path / "kernels" / "house.py", "/api/v1/benchmarks/house-kernel/stats"
    kernels.parent.mkdir()
    kernels.write_text(KERNELS.format(version=1))
    with Server(tmp_path / "results.duckdb", "--benchmarks", kernels, "--reload") as server:
        assert "house-kernel" in [b["name"] for b in server.get("/api/v1/benchmarks").json()]
        runs = [house_run(1e6, 1), house_run(9e6, 2)]
        assert [server.share(run).json()["ranked"] for run in runs] == [1, 0]
        kernels.write_text(KERNELS.format(version=2))
        server.await_start()
        assert server.share(house_run(2e6, 2)).json()["ranked"] == 1
        for query, count, best in (("", 2, 9e6), ("?version=1", 1, 1e6)):
            (row,) = server.get(stats + query).json()["by_params"]
            assert (row["count"], row["best"]) == (count, best)
        (rank,) = server.get(f"/api/v1/runs/{runs[1]['id']}/ranks").json()["ranks"]
        assert (rank["position"], rank["out_of"]) == (1, 2)
    with pytest.raises(requests.ConnectionError):
        server.get("/healthz")


def test_the_server_needs_no_wgpu_and_the_web_build_no_database():
    code = """
import sys, uwgpu.hosts.web_build.build, uwgpu_web_server.command
assert not {"duckdb", "flask", "pyarrow"} & sys.modules.keys()
import uwgpu, uwgpu_web_server.serving
assert uwgpu.benchmarks() and "wgpu" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
