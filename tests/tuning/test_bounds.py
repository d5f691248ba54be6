"""How far a result is from its device's roofs."""

import json
import os
import time

import pytest

import uwgpu
from support import cli
from support.runs import result, run
from uwgpu import Results
from uwgpu.analysis import charts
from uwgpu.analysis.bounds import bound_of, describe_bound
from uwgpu.ceilings import Ceilings
from uwgpu.measurement.events import Finished
from uwgpu_api_types import Work

CEILINGS = {"memory": 1e9, "f32": 1e11, "f16": 2e11}
HALVES = "0" * 16
SHADERS = {HALVES: "// Halves.\nenable subgroups, f16;"}


@pytest.mark.parametrize(
    ("work", "fields", "said"),
    [
        (Work(flop=1e6, bytes=5e5), {}, "memory-bound: 50% of the memory roof"),
        (Work(flop=8e7, bytes=5e5), {}, "compute-bound: 80% of the f32 roof"),
        (Work(flop=8e7), {"shaders": [HALVES]}, "compute-bound: 40% of the f16 roof"),
        (Work(flop=8e7, bytes=5e5), {"shaders": [HALVES]}, "memory-bound: 50% of the memory roof"),
        (
            Work(bytes=3e6),
            {"cache": "warm", "cold_samples": [4e-3]},
            "memory-bound: 75% of the memory roof, when cold",
        ),
        (
            Work(bytes=3e6),
            {},
            "memory-bound: 300% of the memory roof; "
            "`bytes` may be overstated, or a cache served them",
        ),
        (None, {}, ""),
        (Work(bytes=1), {"status": "wrong"}, ""),
    ],
)
def test_the_roof_under_which_the_work_takes_longest_binds(work, fields, said):
    measured = result(1e-3, work=work, **fields)
    measured.bound = bound_of(measured, SHADERS, CEILINGS)
    assert describe_bound(measured) == said


def test_a_kernel_on_matrix_units_is_held_against_their_roof():
    (wgsl,) = uwgpu.benchmarks()["flops-f16-matrix"].wgsl()
    measured = result(1e-3, work=Work(flop=5e8), shaders=[HALVES])
    bound = bound_of(measured, {HALVES: wgsl}, CEILINGS | {"matrix": 1e12})
    assert (bound.roof, bound.share) == ("matrix", 0.5)


def test_there_is_no_bound_where_a_roof_that_may_apply_is_unknown():
    measured = result(work=Work(flop=1, bytes=1), shaders=[HALVES])
    assert bound_of(measured, SHADERS, {"memory": 1e9, "f32": 1e11}) is None


def test_a_users_kernel_is_on_the_roofline_with_or_without_the_probe():
    mine = result(1e-3, "mine", work=Work(flop=4e6, bytes=1e6))
    mine.bound = bound_of(mine, {}, CEILINGS)
    curve = [result(1e-3, "roofline", {"intensity": x}, unit="FLOP/s") for x in (1, 8)]
    for results in ([mine], [*curve, mine]):
        made = run(*results, plots=uwgpu.benchmarks()["roofline"].plots * (len(results) > 1))
        made.ceilings = CEILINGS
        (chart,) = [chart for chart in charts(made) if chart.title == "Roofline"]
        marked = [row for row in chart.spec()["data"]["values"] if row.get("landmark")]
        assert [(row["landmark"], row["x"], row["y"]) for row in marked] == [("mine", 4, 4e9)]


KERNEL = """
import uwgpu
from kernels import successor

uwgpu.declare(uwgpu.Roof("memory", ["copy-command"]))

@uwgpu.benchmark(unit="OP/s")
def mine(device):
    return successor(4096, 0, bytes=8 * 4096)
"""


def test_ceilings_are_measured_once_for_a_device_and_then_read_from_the_cache(
    adapter, kernels, tmp_path
):
    head = kernels.alone("peaked", tmp_path).read_text().partition("@uwgpu.benchmark")[0]
    (tmp_path / "kernels.py").write_text(head)
    (tmp_path / "mine.py").write_text(KERNEL)
    words = "run", "mine.py", "--quick", "--adapter", adapter, "--json", "run.json"
    where = {"cwd": tmp_path, "env": {"UWGPU_CACHE": str(tmp_path / "cache")}}
    first = cli.uwgpu(*words, **where)
    assert (
        "Measuring this device's ceilings" in first.stderr and "of the memory roof" in first.stdout
    )
    (kept,) = (tmp_path / "cache" / "ceilings").iterdir()
    assert json.loads(kept.read_text()) == Results.load(tmp_path / "run.json").ceilings

    kept.write_text('{"memory": 1e12}')
    second = cli.uwgpu(*words, **where)
    (measured,) = Results.load(tmp_path / "run.json").results
    assert "Measuring" not in second.stderr and second.stdout.count("of the memory roof") == 1
    assert measured.bound.share == pytest.approx(8 * 4096 / 1e12 / min(measured.samples))


class SteadyHost:
    """Measures each point at 1 GB/s."""

    def measure(self, points, options):
        for index, point in enumerate(points):
            yield Finished(index=index, result=result(1e-3, point.benchmark.name, amount=1e6))


@pytest.mark.parametrize(
    ("kept", "hours", "moved", "roof"),
    [(1e8, 2, 5e5, 1e9), (1e8, 0.5, 5e5, 1e8), (6e8, 2, 5e5, 6e8), (2e9, 2, 5e6, 2e9)],
    ids=["beaten", "recent", "not beaten", "higher than it is now"],
)
def test_an_old_ceiling_that_a_result_beats_is_measured_again(
    tmp_path, monkeypatch, kept, hours, moved, roof
):
    def ceilings():
        measured = run(result(1e-3, work=Work(bytes=moved)))
        Ceilings(uwgpu.Options()).complete(measured, SteadyHost())
        return measured.ceilings

    monkeypatch.setenv("UWGPU_CACHE", str(tmp_path))
    assert ceilings() == {"memory": 1e9}
    (file,) = (tmp_path / "ceilings").iterdir()
    file.write_text(json.dumps({"memory": kept}))
    os.utime(file, (time.time() - 3600 * hours,) * 2)
    assert ceilings() == {"memory": roof}
