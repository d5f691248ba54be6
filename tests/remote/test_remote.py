"""`--remote`, with real browsers as the devices. Everything stays on the loopback address."""

import hashlib
import json
import re
import socket
import ssl
import subprocess
import threading
import urllib.error
import urllib.request
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import uwgpu
from support import browser, cli
from uwgpu.hosts.browser.mailbox import Mailbox
from uwgpu.hosts.browser.server import as_application, on_loopback
from uwgpu.hosts.remote import link as links
from uwgpu.hosts.web_build.payload import Payload

KERNEL = '''
import uwgpu

WGSL = """
@group(0) @binding(0) var<storage, read_write> y: array<u32>;
override FACTOR: u32;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = id.x * FACTOR; }
"""

@uwgpu.benchmark(unit="s", axes={"factor": [1, 2, 3, 4, 5, 6]}, tune=["factor"])
def secret_sauce(device, factor):
    """Multiplies <b>quickly</b>."""
    y = uwgpu.Output("u32", 64)
    step = uwgpu.Dispatch(WGSL, [y], 1, constants={"FACTOR": factor})
    return uwgpu.Workload(step, 1, uwgpu.Expect(y, lambda _, i: i * factor))
'''
QUICKLY = ("--quick", "--watchdog", "60", "--remote", "--listen", "127.0.0.1")
PATIENCE = 300_000
WATCH_WAKE_LOCK = """
const request = navigator.wakeLock.request.bind(navigator.wakeLock);
navigator.wakeLock.request = (type) => ((window.lockAskedFor = type), request(type));
"""


class Terminal:
    """A command that is waiting for its devices."""

    def __init__(self, process):
        self.process, self.said = process, ""
        self.read_until("adb reverse")
        self.https = re.search(r"https://\S+", self.said)[0]
        self.http = re.search(r"http://\S+", self.said)[0]

    def read_until(self, words):
        for line in self.process.stdout:
            self.said += line
            if words in line:
                return
        raise AssertionError(f"the command ended without {words!r}:\n{self.said}")

    def finish(self):
        self.said += self.process.stdout.read()
        assert self.process.wait() == 0, self.said
        assert "Traceback" not in self.said


@contextmanager
def terminal(folder, *arguments):
    command = [*cli.COMMAND, *arguments, *QUICKLY]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        try:
            yield Terminal(process)
        finally:
            process.kill()


class Cable:
    """Forwards a port. When it is cut, open connections break in mid-flight and new ones fail."""

    def __init__(self, url):
        self._target = urlsplit(url)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(self._target.netloc, f"127.0.0.1:{self._listener.getsockname()[1]}")
        self.is_cut, self._sockets = False, []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                if self.is_cut:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._target.port))
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def cut(self):
        self.is_cut = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        for each in (self._listener, *self._sockets):
            each.close()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    return tmp_path


@pytest.fixture(scope="module")
def new_device():
    """Opens a URL in a browser context of its own, whose user accepts the certificate."""
    flags = [*browser.VISITOR_FLAGS, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=browser.program("chromium"), args=flags
        )

        def open_page(url):
            page = chromium.new_context(ignore_https_errors=True).new_page()
            page.set_default_timeout(PATIENCE)
            page.add_init_script(WATCH_WAKE_LOCK)
            page.goto(url)
            return page

        yield open_page
        chromium.close()


def ask(url, data=None, cookie=""):
    """The status, the body and the headers of an answer."""
    tls = urllib.request.HTTPSHandler(context=ssl._create_unverified_context())
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)
    try:
        answer = opener.open(urllib.request.Request(url, data, {"Cookie": cookie}))
    except urllib.error.HTTPError as refusal:
        answer = refusal
    with answer:
        return answer.status, answer.read().decode(), answer.headers


def statuses(file):
    run = uwgpu.Results.load(file)
    assert run.complete
    assert run.platform.host == "browser"
    return [(result.params["factor"], result.status) for result in run.results]


def test_a_run_over_https_survives_a_cut_connection_and_a_reload(folder, new_device):
    arguments = ("run", "kernel.py", "--sweep", "--wave", "1", "--idle-ms", "400")
    with (
        terminal(folder, *arguments, "--json", "run.json") as shell,
        closing(Cable(shell.https)) as cable,
    ):
        port = urlsplit(shell.https).port
        certificate = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", port)))
        assert hashlib.sha256(certificate).digest().hex(":").upper() in shell.said
        assert "█" in shell.said

        page = new_device(cable.url)
        expect(page.get_by_role("listitem")).to_have_text("secret-sauce Multiplies <b>quickly</b>.")
        page.get_by_role("button", name="Start").click()
        shell.read_until("factor=1")
        assert page.evaluate("window.lockAskedFor") == "screen"
        assert ask(shell.https)[0] == 403
        page.reload()  # As a phone does with a page that it has dropped while locked.
        shell.read_until("factor=3")
        cable.cut()
        shell.read_until("out of reach")
        assert "factor=6" not in shell.said
        cable.is_cut = False
        shell.finish()
        expect(page.get_by_role("status")).to_contain_text("Finished")
        page.close()
    assert statuses(folder / "run.json") == [(factor, "ok") for factor in range(1, 7)]
    for url in (shell.https, shell.http):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", urlsplit(url).port))


