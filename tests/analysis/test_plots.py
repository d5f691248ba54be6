"""What charts hold. test_report_command.py has them drawn."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.runs import grid, result, run
from uwgpu import Plot
from uwgpu.analysis import charts, headlines
from uwgpu.analysis.charts.scales import BYTES, Quantity, numeric_channel


def spec_of(*runs, **more):
    (chart,) = [chart for chart in charts(runs, **more) if chart.benchmark == "kernel"]
    return chart.spec()


def rows(spec):
    return spec["data"]["values"]


def lines(spec):
    """The x values of each line, by its panel, series and run."""
    joined = {}
    for row in rows(spec):
        joined.setdefault((row["panel"], row["line"]), []).append(row)
    return [((r[0]["panel"], r[0]["series"]), [row["x"] for row in r]) for r in joined.values()]


def notes(spec):
    return " ".join(spec["title"]["subtitle"])


def labels(channel):
    return json.loads(channel["axis"]["labelExpr"].partition("[indexof")[0])


def test_an_axis_on_no_channel_gets_its_own_lines_or_panels():
    results = grid(n=[1, 2], size=[1024, 2**20], variant=["a", "b"])
    plain = spec_of(run(*results, plots=[Plot(title="t", x="n")]))
    assert [name for (_, name), _ in lines(plain)] == [
        f"size={size} variant={variant}" for size in ("1KiB", "1MiB") for variant in "ab"
    ]
    coloured = spec_of(run(*results, plots=[Plot(title="t", x="n", series="variant")]))
    assert sorted(lines(coloured)) == [
        ((f"size={size}", variant), [1, 2]) for size in ("1KiB", "1MiB") for variant in "ab"
    ]


def test_a_second_axis_that_follows_x_still_breaks_the_line():
    points = [(1, "a"), (2, "b"), (3, "a"), (4, "b")]
    results = [result(params={"n": n, "variant": variant}) for n, variant in points]
    spec = spec_of(run(*results, plots=[Plot(title="t", x="n")]))
    assert lines(spec) == [(("", "a"), [1, 3]), (("", "b"), [2, 4])]


def test_repeats_and_versions_are_not_joined():
    newer = result(params={"n": 3}, version=2)
    spec = spec_of(run(*grid(n=[1, 2]), *grid(n=[1, 2]), newer))
    assert [xs for _, xs in lines(spec)] == [[1, 2], [1, 2], [3]]


def test_a_measured_x_moves_with_the_remaining_axis():
    plot = Plot(title="t", x="gpu_time", y="overhead", series="workgroup")
    spec = spec_of(run(*grid(workgroup=[1, 2], n=[1, 2, 3]), plots=[plot]))
    assert [(name, len(xs)) for (_, name), xs in lines(spec)] == [("1", 3), ("2", 3)]
    assert [row["y"] for row in rows(spec)] == pytest.approx([1e-5] * 6)


def test_the_cpu_clock_has_its_own_rate_and_stands_in_for_no_gpu_time():
    results = [result(1e-3, params={"n": n}, cpu_samples=[4e-3, 2e-3]) for n in (1, 2)]
    results.append(result(5e-3, params={"n": 3}, timer="cpu"))
    by_cpu = spec_of(run(*results, plots=[Plot(title="t", x="n", y="cpu_value")]))
    assert [row["y"] for row in rows(by_cpu)] == [5e8, 5e8, 2e8]
    by_gpu = spec_of(run(*results, plots=[Plot(title="t", x="n", y="gpu_time")]))
    assert [row["x"] for row in rows(by_gpu)] == [1, 2]
    assert "Not drawn: 1 without GPU time" in notes(by_gpu)


def test_overlaid_runs_show_the_size_that_auto_chose_in_each():
    def sized(size, device):
        points = [{"size": "auto", "workgroup": w} for w in (8, 16)]
        return run(*(result(params=p, resolved={"size": size}) for p in points), device=device)

    assert "size=1GiB" in notes(spec_of(sized(2**30, "A")))
    both = spec_of(sized(2**30, "A"), sized(2**20, "B"))
    assert [row["run"] for row in rows(both)] == ["A (size=1GiB)"] * 2 + ["B (size=1MiB)"] * 2
    assert len(lines(spec_of(sized(2**30, "A"), sized(2**30, "A")))) == 2


def test_shapes_sort_by_their_threads():
    spec = spec_of(run(*grid(workgroup=["16x16", "1x256", "8x8", "4x8", "1x64"])))
    order = [slot.split("\n")[0] for slot in spec["encoding"]["y"]["scale"]["domain"]]
    assert order == ["4x8", "1x64", "8x8", "1x256", "16x16"]


def test_unverified_is_labelled_and_results_without_a_rate_are_counted():
    unverified = [result(params={"n": n}, status="unverified") for n in (1, 2)]
    spec = spec_of(run(*unverified, result(params={"n": 3}, status="wrong")))
    assert "unverified · Not drawn: 1 wrong" in notes(spec)
    assert [row["reading"] for row in rows(spec)] == ["1.00 GB/s (unverified)"] * 2
    mixed = spec_of(run(*unverified, result(params={"n": 3})))
    assert lines(mixed) == [(("", "unverified"), [1, 2]), (("", "verified"), [3])]


def test_also_and_where():
    plot = Plot(title="t", x="n", series="benchmark", also=["other"], where={"groups": 128})
    results = [*grid(n=[1, 2]), *grid("other", n=[1, 2], groups=[64, 128])]
    spec = spec_of(run(*results, plots=[plot]))
    assert [row["point"] for row in rows(spec)] == [
        *("kernel n=1", "kernel n=2", "other n=1 groups=128", "other n=2 groups=128")
    ]


def test_landmarks_are_best_results_in_the_plots_unit():
    roof = [result(params={"intensity": i}, unit="FLOP/s") for i in (1.0, 2.0)]
    marks = [
        result(2.0, "matmul", {"n": 1}, unit="FLOP/s", resolved={"intensity": 8.0}),
        result(1.0, "matmul", {"n": 2}, unit="FLOP/s", resolved={"intensity": 16.0}),
        result(0.5, "sum", work={"flop": 100, "bytes": 400}),
        result(0.5, "uncounted", resolved={"intensity": 0.25}),
    ]
    plot = Plot(title="t", x="intensity", landmarks=["matmul", "sum", "uncounted", "absent"])
    spec = spec_of(run(*roof, *marks, plots=[plot]))
    found = [(row["landmark"], row["x"], row["y"]) for row in rows(spec) if "landmark" in row]
    assert found == [("matmul", 16, 1e6), ("sum", 0.25, 200)]


def test_a_sweep_that_no_declared_plot_shows_gets_a_default():
    declared = [Plot(title="By workgroup", x="workgroup")]
    (chart,) = charts(run(*grid(workgroup=[64], size=[2**10, 2**20, 2**30]), plots=declared))
    assert chart.title == "kernel by size"
    assert labels(chart.spec()["encoding"]["x"]) == ["1 KiB", "1 MiB", "1 GiB"]


def test_unswept_benchmarks_share_bars_by_unit():
    results = [result(1, "a"), result(1, "b"), result(1, "wait", unit="s")]
    drawn = charts([run(*results), run(*results)], names=["old", "new"])
    assert [[(row["x"], row["run"]) for row in rows(chart.spec())] for chart in drawn] == [
        [("a", "old"), ("b", "old"), ("a", "new"), ("b", "new")],
        [("wait", "old"), ("wait", "new")],
    ]


def test_a_run_keeps_its_colour_where_another_is_absent():
    old, new = run(result(1, "a")), run(result(1, "a"), result(1, "wait", unit="s"))
    both, alone = (chart.spec() for chart in charts([old, new], names=["old", "new"]))
    colours = both["layer"][0]["encoding"]["color"]["scale"]["range"]
    assert alone["layer"][0]["encoding"]["color"]["value"] == colours[1] != colours[0]
    assert "only in new" in notes(alone)


def test_too_many_panels_are_cut_and_said():
    spec = spec_of(
        run(
            *grid(n=range(1, 41), a=range(30), b=[1, 2]),
            plots=[Plot(title="t", x="n", series="b", facet="a")],
        )
    )
    assert "Shows the first 1,920 of 2,400 results" in notes(spec)


@pytest.mark.parametrize(
    ("quantity", "values", "title", "expected"),
    [
        (Quantity("rate", "B/s"), [1e11, 2.9e12], "rate (TB/s)", ["0", "1", "2", "3"]),
        (Quantity("time", "s"), [-4e-6, 9e-6], "time (µs)", ["-5", "0", "5", "10"]),
        (Quantity("t", "s", True), [3e-7, 2e-5], "t", ["1 µs", "10 µs"]),
        (
            Quantity("n", "", True),
            [2**p for p in range(10, 26)],
            "n",
            ["2^10", "2^15", "2^20", "2^25"],
        ),
        (
            Quantity("size", BYTES),
            range(0, 2**22 + 1, 2**19),
            "size",
            ["0 B", *(f"{n} MiB" for n in "1234")],
        ),
    ],
)
def test_ticks_carry_their_units(quantity, values, title, expected):
    channel = numeric_channel(quantity, values, 4)
    assert (channel["axis"]["title"], labels(channel)) == (title, expected)


def test_a_logarithmic_axis_keeps_zero_and_less():
    scale = numeric_channel(Quantity("t", "s", True), [-1e-6, 0, 1e-3], 5)["scale"]
    assert (scale["type"], scale["domain"]) == ("symlog", [-1e-6, 1e-3])


VALUES = st.sampled_from([0, 1, 2, 2**53, -3, 0.5, 9e15, 5e-324, "auto", "4x8", "", "x\x1b"])
CHANNELS = st.sampled_from(["a", "b", "size", "none", "benchmark", "value", "overhead"])
RESULTS = st.builds(
    result,
    st.sampled_from([1e-12, 1e-3, 1e6]),
    st.sampled_from(["kernel", "kernel", "other"]),
    st.fixed_dictionaries({"a": VALUES, "size": VALUES}, optional={"b": VALUES}),
    status=st.sampled_from(["ok", "ok", "unverified", "wrong"]),
    amount=st.sampled_from([1e-9, 1e24]),
    cpu_samples=st.just([1e-3]),
)
PLOTS = st.builds(
    Plot,
    title=st.just("t"),
    x=CHANNELS,
    y=CHANNELS,
    series=st.none() | CHANNELS,
    facet=st.none() | CHANNELS,
    mark=st.sampled_from(["line", "point", "bar"]),
    log_x=st.booleans(),
    log_y=st.booleans(),
    also=st.sampled_from([[], ["other"]]),
    landmarks=st.sampled_from([[], ["other"]]),
)


@settings(max_examples=300)
@given(st.lists(RESULTS, min_size=2, max_size=10), PLOTS, st.booleans())
def test_any_run_gives_json_whose_lines_differ_in_x_alone(results, plot, overlay):
    runs = [run(*results, plots=[plot]), run(*results[1:], plots=[plot])][: 1 + overlay]
    for chart in charts(runs):
        json.dumps(chart.spec(340), allow_nan=False)
        joined, x = {}, chart.figure.plot.x
        for mark in chart.figure.marks:
            joined.setdefault((mark.run, mark.series, mark.panel, mark.line), []).append(mark)
        for marks in joined.values():
            assert len({mark.x for mark in marks}) == len(marks)
            if x in ("a", "b", "size"):
                others = {x, chart.figure.plot.y}
                rest = [
                    {k: v for k, v in m.result.params.items() if k not in others} for m in marks
                ]
                assert all(each == rest[0] for each in rest)


def test_headlines_put_ceilings_first_and_pass_over_the_cache():
    cached = result(1e-6, "buffer-to-buffer", {"size": 2**20}, amount=2**21)
    memory = result(
        1e-3, "buffer-to-buffer", {"size": "auto"}, amount=2**31, resolved={"size": 2**30}
    )
    peaks = [result(t, f"flops-f32-{s}", unit="FLOP/s") for t, s in ((2, "scalar"), (1, "vec4"))]
    others = [result(1, "mine", status="unverified"), result(1, "matmul", status="wrong")]
    assert [
        (h.name, h.text, h.source) for h in headlines(run(*others, *peaks, cached, memory))
    ] == [
        ("Copy bandwidth", "2.15 TB/s", "buffer-to-buffer size=1GiB"),
        ("f32 peak", "1.00 MFLOP/s", "flops-f32-vec4"),
        ("mine", "1.00 MB/s (unverified)", ""),
    ]


def test_a_cold_value_shares_no_line_with_a_warm_one():
    results = [
        result(seconds, params={"n": n}, cache=cache, cold_samples=[2])
        for seconds, cache in ((1, "warm"), (2, "cold"))
        for n in (1, 2)
    ]
    (chart,) = charts(run(*results))
    assert [mark.series for mark in chart.figure.marks] == ["warm", "warm", "cold", "cold"]
    assert "2 from buffers that may be cached" in chart.figure.notes
    assert chart.figure.reading(chart.figure.marks[0]) == "1.00 MB/s (cold: 500 kB/s)"
    assert headlines(run(*results))[0].source == "n=1 (cached; cold: 500 kB/s)"
