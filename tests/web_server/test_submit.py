"""The command line against the real server, and against stand-ins for a bad network."""

import contextlib
import re
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.cli import uwgpu
from support.server import make_result, make_run
from uwgpu import Results, Run, UsageError
from uwgpu_cli.commands.submit import check_server_url, upload
from uwgpu_cli.sharing import upload as sending


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    for name in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(sending, "sleep", taken.append)
    return taken


@contextlib.contextmanager
def relay(server, *script):
    """Answers with each (status, headers, body) in turn. "lose" drops the server's reply."""
    steps = list(script)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            step = steps.pop(0) if steps else "pass"
            if isinstance(step, str):
                reply = server.session.post(server.url + self.path, body, headers=self.headers)
                if step == "lose":
                    return
                step = reply.status_code, {}, reply.content
            self.send_response_only(step[0])
            for header in step[1].items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(step[2])

    with HTTPServer(("127.0.0.1", 0), Handler) as stand_in:
        threading.Thread(target=stand_in.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{stand_in.server_port}"
        finally:
            stand_in.shutdown()


def deletes(server, run_id, output):
    header = re.search(r'curl -X DELETE -H "Authorization: (.+)" \S+/runs/' + str(run_id), output)
    url = f"{server.url}/api/v1/runs/{run_id}"
    return server.session.delete(url, headers={"Authorization": header[1]}).status_code == 204


def test_submit_prints_the_link_what_is_unranked_and_how_to_delete(shared_server, tmp_path):
    run, file = Run.model_validate(make_run(make_result(), make_result(quick=True))), tmp_path / "r"
    file.write_text(run.model_dump_json(), "utf-16")
    first, again = (uwgpu("submit", file, "--server", f"{shared_server.url}/") for _ in "ab")
    assert f"{shared_server.url}/runs/{run.id}\n" in first.stdout
    assert "Not ranked, 1 of 2: quick runs" in first.stdout
    assert again.stdout == first.stdout
    assert deletes(shared_server, run.id, first.stdout)


def test_a_measured_run_is_shared_only_when_asked(shared_server, adapter, tmp_path):
    command = ["run", "buffer-to-buffer", "--quick", "--adapter", adapter, "--json", tmp_path / "r"]
    uwgpu(*command, env={"UWGPU_SERVER": shared_server.url})
    assert shared_server.get(f"/api/v1/runs/{Results.load(tmp_path / 'r').id}").status_code == 404
    done = uwgpu(*command, "--submit", shared_server.url)
    saved = Results.load(tmp_path / "r")
    assert f"/runs/{saved.id}" in done.stdout
    (result,) = shared_server.get(f"/api/v1/runs/{saved.id}").json()["results"]
    assert result["samples"] == saved.results[0].samples
    again = uwgpu("submit", tmp_path / "r", "--server", shared_server.url)
    assert deletes(shared_server, saved.id, again.stdout)


def test_a_key_that_cannot_be_stored_is_said_with_a_secret_that_works(
    shared_server, pauses, capsys, tmp_path
):
    (tmp_path / "data").write_text("a file, where the folder should be")
    run = Run.model_validate(make_run())
    with relay(shared_server, *["lose"] * 4) as url:
        assert not upload(run, url, tmp_path / "run.json")
    secret = re.search(
        r"cannot keep the delete key in .*upload.key.*: (\w+)", capsys.readouterr().err
    )
    url, headers = (
        f"{shared_server.url}/api/v1/runs/{run.id}",
        {"Authorization": f"Bearer {secret[1]}"},
    )
    assert shared_server.session.delete(url, headers=headers).status_code == 204


def test_a_run_without_a_rate_is_not_sent(shared_server, capsys):
    run = Run.model_validate(make_run(make_result(None), make_result(status="wrong")))
    assert not upload(run, shared_server.url, None)
    assert "not shared: no result of the run has a rate" in capsys.readouterr().err
    assert shared_server.get(f"/api/v1/runs/{run.id}").status_code == 404


def test_an_upload_takes_the_systems_proxy(shared_server, monkeypatch, capsys):
    with relay(shared_server, (403, {}, b'{"error": "said the proxy"}')) as proxy:
        monkeypatch.setenv("http_proxy", proxy.replace("//", "//me:p%40ss@"))
        assert upload(Run.model_validate(make_run()), shared_server.url, None)
        monkeypatch.setenv("no_proxy", "elsewhere")
        assert not upload(Run.model_validate(make_run()), shared_server.url, None)
    assert "said the proxy" in capsys.readouterr().err


def test_a_lost_reply_costs_neither_the_run_nor_its_secret(shared_server, pauses, capsys):
    run = Run.model_validate(make_run())
    with relay(shared_server, *["lose"] * 5) as url:
        assert not upload(run, url, None)
        kept = re.search("The run is in (.+)", capsys.readouterr().err)[1]
        assert upload(Results.load(kept), url, None)
    assert pauses == [0, 1.5, 3, 0]
    assert deletes(shared_server, run.id, capsys.readouterr().out)


def test_retry_after_is_honoured(shared_server, pauses):
    later = formatdate(time.time() + 100, usegmt=True)
    script = [
        (429, {"Retry-After": "7"}, b""),
        (503, {"Retry-After": later}, b""),
        (502, {"Retry-After": "soon"}, b"<"),
    ]
    with relay(shared_server, *script) as url:
        assert upload(Run.model_validate(make_run()), url, None)
    assert pauses == [7, pytest.approx(75, abs=25), 3]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ((422, {}, b'{"error": "\\u001b[2J[red]no", "field": "unit"}'), "unit: ?[2J[red]no"),
        ((429, {"Retry-After": "9" * 400}, b""), "asks to wait"),
        ((301, {"Location": "/elsewhere"}, b""), "moved to /elsewhere"),
        ((200, {}, b"<html>Sign in</html>"), "does not answer as a µwgpu server"),
    ],
)
def test_a_refusal_is_not_retried(shared_server, pauses, capsys, tmp_path, step, message):
    with relay(shared_server, step) as url:
        assert not upload(Run.model_validate(make_run()), url, tmp_path / "run.json")
    errors = capsys.readouterr().err
    assert message in errors
    assert f"The run is in {tmp_path / 'run.json'}" in errors
    assert pauses == []


def test_without_a_server_the_run_is_kept_whole(pauses, capsys):
    run = Run.model_validate(make_run() | {"shaders": {"0" * 16: "fn main() {}"}})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert not upload(run, f"http://127.0.0.1:{closed.getsockname()[1]}", None)
    kept = re.search("The run is in (.+)", capsys.readouterr().err)[1]
    assert dict(Results.load(kept)) == dict(run)


@pytest.mark.parametrize(
    "url",
    ["", "localhost:8000", "file:///x", "http://", "http://h:x", "http://u:p@h", "http://a b"],
)
def test_a_bad_address_is_refused_before_anything_is_measured(url):
    with pytest.raises(UsageError, match="not a server's address"):
        check_server_url(url)
