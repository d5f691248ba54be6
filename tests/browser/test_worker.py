"""The worker as a page uses it, in Chromium. One worker serves these tests in turn."""

import json
import re

import pytest
from playwright.sync_api import sync_playwright

from support import browser
from uwgpu.hosts.web_build import build
from uwgpu_api_types import http, parse_run

PAGE = """
import { Harness, drawChart } from "./uwgpu/client.js";
const harness = new Harness();
globalThis.drawChart = drawChart;
globalThis.items = [];
globalThis.call = (name, args) =>
  harness.call(name, args, (item) => { items.push(item); globalThis.onItem?.(item); }).then(
    (value) => ({ value }),
    ({ name, message }) => ({ name, message }),
  );
globalThis.hide = (hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
};
"""
CALLS = """
import js
from uwgpu.measurement.timer import Timer
from uwgpu.page.calls import call

@call
async def detect_with(owner, name, value):
    from pyodide.ffi import jsnull, to_js
    from uwgpu.backends.browser.adapters import detect

    target = {"global": js.self, "navigator": js.navigator, "gpu": js.navigator.gpu}[owner]
    given = js.Promise.resolve.bind(js.Promise, jsnull) if value == "resolves to null" else value
    before = js.Object.getOwnPropertyDescriptor(target, name)
    js.Object.defineProperty(target, name, to_js({"value": given, "configurable": True}))
    try:
        await detect()
    finally:
        if before:
            js.Object.defineProperty(target, name, before)
        else:
            js.Reflect.deleteProperty(target, name)

batches = []

async def counted(self, *arguments, original=Timer._by_timestamps):
    batches.append("started")
    if hold:
        await hold.pop()()
    return await original(self, *arguments)

async def used(self, *arguments, original=Timer.time, **keywords):
    before = len(batches)
    timing = await original(self, *arguments, **keywords)
    dropped.extend(batches[before + 1 :])
    return timing

hold, dropped = [], []
Timer._by_timestamps, Timer.time = counted, used

@call
def count_dropped():
    return len(dropped)

@call
def count_batches():
    return len(batches)

@call
def hold_next_batch_until_hidden():
    import asyncio
    from uwgpu.page.worker import _state

    async def wait(before=_state.clock.interruptions):
        js.postMessage(js.JSON.parse('{"print": "in a batch"}'))
        while _state.clock.interruptions == before:
            await asyncio.sleep(0.01)

    hold.append(wait)
"""
QUICK = {"quick": True, "watchdog": 60}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder, program = tmp_path_factory.mktemp("page"), browser.program("chromium")
    (folder / "page.js").write_text(PAGE)
    (folder / "probing_calls.py").write_text(CALLS)
    assets = build.ensure()
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        assets.add_pages(folder, calls=["probing_calls"])
    complaints = []

    def hear(message):
        if message.type == "error" and "favicon" not in message.location["url"]:
            complaints.append(message.text)

    with browser.served(assets, "page.js") as url, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=browser.VISITOR_FLAGS)
        opened = chromium.new_page()
        opened.set_default_timeout(300_000)
        opened.on("console", hear)
        opened.on("request", lambda r: r.url.startswith(url) or complaints.append(r.url))
        opened.goto(url)
        yield opened
    assert complaints == []


def call(page, name, /, **arguments):
    return page.evaluate("([name, args]) => call(name, args)", [name, arguments])


def run(page, **arguments):
    assert call(page, "run", **QUICK, **arguments) == {"value": None}
    return page.evaluate("items.splice(0)")


def test_a_hidden_model_is_not_guessed(page):
    found = call(page, "detect")["value"]
    assert found["platform"]["device"] == found["platform"]["driver"] == ""
    assert found["name"].lower().startswith(found["platform"]["vendor"])
    assert "Chromium" in found["details"]
    assert page.evaluate("crossOriginIsolated")


