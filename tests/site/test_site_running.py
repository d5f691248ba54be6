"""Running, ranking, sharing and deleting, in Chromium against a real server."""

import json
import re

from playwright.sync_api import Dialog, expect

from support.server import make_result, make_run
from uwgpu_api_types import parse_run
from uwgpu_api_types.http.public import UPLOADED_FIELDS

SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""
# The page's own thread must have no way to do the work: it then cannot be frozen by it.
NO_WORK_IN_THE_PAGE = "delete GPUAdapter.prototype.requestDevice; delete window.WebAssembly;"


def rival(value):
    """Another GPU's result of the operator's benchmark."""
    return make_run(make_result(value, "count-up", {"workgroup": 64}, unit="element/s"))


def disclosed(page, selector):
    lists = page.locator(selector).evaluate_all("all => all.map(e => e.dataset.fields)")
    return set(" ".join(lists).split())


def test_a_visitor_runs_ranks_shares_finds_and_deletes(visit, site):
    for value in (1e-3, 1e13):
        assert site.share(rival(value)).ok
    page = visit.go("/")
    expect(page.locator("#gpu")).to_have_attribute("data-state", "found")
    for group in ("memory", "compute", "algorithms", "ml", "faults"):
        page.locator(f"[name=group][value={group}]").uncheck()
    page.get_by_label("Quick").check()
    page.locator("#run").press("Enter")

    rows = {name: (outcome, state) for name, outcome, state, _ in visit.rows()}
    assert {name: state for name, (_, state) in rows.items()} == {
        **dict.fromkeys(("dispatch-sequences", "dispatch-overhead", "submit-latency"), "ok"),
        "count-up": "ok",
        "count-blindly": "unverified",
    }
    assert rows["count-blindly"][0].endswith("(unverified)")
    blind, own = (page.locator(".tile", has_text=name) for name in ("count-blindly", "count-up"))
    expect(blind).to_contain_text("(unverified)")
    visit.await_charts("#own-charts")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download JSON").click()
    run = parse_run(download.value.path().read_bytes())
    assert [result.benchmark for result in run.results] == list(rows)
    assert visit.sent == []

    visit.press("Show my ranks")
    expect(own).to_contain_text("#2 of 3 · beats 50%")
    expect(blind).to_contain_text("Not ranked")
    (asked,) = (request.post_data_json for request in visit.sent)
    assert {*asked, *asked["entries"][0]} - {"entries"} == disclosed(page, "#ranked-fields")
    assert site.get("/api/v1/runs").json()["total"] == 2

    with page.expect_response(re.compile(f"{run.id}/ranks")):
        visit.press("Share this run")
    expect(page.locator("#shared")).to_be_focused()
    expect(own).to_contain_text("#2 of 3")
    sent = visit.sent[1].post_data_json
    # A field without a value is left out of a result.
    assert set().union(*sent["results"]) <= set(UPLOADED_FIELDS)
    fields = {*sent, *sent["platform"], *UPLOADED_FIELDS} - {"platform", "results"}
    assert fields == disclosed(page, "#shared-fields li")
    assert page.context.cookies() == []
    visit.assert_accessible()

    name = run.platform.name
    visit.go("/benchmarks/count-up?software=true&quick=true")
    expect(page.locator("#results tr", has_text=name)).to_contain_text(rows["count-up"][0])
    visit.go("/devices?software=true&quick=true")
    expect(page.locator(".ranking tr", has_text=name)).to_contain_text(rows["dispatch-overhead"][0])
    page.locator(".ranking").get_by_role("link", name=name).click()
    page.locator(f"a[href='/runs/{run.id}']").click()
    expect(page.locator("h1").first).to_contain_text(name)
    expect(page.locator("#results tr", has_text="count-up")).to_contain_text("#2 of 3")

    page.get_by_text("Is this run yours?").click()
    visit.press("Delete this run")
    expect(page.get_by_role("heading", name="The run is deleted")).to_be_visible()
    assert site.get(f"/runs/{run.id}").status_code == 404
    assert page.evaluate("localStorage.length") == 0


