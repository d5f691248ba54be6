"""A developer's questions, in Chromium, on uneven sweeps from phones, Safari and Firefox."""

import csv
import io
import json

import pytest
from playwright.sync_api import expect

from support import fleet
from support.server import make_result, make_run

COPY = "/benchmarks/buffer-to-buffer"
PHONE = {"width": 360, "height": 740}


@pytest.fixture
def swept(site):
    for run in fleet.uneven_sweeps():
        assert site.share(run).ok
    return site


def heat_map(page):
    rows = page.locator("#heat-rows tr").evaluate_all(
        "all => all.map(row => [...row.cells].map(c => (c.querySelector('bdi') ?? c).textContent))"
    )
    return {name: cells for name, *cells in rows}


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).click()
    return download.value.path().read_text(encoding="utf-8")


def test_the_size_to_ship_on_phones_is_on_the_first_screen_with_its_table(visit, swept):
    visit.page.set_viewport_size(PHONE)
    page = visit.go(COPY)
    expect(page.locator("#recommended")).to_have_text("128")
    expect(page.locator("#recommended")).to_be_in_viewport(ratio=1)
    expect(page.locator("#by-class a")).to_have_text(["Phones alone: 64", "Desktops alone: 256"])
    shares = heat_map(page)
    assert shares["Apple GPU on macOS"] == ["51", "64", "80", "100", "80", "64"]
    assert shares["AMD RDNA 3 on Windows"][-1] == "✕"
    assert shares["Unknown GPU on Windows"][:3] == ["not tried", "not tried", "80"]
    assert "Intel Arc A770" in shares

    page.get_by_role("link", name="Phones", exact=True).click()
    expect(page.locator("#answer-title")).to_have_text("Workgroup size to ship on phones")
    expect(page.locator("#recommended")).to_have_text("64")
    expect(page.locator("#evidence")).to_contain_text("80% on Arm Valhall on Android")
    shares = heat_map(page)
    assert list(shares) == [
        "Arm Valhall on Android",
        "Apple GPU on iOS",
        "Qualcomm Adreno 7xx on Android",
    ]
    assert shares["Qualcomm Adreno 7xx on Android"] == ["80", "100", "80", "64", "–", "–"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    visit.assert_accessible()

    table = json.loads(downloaded(page, "JSON"))
    assert [(entry["device"], entry["config"]["workgroup"]) for entry in table] == [
        ("Apple GPU on iOS", 64),
        ("Arm Valhall on Android", 32),
        ("Qualcomm Adreno 7xx on Android", 64),
        (None, 64),
    ]
    assert table[-1]["value"] == pytest.approx(0.8 * 3e10)
    assert '"architecture": "adreno-7xx"' in downloaded(page, "TypeScript")
    exported = csv.DictReader(io.StringIO(downloaded(page, "Download CSV")))
    assert {row["device"] for row in exported} == set(shares)


def test_several_values_of_a_filter_reach_the_tables_and_the_plots(visit, swept):
    page = visit.go(COPY)
    expect(visit.await_charts()).to_contain_text("6 of 7 devices: those with the fullest sweeps")
    others = page.get_by_role("region", name="Devices with other parameters")
    expect(others).to_contain_text("Arm Valhall on Android model hidden size=auto workgroup=32")

    page.get_by_text("Filters", exact=True).click()
    for label in ("iOS", "macOS", "64", "128"):
        page.locator(".filters").get_by_label(label, exact=True).check()
    visit.press("Apply")
    query = "os=iOS&os=macOS&param=workgroup%3D64&param=workgroup%3D128"
    expect(page).to_have_url(f"{swept.url}{COPY}?{query}")
    assert list(heat_map(page)) == ["Apple GPU on iOS", "Apple GPU on macOS"]
    plot = visit.await_charts()
    expect(plot.locator(".mark-symbol.role-mark path")).to_have_count(4)
    expect(plot).not_to_contain_text("Android")

    page.locator(".chosen-filter", has_text="macOS").click()
    expect(page.locator("#recommended")).to_have_text("64")
    assert list(heat_map(page)) == ["Apple GPU on iOS"]


def test_a_search_leads_to_a_devices_page_and_on_to_its_runs(visit, swept):
    for browser, value in (("Safari 26", 4e10), ("Safari 27", 8e10)):
        assert swept.share(make_run(make_result(value), **fleet.IPHONE | {"browser": browser})).ok
    probes = [make_result(32e12 / n, "bank-conflicts", {"stride": n}) for n in (1, 2, 4, 8, 16, 32)]
    assert swept.share(make_run(*probes, **fleet.IPHONE)).ok
    visit.page.set_viewport_size(PHONE)
    page = visit.go("/benchmarks")
    page.get_by_label("Search devices and benchmarks").fill("apple phone")
    page.keyboard.press("Enter")
    page.locator("#devices a").click()

    expect(page.locator("h1")).to_have_text("Apple GPU on iOS model hidden")
    expect(page.locator(".tile")).to_contain_text("#5 of 6 · #1 of 2 phones")
    expect(page.locator("#portrait")).to_contain_text("32.0× slower")
    drivers = page.locator("#drivers tbody tr")
    expect(drivers).to_contain_text(["Safari 26", "Safari 27"])
    expect(drivers.last).to_contain_text("80.0 GB/s")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    visit.assert_accessible()

    page.get_by_role("link", name="Runs", exact=True).last.click()
    page.get_by_role("link", name="All 8 runs").click()
    expect(page.locator("tbody tr")).to_have_count(8)
    page.locator("tbody a").first.click()
    expect(page.locator("#portrait")).to_contain_text("32.0× slower")


def test_on_a_phone_a_ranking_shows_the_column_that_it_is_sorted_by(visit, site):
    for platform, copy, product in ((fleet.IPHONE, 5e10, 2e12), (fleet.ADRENO, 6e10, 1e12)):
        assert site.share(
            make_run(make_result(copy), make_result(product, "matmul"), **platform)
        ).ok
    visit.page.set_viewport_size(PHONE)
    page = visit.go("/devices")
    page.locator(".rank-by a[href*='sort=matmul']").click()
    figures = page.locator("tbody td:visible:not(.muted)")
    expect(figures).to_have_text(["2.00 TFLOP/s", "1.00 TFLOP/s"])
    figures.first.scroll_into_view_if_needed()
    assert page.locator(".ranking").evaluate("table => table.scrollWidth <= table.clientWidth")


def test_a_comparison_counts_failures_and_can_show_only_what_changed(visit, site):
    def share(scale, status, *more):
        results = [make_result(1e11), make_result(1e12 * scale, "matmul"), *more]
        run = make_run(*results, make_result(1e9, "scan", status=status), **fleet.FIREFOX)
        return site.share(run).json()["id"]

    a, b = share(1, "ok"), share(2, "wrong", make_result(None, "reduction", status="error"))
    page = visit.go(f"/compare?a_run={a}&b_run={b}")
    counts = page.locator("#counts .state").all_text_contents()
    assert {"1 faster", "0 slower", "1 wrong in B", "1 error in B"} <= set(counts)
    expect(page.locator("th.side")).to_contain_text([f"run {a[:8]}", f"run {b[:8]}"])
    page.get_by_role("link", name="Only what changed: 3").click()
    expect(page.locator("#comparison tbody th a")).to_have_text(["matmul", "scan", "reduction"])
