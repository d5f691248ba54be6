from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from support import browser
from support.pages import Visit
from support.server import UNLIMITED, Server

KERNELS = Path(__file__).with_name("kernels.py")
# A name for this machine that is not a secure origin.
ARGUMENTS = [*browser.VISITOR_FLAGS, "--host-resolver-rules=MAP insecure.test 127.0.0.1"]


@pytest.fixture(scope="session")
def _site(tmp_path_factory):
    browser.program("chromium")
    db = tmp_path_factory.mktemp("site") / "results.duckdb"
    options = "--download", "--cache-seconds", "0", "--benchmarks", KERNELS
    with Server(db, *UNLIMITED, *options, UWGPU_ADMIN_TOKEN="a-token-that-empties-the-site") as s:
        yield s


@pytest.fixture
def site(_site):
    """A real server with the web build, an operator's kernels and no runs."""
    yield _site
    headers = {"Authorization": "Bearer a-token-that-empties-the-site"}
    for run in _site.get("/api/v1/runs?limit=200").json()["runs"]:
        reply = _site.session.delete(f"{_site.url}/api/v1/runs/{run['id']}", headers=headers)
        assert reply.status_code == 204


# Not for the session: Playwright holds an event loop, which other folders' tests must not find.
@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        program = browser.program("chromium")
        with playwright.chromium.launch(executable_path=program, args=ARGUMENTS) as launched:
            yield launched


@pytest.fixture
def visit(chromium, site):
    """A new visitor. A console error or a request to another origin fails the test."""
    with chromium.new_context(reduced_motion="reduce") as context:
        visitor = Visit(context, site.url)
        yield visitor
        visitor.assert_clean()
