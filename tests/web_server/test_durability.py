"""No acknowledged run is lost or doubled: the real process, killed, raced and starved."""

import http.client
import io
import json
import random
import signal
import socket
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow.parquet
import pytest
import requests

from support.machine import absent
from support.server import ADMIN_TOKEN, UNLIMITED, Server, make_result, make_run, server_command
from uwgpu_api_types.http import SECRET_HEADER, new_secret

SIZE = 20


def new_run(samples=5):
    rng = random.Random(0)
    results = [
        make_result(
            params={"workgroup": 1 + index}, samples=[1 + rng.random() for _ in range(samples)]
        )
        for index in range(SIZE)
    ]
    return make_run(*results)


def post(server, run, **headers):
    """On a connection of its own, so that threads can call it."""
    with requests.Session() as session:
        session.trust_env = False
        return session.post(f"{server.url}/api/v1/runs", json=run, headers=headers)


def stored(server):
    """How many results each run has."""
    table = pyarrow.parquet.read_table(io.BytesIO(server.get("/api/v1/export.parquet").content))
    counts = Counter(table["run_id"].to_pylist())
    assert len(counts) == server.get("/api/v1/runs").json()["total"]
    return counts


class Load:
    """Clients that upload until the server goes. They begin with what was left unanswered."""

    def __init__(self, server, unanswered=()):
        self.acknowledged, self.unanswered, self._again = [], [], list(unanswered)
        self._stop, self._pool = False, ThreadPoolExecutor(6)
        self._clients = [self._pool.submit(self._upload, server, i) for i in range(6)]

    def _upload(self, server, number):
        again = self._again[number::6]
        while again or not self._stop:
            run, repeat = (again.pop(), True) if again else (new_run(), False)
            try:
                status = post(server, run).status_code
            except requests.RequestException:
                self.unanswered += [run, *again]
                return
            assert status == 201 or (repeat and status == 200)
            self.acknowledged.append(run["id"])

    def reach(self, count):
        while len(self.acknowledged) < count and not all(c.done() for c in self._clients):
            time.sleep(0.005)

    def finish(self):
        self._stop = True
        for client in self._clients:
            client.result()
        self._pool.shutdown()
        return self.acknowledged


def test_ten_kills_under_load_lose_and_duplicate_nothing(tmp_path):
    db, acknowledged, unanswered = tmp_path / "results.duckdb", [], []
    rng = random.Random(0)
    for _ in range(10):
        with Server(db, *UNLIMITED) as server:
            load = Load(server, unanswered)
            load.reach(rng.randint(10, 30))
            time.sleep(rng.uniform(0, 0.02))
            server.stop(signal.SIGKILL)
            acknowledged += load.finish()
            unanswered = load.unanswered
    assert len(acknowledged) >= 100
    with Server(db, *UNLIMITED) as server:
        counts = stored(server)
        assert set(counts.values()) == {SIZE}
        assert {*acknowledged} <= counts.keys() <= {*acknowledged, *(r["id"] for r in unanswered)}
        stats = server.get("/api/v1/benchmarks/buffer-to-buffer/stats").json()
        assert stats["count"] == SIZE * len(counts)


def test_of_racing_duplicates_one_is_stored_and_only_its_sender_owns_it(shared_server):
    for _ in range(5):
        run, start = new_run(), threading.Barrier(12)
        rival = run | {"results": run["results"][:3]}

        def race(body, start=start):
            start.wait()
            return post(shared_server, body, **{SECRET_HEADER: new_secret()})

        with ThreadPoolExecutor(12) as pool:
            replies = list(pool.map(race, [run, rival] * 6))
        assert Counter(reply.status_code for reply in replies) == {201: 1, 200: 5, 409: 6}
        (winner,) = (reply.json() for reply in replies if reply.json().get("secret"))
        results = shared_server.get(f"/api/v1/runs/{run['id']}").json()["results"]
        assert len(results) == winner["results"]


