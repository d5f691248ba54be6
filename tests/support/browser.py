"""Runs plans in real browsers, and serves bare pages around the worker."""

import threading
from contextlib import contextmanager

from support import machine
from uwgpu import Options, select
from uwgpu.catalog.plan import Plan
from uwgpu.hosts.browser import loopback
from uwgpu.hosts.web_build import build

PROGRAMS = {"chromium": "chromium", "firefox": "firefox-esr"}


def program(name):
    """A browser's path, on a machine that can also make the web build."""
    if build.ensure(download=False).problem:
        machine.program("npm")
    return machine.program(PROGRAMS[name])


def plan(*targets, params=None, **options):
    # A loaded machine is slow enough to trip the watchdog, which is not what these tests are for.
    settings = Options(**{"quick": True, "watchdog": 60, **options})
    files = [target for target in targets if str(target).endswith(".py")]
    return Plan.of(select(targets, params, quick=True), settings, files)


def events(name, *targets, **options):
    return list(loopback.events(plan(*targets, **options), program(name)))


def results(stream):
    return [event.result for event in stream if event.kind == "finished"]


@contextmanager
def served(assets, script):
    """The address of a page that runs one of the assets, served as the site would."""

    def page(_environ, start_response):
        start_response("200 OK", [("Content-Type", "text/html")])
        return [
            f'<!doctype html><script type="module" src="{assets.url(script)}"></script>'.encode()
        ]

    with loopback._Server(("127.0.0.1", 0), loopback._Handler) as server:
        server.set_app(assets.middleware(page))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
