"""What the server renders, with no browser."""

import html
import re

import pytest

import uwgpu
from support.server import make_result, make_run
from uwgpu.catalog import registry
from uwgpu_web_server.app import create_app, service_of
from uwgpu_web_server.settings import Settings


class Pages:
    def __init__(self, app):
        self.client, self.secrets = app.test_client(), {}

    def share(self, *results, **platform):
        reply = self.client.post("/api/v1/runs", json=make_run(*results, **platform))
        assert reply.status_code == 201, reply.text
        self.secrets[reply.json["id"]] = reply.json["secret"]
        return reply.json["id"]

    def html(self, path, status=200):
        reply = self.client.get(path)
        assert (reply.status_code, reply.mimetype) == (status, "text/html"), path
        assert "default-src 'self'" in reply.headers["Content-Security-Policy"]
        assert not re.search(r"<style|<script(?![^>]* src=)|<[^>]* (style|on\w+)=", reply.text)
        return reply.text

    def text(self, path, status=200):
        return text_of(self.html(path, status))

    def rows(self, path, label):
        """The text of each row of the table with this label."""
        body = re.search(f'aria-label="{label}".*?<tbody>(.*?)</tbody>', self.html(path), re.S)
        return [text_of(row) for row in body[1].split("</tr>")[:-1]]


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    db = tmp_path_factory.mktemp("pages") / "results.duckdb"
    limits = {"rate_limit": "off", "read_rate_limit": "off", "cache_seconds": 0}
    made = create_app(Settings(db=db, download=False, **limits))
    yield made
    service_of(made).close()


@pytest.fixture
def pages(app):
    """The site, with no runs."""
    made = Pages(app)
    yield made
    for run_id, secret in made.secrets.items():
        made.client.delete(f"/api/v1/runs/{run_id}", headers={"Authorization": f"Bearer {secret}"})


def test_every_benchmark_has_a_page_with_its_rule_and_its_wgsl(pages):
    index = pages.html("/benchmarks")
    for name, benchmark in uwgpu.benchmarks().items():
        if registry.is_built_in(benchmark):
            page = pages.html(f"/benchmarks/{name}")
            assert f'href="/benchmarks/{name}"' in index
            assert benchmark.counts.replace("`", "") in html.unescape(re.sub("<.*?>", "", page))
            assert page.count('<pre class="code"') == len(benchmark.wgsl())
    assert '<span class="k">fn</span>' in pages.html("/benchmarks/matmul")


