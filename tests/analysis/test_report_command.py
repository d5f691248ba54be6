"""`uwgpu report`, as a process, with its page in a real browser."""

import csv
import sys
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

import uwgpu as library
from support import machine
from support.cli import uwgpu
from support.runs import grid, result, run, saved
from uwgpu import Plot, UsageError
from uwgpu.analysis import described, headlines
from uwgpu_api_types import Checked
from uwgpu_cli.commands.report import report

ODD = "</script><img src=x onerror=alert(1)>'\"\\ {{7*7}} \x1b"


@pytest.fixture(scope="module")
def sweep(adapter, tmp_path_factory):
    """A real sweep of the two bandwidth kernels."""
    params = {"n": [2**10, 2**12, 2**14], "workgroup": [8, 64], "workgroups": [32, 128]}
    measured = library.run("membw-*", params=params, quick=True, samples=1, adapter=adapter)
    return saved(tmp_path_factory.mktemp("sweep"), sweep=measured)[0]


@pytest.fixture
def odd(tmp_path):
    """Users' text in every place, and every kind of chart."""
    plots = [
        Plot(title=ODD, x="variant", series="n", mark="bar"),
        Plot(title="Roof", x="n", series="variant", landmarks=["mark"]),
        Plot(title="Names", x="variant", facet="n"),
    ]
    results = [
        *grid(variant=[ODD, "=1+1"], n=[-1, 2]),
        result(1, "mark", {"n": 1}, status="unverified", shaders=["0" * 16]),
        result(1, "broken", status="wrong", message=f"@{ODD}"),
    ]
    made = run(*results, plots=plots, device=ODD)
    made.shaders = {"0" * 16: f"// {ODD}\nfn main() {{}}"}
    made.benchmarks["kernel"].description = ODD
    return saved(tmp_path, one=made, two=made)


def test_the_seven_bandwidth_plots_have_their_lines(sweep, tmp_path):
    uwgpu("report", sweep, "-o", tmp_path / "plots.svg")
    groups = list(ElementTree.parse(tmp_path / "plots.svg").iter())
    drawn = [
        path.get("d").count("L") + 1
        for group in groups
        if "mark-line role-mark" in group.get("class", "")
        for path in group
    ]
    # Four plots of two lines, and three of two panels with two lines each.
    assert drawn == [3] * (4 * 2 + 3 * 4)
    texts = {group.text for group in groups}
    known = library.benchmarks()
    titles = {plot.title for name in known if "membw" in name for plot in known[name].plots}
    assert len(titles) == 7
    assert titles | {"workgroups=32", "workgroup=64", "membw-grid-stride"} <= texts


