"""Run files, and browsers and servers that cannot run benchmarks."""

import gzip
import json
from pathlib import Path

from playwright.sync_api import expect

from support.pages import HOSTILE, open_file
from support.server import Server, make_result, make_run

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIXTURE_SECRET = "0123456789abcdef0123456789abcdef"
NO_STORAGE = "Storage.prototype.setItem = () => { throw new Error('full'); };"
NO_WEBGPU = "delete Navigator.prototype.gpu;"
SILENT_SCRIPT = {
    "content_type": "text/javascript",
    "headers": {"Cross-Origin-Embedder-Policy": "require-corp"},
}
LARGEST_BATCH = """() => {
    window.largestBatch = 0;
    new MutationObserver((changes) => (largestBatch = Math.max(largestBatch, changes.length)))
        .observe(document.getElementById("rows"), {childList: true});
}"""


def test_without_webgpu_it_says_so_and_still_checks_and_shares_files(visit, site):
    visit.page.add_init_script(NO_WEBGPU)
    for path in ("/benchmarks/count-up", "/"):
        page = visit.go(path)
        expect(page.locator("#no-webgpu")).to_contain_text("chrome://")
        expect(page.locator("#no-webgpu")).to_contain_text("You can still browse")
        expect(page.locator("#run")).to_be_disabled()
    expect(page.locator("#gpu-name")).to_have_text("No WebGPU here")
    assert [request.url for request in visit.requests if "worker.js" in request.url] == []

    problem = page.locator("#file-problem")
    open_file(page, make_run(make_result(samples=[-1])))
    expect(problem).to_contain_text("result 1 has an impossible “samples”")
    open_file(page, json.dumps(make_run())[:-9])
    expect(problem).to_contain_text("run.json was not opened: it is truncated")
    expect(page.locator("#output")).to_be_hidden()

    page.evaluate(LARGEST_BATCH)
    many = [make_result(None, "other", {"n": n}) for n in range(500)]
    open_file(page, make_run(*many))
    expect(page.locator("#rows tr")).to_have_count(500)
    assert 0 < page.evaluate("largestBatch") <= 100

    run = make_run(make_result(2e11, message=HOSTILE), device=HOSTILE)
    open_file(page, run, "utf-16")
    expect(page.locator("#measured-on")).to_contain_text(HOSTILE)
    expect(page.locator("#rows .note")).to_have_text(HOSTILE)
    expect(page.locator(".tile")).to_contain_text("200 GB/s")
    expect(problem).to_be_hidden()
    visit.await_charts("#own-charts")
    assert page.locator("main img").count() == 0
    assert visit.sent == []

    visit.press("Share this run")
    expect(page.locator(".tile")).to_contain_text("The first of its kind")
    assert site.get(f"/api/v1/runs/{run['id']}").json()["platform"]["device"] == HOSTILE

    # A run that someone else shared: this browser must not claim a key to it.
    theirs = make_run()
    assert site.share(theirs).ok
    open_file(page, theirs)
    expect(page.locator("#measured-on")).to_contain_text("Card A")
    visit.press("Share this run")
    expect(page.locator("#shared-title")).to_have_text("This run was shared before.")
    assert page.evaluate("Object.keys(localStorage)") == [f"uwgpu.secret.{run['id']}"]


def test_an_insecure_origin_is_named_as_the_cause(visit, site):
    visit.origin = f"http://insecure.test:{site.port}"
    page = visit.go("/")
    expect(page.locator("#no-webgpu")).to_contain_text("https")
    visit.forgive("Cross-Origin-Opener-Policy header has been ignored")


def test_a_harness_that_fails_to_load_is_reported_and_tried_again(visit):
    visit.page.context.route("**/uwgpu/worker.js", lambda route: route.abort())
    page = visit.go("/benchmarks/count-up")
    for attempts in (1, 2):
        visit.press("Run")
        expect(page.locator("#problem")).to_contain_text("The harness did not download")
        expect(page.locator("#run")).to_be_enabled()
        assert sum(request.url.endswith("/worker.js") for request in visit.requests) == attempts


def test_stop_does_not_wait_for_a_harness_that_is_still_loading(visit):
    visit.page.context.route("**/uwgpu/worker.js", lambda route: route.fulfill(**SILENT_SCRIPT))
    page = visit.go("/")
    visit.press("Run and share")
    expect(page.locator("#status")).to_contain_text("Loading")
    visit.press("Stop")
    expect(page.locator("#status")).to_have_text("Stopped.")
    expect(page.locator("#run")).to_be_enabled()
    assert visit.sent == []


def test_without_a_web_build_it_says_so_and_still_shows_results(visit, tmp_path):
    no_build = {"UWGPU_CACHE": str(tmp_path / "cache"), "UWGPU_WEB_BUILD": ""}
    with Server(tmp_path / "results.duckdb", **no_build) as server:
        visit.origin = server.url
        url = server.share(make_run(make_result(2e11))).json()["url"]
        page = visit.go("/")
        expect(page.locator("#not-built")).to_contain_text("uwgpu-server build")
        expect(page.locator("#run")).to_be_disabled()
        expect(visit.go(url).locator(".tile")).to_contain_text("200 GB/s")


def test_a_pasted_key_deletes_a_run_and_a_wrong_one_does_not(visit, site):
    receipt = site.share(make_run()).json()
    page = visit.go(receipt["url"])
    page.get_by_text("Is this run yours?").click()
    page.locator("#key").fill("a" * 32)
    visit.press("Delete this run")
    expect(page.locator("#delete-problem")).to_contain_text("that is not its key")
    visit.forgive("403")
    assert site.get(receipt["url"]).ok

    page.locator("#key").fill(f" {receipt['secret']} ")
    visit.press("Delete this run")
    expect(page.locator("#deleted")).to_be_focused()
    assert site.get(receipt["url"]).status_code == 404


def test_a_key_that_the_browser_cannot_store_is_shown(visit):
    visit.page.add_init_script(NO_STORAGE)
    page = visit.go("/")
    open_file(page, make_run())
    page.route("**/api/v1/runs", lambda route: route.abort(), times=1)
    visit.press("Share this run")
    expect(page.locator("#unconfirmed-key")).to_be_visible()
    key = visit.sent[0].headers["delete-secret"]
    expect(page.locator("#unconfirmed-key")).to_contain_text(key)
    visit.forgive("ERR_FAILED")
    visit.press("Retry sharing")
    expect(page.locator("#key-not-kept")).to_be_visible()
    expect(page.locator("#secret")).to_have_text(key)


def test_only_its_key_shows_the_messages_of_a_run_of_format_1(visit, tmp_path):
    db = tmp_path / "results.duckdb"
    db.write_bytes(gzip.decompress((FIXTURES / "results-v1.duckdb.gz").read_bytes()))
    saved = json.loads((FIXTURES / "run-v1.json").read_bytes())
    message = saved["results"][-1]["message"]
    with Server(db) as server:
        visit.origin = server.url
        page = visit.go(f"/runs/{saved['id']}")
        expect(page.locator(".tile").first).to_contain_text("Copy bandwidth")
        page.get_by_text("Is this run yours?").click()
        page.locator("#key").fill("a" * 32)
        visit.press("Show the messages")
        expect(page.locator("#delete-problem")).to_contain_text("that is not its key")
        visit.forgive("403")
        assert message not in page.content()
        page.locator("#key").fill(FIXTURE_SECRET)
        visit.press("Show the messages")
        expect(page.locator("#results tbody tr").last).to_contain_text(message)
        assert server.get(f"/runs/{saved['id']}").ok
