"""What a visitor has measured outlasts Stop, links, a dead worker and failed downloads."""

import pytest
from playwright.sync_api import Dialog, expect

from support.pages import open_file
from support.server import make_result, make_run
from uwgpu_api_types import parse_run

SWEEP = "/benchmarks/count-up?sweep=1"
# Acts on the worker's first message that has the third row's figure, before any row has finished.
AT_THIRD_FIGURE = """
const { set } = Object.getOwnPropertyDescriptor(Worker.prototype, "onmessage");
Object.defineProperty(Worker.prototype, "onmessage", {
    set(handler) {
        set.call(this, (event) => {
            handler(event);
            const item = JSON.parse(event.data.item ?? "{}");
            if (item.kind !== "backup" || item.index !== 2 || !item.result || window.acted) return;
            window.acted = true;
            %s;
        });
    },
});
"""


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download JSON").click()
    return parse_run(download.value.path().read_bytes())


def test_a_sweep_marks_its_best_and_outlasts_links_sharing_and_deletion(visit, site):
    page = visit.go(f"{SWEEP}&quick=true")
    expect(page.get_by_label("Quick: small sizes")).not_to_be_checked()
    page.locator("[name='run.workgroup']").fill("64, 16,")
    visit.press("Run")
    rows = visit.rows()
    assert [state for _, _, state, _ in rows] == ["ok", "ok"]

    page.get_by_role("link", name="Link to this set-up").click()
    expect(page).to_have_url(f"{site.url}{SWEEP[:-8]}?run.workgroup=64%2C+16%2C&sweep=on#try")
    page.get_by_role("link", name="include them").first.click()
    expect(page.locator(".chosen-filter")).to_have_count(3)
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), Dialog.dismiss(dialog)))
    page.get_by_role("link", name="Compare").click()
    assert "neither shared nor downloaded" in asked[0]
    assert visit.rows() == rows
    best = max(saved(page).results, key=lambda result: result.value).params["workgroup"]
    expect(page.locator("#rows tr.chosen")).to_contain_text(f"workgroup={best}best")

    expect(page.locator("#results")).to_contain_text("No result matches")
    visit.press("Share this run")
    expect(page.locator("#recommended")).to_have_text(str(best))
    expect(page.locator("#rows .tile-rank")).to_have_text(["The first of its kind here"] * 2)

    other = page.context.new_page()
    other.goto(page.locator("#permalink").text_content())
    other.get_by_text("Is this run yours?").click()
    other.get_by_role("button", name="Delete this run").click()
    expect(page.locator("#field")).to_contain_text("was deleted from the server")
    expect(page.locator("#shared")).to_be_hidden()
    expect(page.locator("#share")).to_be_visible()
    expect(page.locator("#recommended")).to_have_count(0)
    visit.forgive("404")


def test_back_shows_the_present_state(visit, site):
    receipt = site.share(
        make_run(make_result(1e9, "count-up", {"workgroup": 64}, unit="element/s"))
    )
    page = visit.go("/benchmarks/count-up")
    expect(page.locator("#results")).to_contain_text("Card A")
    visit.go("/runs")
    expect(page.locator("main")).to_contain_text("Card A")
    visit.go(receipt.json()["url"])
    page.get_by_text("Is this run yours?").click()
    page.locator("#key").fill(receipt.json()["secret"])
    visit.press("Delete this run")
    expect(page.locator("#deleted")).to_be_visible()
    page.go_back()
    expect(page.locator("main")).to_contain_text("Nobody has shared a run yet")
    page.go_back()
    expect(page.locator("#results")).to_contain_text("No results yet")


def test_stop_during_a_short_sweep_checks_and_keeps_every_figure(visit):
    visit.page.add_init_script(AT_THIRD_FIGURE % "document.getElementById('stop').click()")
    page = visit.go(SWEEP)
    visit.press("Run and share")
    expect(page.locator("#status")).to_have_text("Stopped.")
    assert [state for _, _, state, _ in visit.rows()] == ["ok"] * 3
    results = saved(page).results
    assert [(r.status, r.stop_reason) for r in results] == [("ok", "interrupted")] * 3
    assert visit.sent == []


def test_the_figures_of_a_worker_that_died_are_kept_as_unverified(visit):
    visit.page.add_init_script(AT_THIRD_FIGURE % "handler({ data: { fatal: 'out of memory' } })")
    page = visit.go(SWEEP)
    visit.press("Run")
    expect(page.locator("#status")).to_have_text("Stopped.")
    expect(page.locator("#notices")).to_contain_text("The figures so far are kept")
    assert [state for _, _, state, _ in visit.rows()] == ["unverified"] * 3
    run = saved(page)
    assert (run.complete, [r.params["workgroup"] for r in run.results]) == (False, [64, 16, 32])
    assert all(result.value for result in run.results)


@pytest.mark.parametrize("file", ["pyodide.asm.wasm", "python_stdlib.zip", "python.zip"])
def test_a_failed_download_of_the_harness_is_reported_in_plain_words(visit, file):
    visit.page.context.route(f"**/{file}", lambda route: route.abort())
    page = visit.go("/benchmarks/count-up")
    visit.press("Run")
    expect(page.locator("#problem")).to_have_text(
        "The harness did not download. Check your connection, and try again."
    )
    visit.errors.clear()


def test_downloads_are_tried_again_and_probes_get_their_ranks(visit, site):
    def probes(scale):
        rates = {stride: scale / stride for stride in (1, 2, 4)}
        return make_run(
            *(make_result(v, "bank-conflicts", {"stride": s}) for s, v in rates.items())
        )

    assert site.share(probes(2e12)).ok
    for file in ("wheels.zip", "vega-lite.min.js"):
        visit.page.context.route(f"**/{file}", lambda route: route.abort(), times=1)
    page = visit.go("/")
    expect(page.locator("#gpu-details")).to_contain_text("did not download")
    visit.press("Try again")
    expect(page.locator("#gpu")).to_have_attribute("data-state", "found")

    run = probes(1e12)
    open_file(page, run)
    visit.press("Show my ranks")
    expect(page.locator("#rows .tile-rank")).to_have_text(["#2 of 2"] * 3)
    page.locator("#own-charts").scroll_into_view_if_needed()
    expect(page.locator("#own-charts")).to_contain_text("the chart library did not download")
    visit.press("Try again")
    visit.await_charts("#own-charts")

    assert site.share(run | {"complete": False}).ok
    visit.press("Share this run")
    expect(page.locator("#send-problem")).to_contain_text("cannot be shared: it was shared before")
    expect(page.locator("#share")).to_be_hidden()
    assert page.evaluate("localStorage.length") == 0
    visit.errors.clear()


def test_run_with_no_group_says_so_on_the_screen(visit):
    visit.page.context.route("**/uwgpu/worker.js", lambda route: route.abort())
    visit.page.set_viewport_size({"width": 360, "height": 640})
    page = visit.go("/?group=ml")
    page.locator("[name=group][value=ml]").uncheck()
    visit.press("Run")
    expect(page.locator("#problem")).to_have_text("Choose at least one group to measure.")
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)
