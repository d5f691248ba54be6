"""Every page in Chromium: users' text, accessibility, a phone's width and the keyboard."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from support.pages import HOSTILE
from support.server import make_result, make_run

PHONE = {"width": 360, "height": 740}

SET_FONT = """([font, spacing]) => {
    Object.assign(document.body.style, {fontFamily: font, letterSpacing: spacing});
}"""
# The shipped font, this machine's fallback, and one that is wider than any real fallback.
FONTS = [("", ""), ("sans-serif", ""), ("monospace", "0.15em")]


def assert_fits_a_phone(page):
    for font in reversed(FONTS):
        page.evaluate(SET_FONT, font)
        width = page.evaluate("document.documentElement.scrollWidth")
        assert width == PHONE["width"], (page.url, font)


def hostile_run(scale, **platform):
    results = [make_result(size * scale, params={"workgroup": size}) for size in (64, 256)]
    results += [
        make_result(scale, "unheard-of", {"how": HOSTILE}, status="unverified", message=HOSTILE),
        make_result(None, "scan", status="error", message="W" * 2000),
    ]
    texts = dict.fromkeys(("device", "vendor", "backend", "os", "browser"), HOSTILE)
    return make_run(*results, **texts, driver="W" * 200, features=[HOSTILE], **platform)


def test_every_page_shows_a_hostile_name_as_text_is_accessible_and_fits_a_phone(visit, site):
    a, b = (site.share(hostile_run(scale)).json()["id"] for scale in (1e9, 2e9))
    assert site.share(make_run(device="", architecture="W" * 190)).ok
    pages = {
        "/": False,
        "/benchmarks/buffer-to-buffer?" + urlencode({"os": HOSTILE, "run.size": HOSTILE}): True,
        f"/runs/{a}": True,
        "/devices": False,
        "/device?" + urlencode({"name": HOSTILE}): False,
        "/runs": False,
        "/search?" + urlencode({"q": HOSTILE}): False,
        f"/compare?a_run={a}&b_run={b}": True,
        "/compare?" + urlencode({"a_device": HOSTILE}): False,
    }
    for path, has_charts in pages.items():
        visit.page.set_viewport_size(PHONE)
        page = visit.go(path)
        expect(page.locator("main bdi:visible", has_text=HOSTILE).first).to_be_visible()
        if has_charts:
            expect(visit.await_charts().locator("svg").first).to_be_visible()
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.locator("main img, main script").count() == 0
        assert_fits_a_phone(page)
        page.set_viewport_size({"width": 1280, "height": 800})
        visit.assert_accessible()


def test_empty_pages_and_errors_are_accessible_and_fit_a_phone(visit):
    visit.page.set_viewport_size(PHONE)
    for path in ("/benchmarks", "/benchmarks/matmul", "/devices", "/compare", "/runs/none"):
        assert_fits_a_phone(visit.go(path))
        visit.assert_accessible()
    visit.forgive("404")


def test_the_site_ships_its_font_and_the_licence(visit, site):
    page = visit.go("/benchmarks")
    loaded = "async () => [...await document.fonts.ready].map(f => [f.family, f.status])"
    assert page.evaluate(loaded) == [["Inter", "loaded"]]
    font = page.locator("link[as=font]").get_attribute("href")
    assert "SIL OPEN FONT LICENSE" in site.get(f"{font.rpartition('/')[0]}/OFL.txt").text


def test_filters_work_by_keyboard_and_stay_in_the_address(visit, site):
    for device, os in (("Card A", "Linux"), ("Card B", "Windows")):
        assert site.share(make_run(device=device, os=os)).ok
    page = visit.go("/benchmarks/buffer-to-buffer")
    page.keyboard.press("Tab")
    skip = page.get_by_role("link", name="Skip to the content")
    expect(skip).to_be_focused()
    expect(skip).to_have_css("outline-style", "solid")

    page.locator(".filters summary").press("Enter")
    page.get_by_label("Windows").press("Space")
    page.get_by_role("button", name="Apply").press("Enter")
    expect(page).to_have_url(f"{site.url}/benchmarks/buffer-to-buffer?os=Windows")
    expect(page.locator("#results tbody th")).to_have_text(["Card B"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    _, row = download.value.path().read_text(encoding="utf-8").splitlines()
    assert "Card B" in row


def test_an_operators_benchmark_has_a_page_even_where_the_server_cannot_build_it(visit):
    page = visit.go("/benchmarks/count-up")
    expect(page.locator(".lead")).to_have_text("Writes out[i] = i for <i> below 4096.")
    expect(page.locator(".code")).to_contain_text("@workgroup_size(64)")
    expect(visit.go("/benchmarks/lose-device").locator("#wgsl")).to_contain_text("no shader")