def test_each_device_tunes_into_a_run_of_its_own(folder, new_device):
    arguments = ("tune", "kernel.py", "-p", "factor=1,2", "--devices", "2", "--json", "run.json")
    with terminal(folder, *arguments) as shell:
        pages = [new_device(url) for url in (shell.https, shell.http, shell.https)]
        for page, status in zip(pages, ("Measuring", "Waiting", "all its devices"), strict=True):
            page.get_by_role("button", name="Start").click()
            expect(page.get_by_role("status")).to_contain_text(status, timeout=PATIENCE)
        shell.finish()
    runs = [uwgpu.Results.load(folder / f"run-{number}.json") for number in (1, 2)]
    assert runs[0].id != runs[1].id
    assert all(run.tuning[0].winner for run in runs)
    cli.uwgpu("configs", "run-1.json", "run-2.json", "-o", "configs.json", cwd=folder)


def test_a_gate_has_both_sides_on_one_device(folder, new_device):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for words in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Add a kernel")):
        subprocess.run(["git", *words], cwd=folder, check=True)
    (folder / "kernel.py").write_text(KERNEL.replace("* FACTOR;", "* FACTOR + 1;"))
    with terminal(folder, "gate", "HEAD", "kernel.py") as shell:
        new_device(shell.https).get_by_role("button", name="Start").click()
        shell.read_until("expected 0, got 1")
        assert shell.process.wait() == 1


@contextmanager
def waiting_link(monkeypatch, seconds):
    """The URL of a link that has a job for whoever joins, with no browser behind it."""
    monkeypatch.setattr(links, "LINK_SECONDS", seconds)
    monkeypatch.setattr(links, "_FAREWELL_SECONDS", 0)
    said, outcome = [], []
    shown = threading.Event()

    def say(line):
        said.append(line)
        if "adb reverse" in line:
            shown.set()

    def measure():
        try:
            list(host.measure(uwgpu.select(["matmul"]), uwgpu.Options()))
        except uwgpu.UwgpuError as error:
            outcome.append(str(error))

    browser.program("chromium")
    with closing(links.Link("run", listen="127.0.0.1")) as link:
        host = link.seats[0].open_host(Payload.of(), links.Luggage(), 60, say)
        thread = threading.Thread(target=measure, daemon=True)
        thread.start()
        assert shown.wait(60)
        yield re.search(r"https://\S+", " ".join(said))[0], outcome
        monkeypatch.setattr(links, "RECONNECT_SECONDS", 0)
        thread.join()


def test_only_the_device_that_joined_gets_kernels_or_posts_results(monkeypatch):
    with waiting_link(monkeypatch, 600) as (url, outcome):
        wrong = url[:-2] + ("a/" if url[-2] != "a" else "b/")
        assert ask(url + "jobs")[0] == 404
        _, visit, headers = ask(url + "join", b"")
        cookie, jobs = headers["Set-Cookie"].partition(";")[0], {}
        while not jobs:
            jobs = json.loads(ask(f"{url}jobs?visit={visit}", cookie=cookie)[1])
        ((mailbox, script),) = jobs.items()
        assert "matmul" in ask(f"{url}{mailbox}?after=0", cookie=cookie)[1]
        assert ask(url + script[2:], cookie=cookie)[0] == 200

        forged = json.dumps([{"error": {"name": "UsageError", "message": "forged"}}]).encode()
        origin = url.rsplit("/", 2)[0] + "/"
        for base, given in [(wrong, cookie), (origin, cookie), (url, ""), (url, cookie[:-1])]:
            for path in ("", "join", f"jobs?visit={visit}", f"{mailbox}?after=0", script[2:]):
                for data in (None, forged):
                    status, body, _ = ask(base + path, data, given)
                    assert status in (403, 404)
                    assert "matmul" not in body
    assert outcome == ["the device was out of reach for 0 minutes"]


def test_a_link_expires(monkeypatch):
    with waiting_link(monkeypatch, 0) as (url, outcome):
        assert ask(url + "join", b"")[0] == 403
    assert "expired, with 0 of 1 devices" in outcome[0]


def test_a_post_that_is_repeated_counts_once():
    mailbox = Mailbox(print)
    with on_loopback(as_application(mailbox.answer)) as url:

        def post(after, *events):
            return ask(
                f"{url}/?after={after}", json.dumps([{"event": e} for e in events]).encode()
            )[0]

        assert [post(0, "a"), post(0, "a", "b"), post(2, "c"), post(4, "e")] == [200, 200, 200, 409]
        assert ask(f"{url}/?after=3", b'[{"event": "cut sho')[0] == 400
    assert [mailbox.messages.get()["event"] for _ in range(mailbox.messages.qsize())] == list("abc")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--devices", "2"], "need --remote"),
        (["--remote", "--dawn"], "choose one of"),
        (["--remote", "--unchecked"], "always checks bounds"),
        (["--remote", "--devices", "0"], "from 1 to"),
        (["--remote", "--devices", "2", "--json", "-"], "needs a file's name"),
        (["--remote", "--listen", "127.0.0.1:http"], "--listen takes"),
        (["--remote", "-p", "nothing=1"], "nothing"),
    ],
)
def test_a_bad_command_is_refused_before_a_link_is_shown(flags, words):
    assert words in cli.refusal("run", "matmul", "--listen", "127.0.0.1", *flags)