def test_a_link_only_preselects_and_a_failed_upload_is_retried(visit, site):
    page = visit.go("/benchmarks/count-up?sweep=1&run.workgroup=nonsense&run=1&share=1")
    expect(page.locator("#run")).to_be_enabled()
    expect(page.get_by_label("Sweep")).to_be_checked()
    assert page.workers == []
    expect(page.locator("#output")).to_be_hidden()

    visit.press("Run")
    expect(page.locator("#problem")).to_contain_text("'nonsense' is not a number")
    page.locator("[name='run.workgroup']").clear()
    expect(page.locator("#setup-link")).to_have_attribute("href", re.compile(r"up\?sweep=on#try$"))

    def lose_the_reply(route):
        assert route.fetch().status == 201
        route.abort()

    page.route("**/api/v1/runs", lambda route: route.fulfill(status=502, body="<h1>"), times=1)
    visit.press("Run and share")
    problem = page.locator("#send-problem")
    expect(problem).to_contain_text("status 502. Your run is still here")
    rows = visit.rows()
    assert [(state, axes[:12]) for _, _, state, axes in rows] == [
        ("ok", f"workgroup={size}") for size in (64, 16, 32)
    ]

    # Neither a refusal to discard the run nor a typo loses it.
    page.locator("[name='run.workgroup']").fill("typo")
    asked = []
    for answer in (Dialog.dismiss, Dialog.accept):
        expect(page.locator("#problem")).to_be_hidden()
        page.once("dialog", lambda dialog, to=answer: (asked.append(dialog.message), to(dialog)))
        visit.press("Run")
    expect(page.locator("#problem")).to_contain_text("'typo' is not a number")
    assert len(asked) == 2 and "has not confirmed" in asked[0]
    assert visit.rows() == rows
    expect(page.locator("#status")).to_have_text("Finished.")

    page.route("**/api/v1/runs", lose_the_reply, times=1)
    visit.press("Retry sharing")
    expect(problem).to_contain_text("the server did not answer")
    expect(page.locator("#private")).to_be_hidden()
    expect(page.locator("#unconfirmed")).to_be_visible()
    assert site.get(page.locator("#unconfirmed-link").get_attribute("href")).ok
    visit.press("Retry sharing")
    expect(page.locator("#shared-title")).to_have_text("Shared.")
    expect(problem).to_be_hidden()
    expect(page.locator("#unconfirmed")).to_be_hidden()
    visit.forgive("502")
    visit.forgive("ERR_FAILED")

    assert [row[:3] for row in visit.rows()] == [row[:3] for row in rows]
    assert len({(sent.post_data, sent.headers["delete-secret"]) for sent in visit.sent}) == 1
    assert site.get("/api/v1/runs").json()["total"] == 1
    assert page.locator("#secret").text_content() == visit.sent[0].headers["delete-secret"]

    page.locator("[name='run.workgroup']").fill("16")
    visit.press("Run")
    expect(page.locator("#rows tr")).to_have_count(1)
    assert visit.rows()[0][2] == "ok"
    expect(page.locator("#shared")).to_be_hidden()
    visit.go("/benchmarks/count-up?software=true")
    expect(page.locator("#recommended")).to_have_text(re.compile("^(16|32|64)$"))
    visit.await_charts()
    expect(page.locator("#plots .empty")).to_be_hidden()


def test_the_page_answers_during_a_run_which_pauses_and_stops(visit):
    visit.page.add_init_script(NO_WORK_IN_THE_PAGE)
    page = visit.go("/?quick")
    visit.press("Run and share")
    expect(page.locator("#rows tr[data-state=ok]").first).to_be_attached()
    assert len(page.workers) == 1
    page.get_by_text("What does sharing send?").click()
    expect(page.locator("#shared-fields")).to_be_visible()

    page.evaluate(SET_HIDDEN, True)
    expect(page.locator("#paused")).to_be_visible()
    page.evaluate(SET_HIDDEN, False)
    expect(page.locator("#paused")).to_be_hidden()
    expect(page.locator("#notices")).to_contain_text("paused while this tab was hidden")
    page.evaluate(SET_HIDDEN, True)
    visit.press("Stop")

    expect(page.locator("#status")).to_have_text("Stopped.")
    rows = visit.rows()
    assert {outcome for _, outcome, state, _ in rows if state == "not run"} == {""}
    with page.expect_download() as download:
        page.get_by_role("link", name="Download JSON").click()
    kept = [
        result["benchmark"] for result in json.loads(download.value.path().read_bytes())["results"]
    ]
    assert kept == [name for name, _, state, _ in rows if state != "not run"]
    assert visit.sent == []


def test_a_comma_parts_two_shapes_and_a_run_without_a_rate_is_not_shared(visit):
    page = visit.go("/benchmarks/decline?run.workgroup=1,024")
    visit.press("Run and share")
    expect(page.locator("#problem")).to_contain_text("leading zero")
    page.locator("[name='run.workgroup']").fill("8,16")
    visit.press("Run and share")
    rows = [(state, detail.removesuffix("not today")) for _, _, state, detail in visit.rows()]
    assert rows == [("skipped", "workgroup=8x1"), ("skipped", "workgroup=16x1")]
    expect(page.locator("#field")).to_contain_text("nothing to share")
    expect(page.locator("#run")).to_be_enabled()
    expect(page.locator("#share")).to_be_hidden()
    assert visit.sent == []


def test_a_lost_device_is_explained_and_the_run_goes_on(visit):
    page = visit.go("/benchmarks/lose-device?run.lose=yes,no&run-quick")
    visit.press("Run")
    lost, after = visit.rows()
    assert (lost[2], after[2]) == ("error", "ok")
    assert "the device was lost" in lost[3]
    expect(page.locator("#notices")).to_contain_text("goes on with a new device")
