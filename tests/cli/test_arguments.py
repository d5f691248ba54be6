import tempfile

import pytest

from uwgpu import (
    Benchmark,
    Count,
    Platform,
    Result,
    Results,
    Size,
    UsageError,
    UwgpuError,
    Workgroup,
    select,
)
from uwgpu_cli import saving
from uwgpu_cli.arguments import read_options, read_params
from uwgpu_cli.live.floor import Floor


def benchmark(unit="B/s", **axes):
    return Benchmark(lambda device: [], "subject", unit, axes)


def values(axis, name, params=(), workgroups=()):
    points = select([benchmark(**{name: axis})], read_params(params, workgroups))
    return [point.params[name] for point in points]


@pytest.mark.parametrize(
    ("params", "workgroups", "shapes"),
    [
        ([], ["16,16"], ["16x16"]),
        ([], ["16x16", "4,8"], ["16x16", "4x8"]),
        ([], ["8x8,16X16"], ["8x8", "16x16"]),
        (["workgroup=16,4"], [], ["16x4"]),
        (["Workgroup=16,4", "workgroup=2,2"], ["64"], ["16x4", "2x2", "64x1"]),
    ],
)
def test_workgroup_shapes(params, workgroups, shapes):
    assert values(Workgroup((8, 8)), "workgroup", params, workgroups) == shapes


def test_a_2d_shape_for_a_1d_kernel_is_not_read_as_sizes():
    with pytest.raises(UsageError, match="too many dimensions"):
        values(Workgroup(64), "workgroup", workgroups=["16,16"])


def test_w_is_never_ignored():
    with pytest.raises(UsageError, match="workgroup"):
        values(Count(1), "n", workgroups=["64"])


def test_repeats_of_a_parameter_add_up():
    given = ["size=64MiB,64MB", " SIZE = 1e6", "size=2^20"]
    assert values(Size(4), "size", given) == [2**26, 64 * 10**6, 10**6, 2**20]


@pytest.mark.parametrize("text", ["size", "size=", "=4"])
def test_a_parameter_needs_a_name_and_values(text):
    with pytest.raises(UsageError, match="NAME=VALUES"):
        read_params([text], None)


def test_flags_take_the_same_numbers_as_parameters():
    options = read_options({"samples": "1e2", "memory": "1.5GiB", "idle_ms": ".5", "seed": None})
    assert (options.samples, options.memory, options.idle_ms) == (100, 3 * 2**29, 0.5)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("samples", "0"),
        ("samples", "2.5"),
        ("idle_ms", "nan"),
        ("timer", "sun"),
        ("memory", "9999^99"),
    ],
)
def test_a_bad_flag_is_named(name, text):
    with pytest.raises(UsageError, match=f"^--{name.replace('_', '-')}: "):
        read_options({name: text})


@pytest.mark.parametrize(
    ("text", "unit", "limit"),
    [
        ("2.5TB/s", "B/s", 2.5e12),
        ("2 GiB/s", "B/s", 2**31),
        ("1e12", "B/s", 1e12),
        ("3t", "OP/s", 3e12),
        ("40 TFLOPS", "FLOP/s", 4e13),
        ("40tflop/s", "FLOP/s", 4e13),
        ("33TOP/s", "OP/s", 33e12),
        ("255 G element/s", "element/s", 255e9),
        ("100k dispatches/s", "dispatch/s", 1e5),
        ("5us", "s", 5e-6),
        ("2.21 µs", "s", 2.21e-6),
        ("2ms", "s", 2e-3),
        ("1e-3", "s", 1e-3),
    ],
)
def test_rates(text, unit, limit):
    assert Floor.parse(text, [benchmark(unit)]) == Floor(limit, unit)


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("fast", ["B/s"]),
        ("", ["B/s"]),
        ("-1", ["B/s"]),
        ("nan", ["B/s"]),
        ("9999^99", ["B/s"]),
        ("5ms", ["B/s"]),
        ("5m", ["s"]),
        ("1TB/s", ["s"]),
        ("1TFLOP/s", ["OP/s"]),
        ("1e12", ["B/s", "FLOP/s"]),
    ],
)
def test_bad_rates(text, units):
    with pytest.raises(UsageError, match="--fail-under"):
        Floor.parse(text, map(benchmark, units))


@pytest.mark.parametrize("unit", ["B/s", "s"])
def test_a_gate_admits_what_is_fast_enough(unit):
    def result(seconds, status="ok"):
        facts = {"unit": unit, "amount": 1, "samples": [seconds], "timer": "gpu"}
        return Result(benchmark="subject", status=status, **facts)

    gate = Floor(1, unit)
    assert [gate.admits(result(seconds)) for seconds in (0.5, 1, 2)] == [True, True, False]
    assert not gate.admits(result(0.5, "skipped"))


@pytest.mark.parametrize("name", ["", ".", "new/", "absent/run.json", "kernel.py", "x" * 300])
def test_destinations_that_are_refused(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError):
        saving.check_writable(name)
    saving.check_writable("run.json")
    assert not list(tmp_path.iterdir())


def test_a_run_that_cannot_be_written_is_kept_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    run = Results(platform=Platform(host="native"), results=[])
    with pytest.raises(UwgpuError, match="the run is in"):
        saving.save(run, tmp_path / "gone" / "run.json")
    (kept,) = tmp_path.iterdir()
    assert Results.load(kept).id == run.id
