"""Runs plans in real browsers, and serves bare pages around the worker."""

from contextlib import closing, contextmanager

from support import machine
from uwgpu import Options, select
from uwgpu.hosts.browser.server import on_loopback
from uwgpu.hosts.definitions import Definitions
from uwgpu.hosts.places import Place, open_host
from uwgpu.hosts.web_build import build

PROGRAMS = {"chromium": "chromium", "firefox": "firefox-esr"}
VISITOR_FLAGS = ["--enable-unsafe-webgpu", "--js-flags=--wasm-tiering-budget=300000000"]
"""For a Chromium that Playwright drives. V8 then optimises less of what a visit runs only once."""


def program(name):
    """A browser's path, on a machine that can also make the web build."""
    if build.ensure(download=False).problem:
        machine.program("npm")
    return machine.program(PROGRAMS[name])


def stream(browser, *targets, params=None, timeout=None, headed=False, **options):
    """The events of a run in a browser's program. Closing the generator ends the browser."""
    # A loaded machine is slow enough to trip the watchdog, which is not what these tests are for.
    settings = Options(**{"quick": True, "watchdog": 60, **options})
    definitions = Definitions.of(targets)
    points = select(targets, params, quick=True)
    place = Place(browser, headed, timeout=timeout)
    with closing(open_host(place, definitions.narrowed_to(p.benchmark for p in points))) as host:
        yield from host.measure(points, settings)


def events(name, *targets, **options):
    return list(stream(program(name), *targets, **options))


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

    with on_loopback(assets.middleware(page)) as origin:
        yield f"{origin}/"