def test_the_page_draws_offline_and_keeps_text_as_text(sweep, odd, tmp_path):
    path = tmp_path / "page.html"
    uwgpu("report", sweep, *odd, "-o", path, env={"XDG_CACHE_HOME": str(tmp_path)})
    first = path.read_bytes()
    uwgpu("report", sweep, *odd, "-o", path, env={"XDG_CACHE_HOME": str(tmp_path)})
    assert path.read_bytes() == first
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=machine.program("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
        page.set_default_timeout(120_000)
        complaints, requests = [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.locator("figure").count() == 7 + 3 + 1
        for figure in page.locator("figure").all():
            figure.locator(".role-mark path").first.wait_for(state="attached")
        assert (complaints, requests) == ([], [path.as_uri()])
        assert page.locator("img").count() == 0
        assert ODD[:-2] in page.locator("h1").text_content()
        assert ODD[:-2] in page.locator("#b-mark pre").text_content()
        assert "(unverified)" in page.locator("#b-mark table").text_content()
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 375
        ink = "element => getComputedStyle(element).fill"
        assert page.locator("figure text").first.evaluate(ink) == "rgb(228, 232, 238)"


def test_images_take_any_text_and_a_choice_of_plots(odd, tmp_path):
    uwgpu("report", *odd, "-o", tmp_path / "all.svg")
    assert "=1+1" in {node.text for node in ElementTree.parse(tmp_path / "all.svg").iter()}
    uwgpu("report", *odd, "-o", tmp_path / "one.PNG", "--plot", "roof")
    image = (tmp_path / "one.PNG").read_bytes()
    assert image.startswith(b"\x89PNG")
    assert int.from_bytes(image[20:24]) < int.from_bytes(image[16:20])  # One plot is not tall.


def test_csv_has_exact_values_and_no_formula(odd, tmp_path):
    report(odd, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["run"] for row in rows] == ["one"] * 6 + ["two"] * 6
    assert [rows[2][key] for key in ("variant", "n", "unit")] == ["'=1+1", "-1", "B/s"]
    assert float(rows[2]["value"]) == 1e6 / (1e-3 / 3)
    assert (rows[5]["value"], rows[5]["message"][:2]) == ("", "'@")


def test_markdown_has_headlines_portrait_and_results(tmp_path):
    probe = result(1, "subgroup-ops", observed={"subgroup_size": 32})
    report(saved(tmp_path, a=run(result(1, "matmul", unit="FLOP/s"), probe)), tmp_path / "a.md")
    text = (tmp_path / "a.md").read_text(encoding="utf-8")
    assert "| f32 matmul | 1.00 MFLOP/s | matmul |" in text
    assert "| Subgroup size | 32 threads |" in text
    assert "| subgroup-ops | 1.00 MB/s | 1.00 s | 1.00 s | 3 | observed subgroup_size=32 |" in text


def test_every_format_has_both_figures_the_checks_and_all_samples(tmp_path):
    cached = result(
        [1e-3, 1e-3],
        params={"cache": "µ", "run": 1},
        throttled_samples=[4e-3] * 3,
        cache="warm",
        cold_samples=[2e-3],
        checked=Checked(elements=250, of=1000, iterations=4),
        observed={"lanes": 32},
    )
    failed = Checked(elements=8, of=8, iterations=20, failed=3)
    flaky = result(status="wrong", reason="intermittent", checked=failed)
    files = saved(tmp_path, a=run(cached, flaky))
    for kind in ("md", "html", "csv"):
        report(files, tmp_path / f"a.{kind}")
    for kind in ("md", "html"):
        text = (tmp_path / f"a.{kind}").read_text(encoding="utf-8")
        assert "cached 1.00 GB/s (the value), cold 500 MB/s; observed lanes=32" in text
        assert "25% x4" in text
        assert "4.00 ms" in text  # The median.
        assert "3 of the iterations of --verify failed; the output is wrong in some" in text
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        first, second = csv.DictReader(file)
    wanted = {"cache": "warm", "param_cache": "µ", "run": "a", "param_run": "1", "samples": "5"}
    wanted |= {"cold_value": "500000000.0", "warm_value": "1000000000.0", "observed_lanes": "32"}
    assert first.items() >= wanted.items()
    assert float(first["stddev_seconds"]) == pytest.approx(1.643e-3, rel=1e-3)
    assert second["failed_iterations"] == "3"
    assert second["message"] == "the output is wrong in some iterations only"


def test_without_the_renderer_only_plots_are_missing(odd, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    with pytest.raises(UsageError, match="pip install vl-convert-python"):
        report(odd, tmp_path / "out.png")
    with pytest.warns(UserWarning, match="no plots.*pip install vl-convert-python"):
        report(odd, tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "written without its plots" in page
    assert "4.00 GB/s" in page


def test_bad_requests_are_refused_and_nothing_is_lost(odd, tmp_path):
    kept = tmp_path / "kept.svg"
    kept.write_text("earlier")
    empty, other = saved(tmp_path, empty=run(), other=run())
    other.write_text('{"name": "something else"}')
    named_oddly = odd[1].rename(tmp_path / "run.md")
    for runs, output, plot, cause in (
        ([odd[0]], odd[0], None, "must end in .html"),
        ([named_oddly], named_oddly, None, "one of the runs"),
        ([odd[0]], tmp_path / "absent" / "out.md", None, "cannot write"),
        ([odd[0], other], kept, None, "not a µwgpu run"),
        ([empty], kept, None, "nothing to plot"),
        ([odd[0]], kept, "nonesuch", "no plot matches"),
    ):
        with pytest.raises(UsageError, match=cause):
            report(runs, output, plot)
    assert kept.read_text() == "earlier"


def test_a_run_from_a_server_gets_the_installed_declarations(tmp_path):
    probe = [result(size * 1e-9, "memory-latency", {"size": size}, unit="s") for size in (4, 8)]
    downloaded = run(*probe, result(1, "someones-own")).model_copy(update={"benchmarks": {}})
    files = saved(tmp_path, downloaded=downloaded)
    report(files, tmp_path / "plots.svg")
    title = library.benchmarks()["memory-latency"].plots[0].title
    assert title in (tmp_path / "plots.svg").read_text(encoding="utf-8")
    assert [headline.name for headline in headlines(described(downloaded))] == ["someones-own"]
    own = run(*probe)
    assert described(own).benchmarks["memory-latency"].group == "custom"
