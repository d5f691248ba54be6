"""The chart that ends a sweep in the terminal."""

import io

from rich.console import Console

from support.runs import grid, result, run
from uwgpu import powers_of_two
from uwgpu_cli.live.sweep_summary import print_sweeps


def summary(*results, encoding="utf-8"):
    output = io.TextIOWrapper(io.BytesIO(), encoding)
    print_sweeps(Console(file=output, width=200, force_terminal=False), run(*results))
    output.seek(0)
    return output.read().strip().splitlines()


def test_a_short_sweep_has_a_bar_for_each_point():
    assert summary(*grid(size=[2**20, 2**10]), result(params={"size": 4}, status="wrong")) == [
        "Best kernel: 2.00 GB/s at size=1KiB",
        f"  size=1KiB  {'█' * 32} 2.00 GB/s",
        f"  size=1MiB  {'█' * 16} 1.00 GB/s",
    ]


def test_the_best_latency_is_the_shortest():
    results = [result(n, params={"n": n}, unit="s", amount=1, status="unverified") for n in (2, 1)]
    assert summary(*results)[0] == "Best kernel: 1.00 s (unverified) at n=1"


def test_768_points_take_ten_lines():
    axes = {"workgroup": (1, 128), "n": (2**10, 2**25), "workgroups": (32, 1024)}
    lines = summary(*grid(**{name: powers_of_two(*ends) for name, ends in axes.items()}))
    assert len(lines) == 10
    assert lines[0] == "Best kernel: 768 GB/s at workgroup=128 n=2^25 workgroups=1024"
    assert lines[8] == f"  workgroup=128  {'▇' * 12}{'█' * 20}  best 768 GB/s"
    assert "each the best over workgroups" in lines[9]


def test_long_axes_are_condensed():
    lines = summary(*grid(a=range(100), b=range(12)))
    assert len(lines) == 12
    assert max(map(len, lines)) < 90
    assert "best 10 of 12 rows" in lines[-1]


def test_single_points_print_nothing():
    assert summary(result(1, "a"), result(1, "b")) == []


def test_text_stays_text_in_any_encoding():
    lines = summary(*grid(variant=["[red]a", "b\n"]), encoding="ascii")
    assert lines[1] == f"  variant=[red]a  {'#' * 16} 1.00 GB/s"
    assert "\x1b" not in "".join(summary(*grid(variant=["\x1b[2J", "b"])))