def test_the_home_page_offers_each_group_and_chooses_the_default_suite(pages):
    def chosen(path):
        return re.findall(r'name="group" value="(\w+)" checked', pages.html(path))

    assert chosen("/")[:5] == ["memory", "compute", "algorithms", "ml", "dispatch"]
    assert "architecture" not in chosen("/")
    assert chosen("/?group=architecture&group=nothing") == ["architecture"]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/", 200, "Nobody has shared a run yet"),
        ("/benchmarks/matmul?utm_source=chat&fbclid=1", 200, "No results yet"),
        ("/benchmarks/matmul?os=Plan9", 200, "No result matches these filters"),
        ("/devices?sort=nothing&order=7", 200, "No device is ranked yet"),
        ("/compare", 200, "Nothing to compare yet"),
        ("/compare?a_device=Nothing", 200, "No ranked results for this choice"),
        ("/compare?b_run=http://[", 404, "Side B names no run on this server"),
        ("/compare?a_device=" + "x" * 300, 422, "too long a name"),
        ("/nowhere", 404, "Nothing is here"),
        ("/runs/12", 404, "there is no such run"),
        ("/benchmarks/matmull", 404, "matmul"),
        ("/benchmarks/matmul?param=n=many", 422, "'many' is not a number"),
        ("/devices?software=perhaps", 422, "“software” cannot be “perhaps” Clear the filters"),
        ("/benchmarks/matmul?axis=colour", 422, "colour"),
        ("/benchmarks/matmul?version=1&version=2", 422, "“version” cannot be “1” and “2”"),
        ("/device?name=Nothing", 404, "Nobody has shared a run from a device of this name"),
        ("/device", 404, "names no device"),
        ("/runs?page=99999999999999999999&device_class=Phone", 200, "No run matches"),
        ("/search?q=zzzz", 200, "Nothing has all of these words"),
        ("/search?q=MAT+mul", 200, "matmul-f16"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_empty_states_and_errors_say_what_is_the_matter(pages, path, status, words):
    assert words in pages.text(path, status)


def test_devices_sort_by_speed_and_share_a_place_when_equal(pages):
    for device, copy, latency in (("b", 3e11, 9e-6), ("C", 1e11, 2e-6), ("a", 3e11, 5e-6)):
        pages.share(make_result(copy), make_result(latency, "dispatch-overhead"), device=device)
    pages.share(make_result(1e12, "matmul"), device="d")

    def order(query):
        rows = pages.rows(f"/devices?{query}", "Ranking of devices")
        return [re.match(r"(\d )?\w", row)[0] for row in rows]

    assert order("") == ["1 a", "1 b", "3 C", "d"]
    assert order("sort=dispatch-overhead") == ["1 C", "2 a", "3 b", "d"]
    assert order("sort=dispatch-overhead&order=reverse") == ["3 b", "2 a", "1 C", "d"]
    assert order("sort=device") == ["a", "b", "C", "d"]


def test_a_benchmark_ranks_devices_at_one_point_and_recommends_a_size(pages):
    for device, scale in (("Slow", 1e9), ("Fast", 2e9)):
        rates = {64: 300, 128: 200, 256: 100}
        sweep = (make_result(v * scale, params={"workgroup": size}) for size, v in rates.items())
        pages.share(*sweep, device=device)
    path = "/benchmarks/buffer-to-buffer"

    assert pages.rows(path, "Results by device") == [
        "Fast 200 GB/s 200 GB/s 1 size=1GiB",
        "Slow 100 GB/s 100 GB/s 1 size=1GiB",
    ]
    assert pages.rows(f"{path}?param=workgroup=64", "Results by device")[0].startswith("Fast 600")
    assert 'id="recommended">64<' in pages.html(path)
    assert "Fast 100 66 33 Slow 100 66 33" in pages.text(path)
    assert "has tried several values with variant=tiled" in pages.text("/benchmarks/matmul")
    (chart,) = pages.client.get(f"{path}/charts?width=nonsense").json
    assert chart["title"] == uwgpu.benchmarks()["buffer-to-buffer"].plots[0].title


def test_a_hidden_model_is_never_shown_as_known(pages):
    sweep = [make_result(size * 1e9, params={"workgroup": size}) for size in (64, 256)]
    run = pages.share(*sweep, host="browser", device="", architecture="hopper", browser="Chrome 1")
    other = pages.share(*sweep)
    for path in (
        "/",
        "/devices",
        "/benchmarks/buffer-to-buffer",
        f"/runs/{run}",
        "/compare?a_device=NVIDIA+Hopper+on+Linux",
        "/device?name=nvidia+hopper+on+linux",
        "/runs",
        "/search?q=hopper",
        f"/compare?a_run={run}&b_device=Card+A",
        f"/compare?a_run={run}&b_run={other}",
    ):
        assert "NVIDIA Hopper on Linux model hidden" in pages.text(path), path
        assert "Card A model hidden" not in pages.text(path), path
    assert "(model hidden)" in pages.client.get("/benchmarks/buffer-to-buffer/charts").text


def test_a_run_shows_both_cache_figures_and_what_was_checked_and_observed(pages):
    cached = make_result(2e11, cache="warm", observed={"subgroup_size": 32})
    cached["cold_samples"] = [min(cached["samples"]) * 2]
    cached["checked"] = {"elements": 16384, "of": 2**20, "iterations": 3}
    (row,) = pages.rows(f"/runs/{pages.share(cached)}", "All results")
    assert row.startswith("buffer-to-buffer 200 GB/s cached")
    assert row.endswith(
        "workgroup=256 cached 200 GB/s (the value), cold 100 GB/s observed subgroup_size=32 "
        "checked 16,384 of 1,048,576 elements, 3 times"
    )


def test_a_run_labels_what_is_unverified_or_by_the_wall_clock(pages):
    pages.share(make_result(3e11))
    run = pages.share(
        make_result(2e11, timer="cpu"),
        make_result(1e11, "own", status="unverified"),
        make_result(None, "scan", status="wrong", reason="mismatch", message="element 3"),
    )
    clocked, unverified, wrong = pages.rows(f"/runs/{run}", "All results")
    assert clocked.startswith("buffer-to-buffer 200 GB/s wall clock #2 of 2 size=1GiB")
    assert unverified.startswith("own 100 GB/s (unverified) Not ranked")
    assert wrong.startswith("scan wrong")
    assert wrong.endswith("workgroup=256 the output differs from the reference")
    assert pages.html(f"/runs/{run}").count("own: 100 GB/s (unverified)") == 2  # Link previews.


def test_a_run_with_probes_has_a_portrait_and_their_plots(pages):
    rates = {1: 32e12, 2: 16e12, 4: 8e12, 8: 4e12, 16: 2e12, 32: 1e12}
    run = pages.share(*(make_result(v, "bank-conflicts", {"stride": s}) for s, v in rates.items()))
    assert "Bank conflict 32.0× slower" in pages.text(f"/runs/{run}")
    (chart,) = pages.client.get(f"/runs/{run}/charts").json
    assert chart["title"] == uwgpu.benchmarks()["bank-conflicts"].plots[0].title
    assert "Architecture portrait" not in pages.text(f"/runs/{pages.share()}")


def test_one_device_is_compared_under_wgpu_and_each_browser(pages):
    def results(slower):
        return make_result(4e11 / slower), make_result(2e-6 * slower, "dispatch-overhead")

    native = pages.share(*results(1))
    pages.share(*results(2), host="browser", browser="Chromium 150")
    firefox = pages.share(*results(4), host="browser", browser="Firefox 153")
    pages.share(*results(8), host="browser", browser="Safari 26", device="Card B")

    assert "wgpu, native Card A Chromium Card A Firefox buf" in pages.text(
        "/compare?a_device=Card+A"
    )
    assert pages.rows("/compare?a_device=Card+A", "Devices side by side") == [
        "buffer-to-buffer 400 GB/s 0.500× 200 GB/s 0.250× 100 GB/s",
        "dispatch-overhead 2.00 µs 0.500× 4.00 µs 0.250× 8.00 µs",
    ]
    mixed = pages.rows(f"/compare?a_device=Card+B&b_run={firefox}", "Devices side by side")
    assert mixed[0] == "buffer-to-buffer 50.0 GB/s 2.00× 100 GB/s"
    pasted = f"/compare?a_run={firefox}&b_run=+http://localhost/runs/{native}/%3Fa=1%23results"
    for row in pages.rows(pasted, "Two runs side by side"):
        assert re.search(r"4\.000x \(.*\) faster$", row)


def test_a_firefox_run_which_names_no_gpu_joins_as_a_third_side(pages):
    native = pages.share(make_result(4e11))
    chromium = pages.share(make_result(2e11), host="browser", browser="Chromium 150")
    nameless = {"host": "browser", "device": "", "vendor": "", "adapter_type": "unknown"}
    firefox = pages.share(make_result(1e11), browser="Firefox 153", **nameless)
    for two in (
        f"a_run={native}&b_run={chromium}",
        "a_device=Card+A&a_via=Native&b_device=Card+A&b_via=Chromium",
    ):
        path = f"/compare?{two}&c_run={firefox}"
        assert "Unknown GPU on Linux model hidden One run, Firefox 153" in pages.text(path)
        assert pages.rows(path, "Devices side by side") == [
            "buffer-to-buffer 400 GB/s 0.500× 200 GB/s 0.250× 100 GB/s"
        ]
    assert (
        len(
            pages.rows(
                f"/compare?a_run={native}&b_run={chromium}&c_device=Card+A", "Devices side by side"
            )
        )
        == 1
    )
    page = pages.html(f"/compare?a_run={native}&c_run={firefox}")
    assert "C against A" in page
    assert (
        "C: Unknown GPU" in pages.client.get(f"/compare/charts?a_run={native}&c_run={firefox}").text
    )
    assert pages.client.get("/compare/charts").json == []


def test_a_run_beside_a_device_brings_only_results_that_compare(pages):
    pages.share(make_result(1e11), make_result(1e12, "matmul"), make_result(1e9, "scan"))
    run = pages.share(
        make_result(2e11, params={"workgroup": 64}),
        make_result(2e12, "matmul", unchecked=True),
        make_result(2e9, "scan", status="unverified"),
        device="Card B",
    )
    rows = pages.rows(f"/compare?a_device=Card+A&b_run={run}", "Devices side by side")
    assert [row[-1] for row in rows] == ["–"] * 3


def test_all_runs_are_listed_in_pages(pages, monkeypatch):
    monkeypatch.setattr("uwgpu_web_server.site.runs.PAGE_RUNS", 2)
    for name, os in zip("ABCDE", ["iOS", "Linux"] * 3, strict=False):
        pages.share(device=name, os=os)

    def listed(query):
        return "".join(row[0] for row in pages.rows(f"/runs?{query}", "Shared runs"))

    assert [listed(f"page={number}") for number in (1, 2, 3, "x")] == ["ED", "CB", "A", "ED"]
    assert listed("device_class=phone&page=2") == "A"
    assert 'href="/runs?device_class=phone&amp;page=2">Older' in pages.html(
        "/runs?device_class=phone"
    )
    assert "The last is page 3" in pages.text("/runs?page=4")


def test_a_device_that_is_found_in_the_ranking_keeps_its_place(pages):
    for device, value in (("Radeon RX 7900", 3e11), ("GeForce RTX 4060", 2e11)):
        pages.share(make_result(value), device=device)
    (row,) = pages.rows("/devices?q=rtx4060", "Ranking of devices")
    assert row.startswith("2 GeForce RTX 4060 200 GB/s")


def test_many_devices_never_differ_by_opacity_or_dashes_alone(pages):
    for number in range(7):
        bars = [
            make_result(1e12 * (1 + number), "matmul", {"workgroup": shape, "variant": variant})
            for shape in ("8x8", "16x16")
            for variant in ("tiled", "naive")
        ]
        lines = [
            make_result(1e11, "membw-per-thread", {"n": n, "workgroup": size})
            for n in (2**20, 2**22)
            for size in (64, 128)
        ]
        pages.share(*bars, *lines, device=f"Card {number}")
    (dots,) = pages.client.get("/benchmarks/matmul/charts").json
    encoding = dots["spec"]["spec"]["encoding"]
    assert (encoding["color"]["field"], encoding["shape"]["field"]) == ("run", "run")
    assert {row["panel"] for row in dots["spec"]["data"]["values"]} == {
        "variant=tiled",
        "variant=naive",
    }
    curves = pages.client.get("/benchmarks/membw-per-thread/charts").json[0]["spec"]
    assert all(row["panel"] == row["run"] for row in curves["data"]["values"])
    assert "strokeDash" not in str(curves)