def test_sigterm_finishes_a_request_that_has_begun(tmp_path):
    run = new_run()
    body = json.dumps(run).encode()
    with Server(tmp_path / "results.duckdb") as server:
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        connection.request("POST", "/api/v1/runs", body[:100], headers)
        assert server.get("/healthz").ok  # By now the first bytes have been read too.
        server.process.terminate()
        with pytest.raises(ConnectionError):
            while True:
                socket.create_connection(("127.0.0.1", server.port)).close()
                time.sleep(0.02)
        connection.send(body[100:])
        assert connection.getresponse().status == 201
        assert (server.process.wait(60), server.log) == (0, "")
        connection.close()
    assert not list(tmp_path.glob("*.wal"))
    with duckdb.connect(server.db, read_only=True) as database:
        assert database.execute("SELECT id::TEXT FROM runs").fetchall() == [(run["id"],)]


@pytest.mark.parametrize("limit", [2**21, 20 * 2**20], ids=["in the log", "in a checkpoint"])
def test_a_full_disk_gives_503_and_the_server_recovers(tmp_path, limit):
    if sys.platform != "linux":
        absent("only Linux limits the file sizes of another process")
    import resource

    with Server(tmp_path / "results.duckdb", *UNLIMITED) as server:
        unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (limit, unlimited[1]))
        acknowledged, template = [], new_run(1000)
        for result in template["results"]:
            result["cpu_samples"] = result["throttled_samples"] = result["samples"]
        for _ in range(200):
            run = template | {"id": make_run()["id"]}
            if (reply := server.share(run)).status_code != 201:
                break
            acknowledged.append(run["id"])
        assert acknowledged
        assert (reply.status_code, reply.headers["Retry-After"]) == (503, "30")
        assert str(tmp_path) not in reply.text
        assert server.get(f"/api/v1/runs/{acknowledged[-1]}").ok
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
        assert server.share(run).status_code in (200, 201)
        server.stop(signal.SIGKILL)
    with Server(server.db) as server:
        assert stored(server) == dict.fromkeys([*acknowledged, run["id"]], SIZE)


def test_a_full_queue_gives_503(api):
    waiting, run = api.service._writer, make_run()
    with ThreadPoolExecutor(49) as pool:
        with waiting._writing:  # As if a commit took very long.
            replies = [pool.submit(api.post, run) for _ in range(49)]
            while not any(reply.done() for reply in replies):
                time.sleep(0.01)
        statuses = Counter(reply.result().status_code for reply in replies)
    assert statuses == {201: 1, 200: 47, 503: 1}
    assert all(r.result().headers["Retry-After"] for r in replies if r.result().status_code == 503)


def test_a_backup_under_load_restores_whole_runs(tmp_path):
    backup, restored = tmp_path / "it's a backup.duckdb", tmp_path / "new" / "results.duckdb"
    with Server(tmp_path / "results.duckdb", *UNLIMITED, UWGPU_ADMIN_TOKEN=ADMIN_TOKEN) as server:
        first = new_run()
        secret = server.share(first).json()["secret"]
        original = server.get(f"/api/v1/runs/{first['id']}").json()
        load = Load(server)
        load.reach(20)
        before = list(load.acknowledged)
        done = server_command(
            "backup", backup, "--server", server.url, UWGPU_ADMIN_TOKEN=ADMIN_TOKEN
        )
        load.finish()
        assert done.returncode == 0, done.stderr
        assert not list(tmp_path.glob("*.snapshot"))
    assert server_command("restore", backup, "--db", restored).returncode == 0
    with Server(restored) as server:
        counts = stored(server)
        assert set(counts.values()) == {SIZE}
        assert counts.keys() >= set(before)
        assert server.get(f"/api/v1/runs/{first['id']}").json() == original
        assert [server.share(run).status_code for run in (first, new_run())] == [200, 201]
        url, headers = (
            f"{server.url}/api/v1/runs/{first['id']}",
            {"Authorization": f"Bearer {secret}"},
        )
        assert server.session.delete(url, headers=headers).status_code == 204

    kept = restored.read_bytes()
    assert "exists" in server_command("restore", backup, "--db", restored).stderr
    assert restored.read_bytes() == kept
    backup.write_bytes(kept[: len(kept) // 3])
    damaged = server_command("restore", backup, "--db", tmp_path / "other.duckdb")
    assert (damaged.returncode, damaged.stderr.count("\n")) == (1, 1)
    assert not (tmp_path / "other.duckdb").exists()
    backup.write_text("no database")
    said = server_command("restore", backup, "--db", tmp_path / "other.duckdb").stderr
    assert "not a valid DuckDB database" in said
    assert ".tmp" not in said + damaged.stderr