@pytest.mark.parametrize(
    ("owner", "name", "value", "advice"),
    [
        ("global", "isSecureContext", False, "https://"),
        ("navigator", "gpu", None, "has no WebGPU.*chrome://flags"),
        ("gpu", "requestAdapter", "resolves to null", "blocked.*chrome://gpu"),
    ],
)
def test_each_lack_of_webgpu_has_its_advice(page, owner, name, value, advice):
    answer = call(page, "detect_with", owner=owner, name=name, value=value)
    assert answer["name"] == "NoAdapter"
    assert re.search(advice, answer["message"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"names": ["scam"]}, "did you mean 'scan'"),
        ({"names": ["scan"], "params": {"n": "many"}}, "n of scan"),
        ({"names": ["scan"], "unchecked": True}, "always checks bounds"),
        ({"names": ["scan"], "adapter": "voodoo"}, "this browser offers high-performance"),
        ({"names": ["/uwgpu/uwgpu/files.py"]}, "not files"),
    ],
)
def test_bad_requests_are_refused(page, arguments, message):
    answer = call(page, "run", **arguments)
    page.evaluate("items.length = 0")
    assert answer["name"] == "UsageError"
    assert message in answer["message"]


def test_a_run_streams_then_saves_charts_and_uploads(page):
    items = run(page, names=["buffer-to-buffer"], params={"size": "64KiB,1MiB"})
    assert [item["kind"] for item in items[:2]] == ["planned", "device"]
    rows = [item for item in items if item.get("finished")]
    assert [(row["state"], row["done"], row["total"]) for row in rows] == [
        ("ok", 1, 2),
        ("ok", 2, 2),
    ], json.dumps(rows)
    assert all(row["outcome"].endswith("B/s") for row in rows)

    saved = parse_run(call(page, "run_json")["value"])
    assert [result.params["size"] for result in saved.results] == [2**16, 2**20]
    assert saved.shaders
    (headline,) = call(page, "headlines")["value"]
    assert headline["text"] == next(r["outcome"] for r in rows if r["index"] == headline["index"])

    upload = call(page, "upload_request")["value"]
    assert http.Upload.model_validate_json(upload["request"]["body"]).id == saved.id
    assert call(page, "upload_request")["value"] == upload

    spec = call(page, "charts")["value"][0]["spec"]
    page.evaluate("async (spec) => { await drawChart(document.body, spec); }", spec)
    assert page.locator("svg .role-mark path").count() > 0


def test_a_run_file_is_validated_by_the_same_model(page):
    def opened(document):
        data = list(json.dumps(document).encode("utf-16"))
        return page.evaluate("(data) => call('open_run', { data: new Uint8Array(data) })", data)

    result = {"benchmark": "scan", "status": "ok", "unit": "B/s", "amount": 8, "timer": "gpu"}
    document = {"schema_version": 1, "platform": {"host": "native", "device": "<b>"}}
    good = opened({**document, "results": [{**result, "samples": [2], "value": 99}]})["value"]
    assert (good["name"], good["rows"][0]["outcome"]) == ("<b>", "4.00 B/s")
    bad = opened({**document, "results": [{**result, "samples": [-1]}]})
    assert bad["name"] == "RunFileError"
    assert "results.0.samples.0" in bad["message"]
    empty = page.evaluate("call('open_run', { data: new Uint8Array() })")
    assert empty["message"] == "it is empty"

    assert opened({**document, "results": []})["value"]["rows"] == []
    assert call(page, "upload_request")["name"] == "UsageError"


def test_stop_keeps_the_finished_results(page):
    page.evaluate("() => { globalThis.onItem = (item) => item.finished && call('stop'); }")
    items = run(page, groups=["memory"], wave=1)
    page.evaluate("globalThis.onItem = null")
    finished = [item["benchmark"] for item in items if item.get("finished")]
    assert 0 < len(finished) < len(items[0]["rows"])
    assert [r.benchmark for r in parse_run(call(page, "run_json")["value"]).results] == finished


def test_a_hidden_tab_pauses_and_drops_the_batch_that_was_under_way(page):
    def batches():
        return call(page, "count_batches")["value"]

    wanted = {"names": ["buffer-to-buffer"], "params": {"size": "16MiB"}, "samples": 3}
    start, dropped = batches(), call(page, "count_dropped")["value"]
    call(page, "hold_next_batch_until_hidden")
    with page.expect_console_message(lambda message: message.text == "in a batch"):
        page.evaluate("(args) => { globalThis.running = call('run', args); }", wanted | QUICK)
    page.evaluate("hide(true)")
    page.wait_for_timeout(1500)
    assert batches() == start + 1
    assert not any(item.get("outcome") for item in page.evaluate("items"))

    page.evaluate("hide(false)")
    assert page.evaluate("running") == {"value": None}
    rows = [item for item in page.evaluate("items.splice(0)") if item["kind"] == "row"]
    assert rows[-1]["state"] == "ok"
    assert call(page, "count_dropped")["value"] == dropped + 1
