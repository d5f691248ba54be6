"""Names, values and files, as people give them."""

import pytest

import uwgpu
from uwgpu import UsageError, select
from uwgpu.catalog import registry
from uwgpu.catalog.definition import DEFINED
from uwgpu.catalog.plan import Plan, PlanLoader
from uwgpu.quantities import format_setting, format_value, parse_integer

FILE = """import uwgpu

@uwgpu.benchmark(unit="s", axes={"a": [1, 2, 3], "b": [1, 2]}, constraint=lambda a, b: a > b)
def own_kernel(device, a, b):  # µ
    ...
"""


@pytest.fixture(autouse=True)
def forget_what_a_test_defines():
    before = uwgpu.benchmarks()
    yield
    DEFINED.clear()
    DEFINED.update(before)


def values(target, axis, given):
    return [point.params[axis.lower()] for point in select([target], {axis: given})]


@pytest.mark.parametrize("name", ["matmul", "MatMul", "mat-mul", "mat_mul"])
def test_names_are_forgiving(name):
    assert [point.benchmark.name for point in select([name])] == ["matmul"]


def test_groups_globs_and_all():
    def names(*targets):
        return [point.benchmark.name for point in select(targets)]

    algorithms = ["convolution", "histogram", "matmul", "reduction", "scan", "scan-ops", "sort"]
    assert names("Algorithms") == algorithms
    assert names("*_bandwidth")[:2] == ["read-bandwidth", "write-bandwidth"]
    assert names("scan", "algorithms").count("scan") == 1
    assert (names().count("scan"), names("all").count("scan")) == (1, 6)
    assert "roofline" in names("all")
    assert names("all").count("attention") == 3  # Matrix units take no f32.
    assert "roofline" not in names()


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("64MiB", 2**26),
        ("64 mib", 2**26),
        ("64MB", 64_000_000),
        ("1.5k", 1500),
        ("1e6", 10**6),
        ("2^20", 2**20),
        ("2**20", 2**20),
        ("1_000", 1000),
    ],
)
def test_numbers_are_forgiving(text, number):
    assert values("read-bandwidth", "SIZE", text) == [number]
    assert parse_integer(format_setting(number, is_bytes=True)) == number


@pytest.mark.parametrize("given", ["16,16", "16x16", "16X16", (16, 16), ["16,16"], [(16, 16)]])
def test_a_shape_has_one_normal_form(given):
    assert values("convolution", "workgroup", given) == ["16x16"]


@pytest.mark.parametrize(
    ("target", "axis", "given"),
    [
        ("matmul", "n", "1,024"),
        ("matmul", "n", ["1", " 024"]),
        ("read-bandwidth", "size", "1,024KiB"),
        ("read-bandwidth", "workgroup", "1,024"),
        ("convolution", "workgroup", "1,024"),
        ("convolution", "workgroup", ["1,024"]),
        ("roofline", "intensity", "1,000"),
    ],
)
def test_a_comma_that_groups_digits_is_refused(target, axis, given):
    with pytest.raises(UsageError, match="leading zero, and a comma separates values"):
        values(target, axis, given)


def test_other_commas_and_zeros_stay_as_they_are():
    assert values("matmul", "n", "064") == [64]
    assert values("roofline", "intensity", "1,0.5") == [1, 0.5]
    assert uwgpu.Count(1, minimum=0).parse_all("1,0,256") == [1, 0, 256]
    assert uwgpu.Choice("01", "10").parse_all("10,01") == ["10", "01"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("first_line", ["", "# µ\n"])
def test_a_kernel_that_is_not_utf_8_is_named(tmp_path, encoding, first_line):
    (tmp_path / "own.py").write_text(first_line + FILE, encoding=encoding)
    with pytest.raises(UsageError, match=r"^cannot read \S+own.py: it is not UTF-8"):
        select([tmp_path / "own.py"])


def test_lists_multiply_and_sweeps_have_their_declared_size():
    assert len(select(["read-bandwidth"], {"size": "1MiB,2MiB,2^20", "workgroup": "8,16,32"})) == 6
    assert len(select(["membw-grid-stride"], sweep=True)) == 768
    assert len(select(["membw-grid-stride"], {"n": 1024}, sweep=True)) == 48


@pytest.mark.parametrize(
    ("target", "params", "message"),
    [
        ("matmull", {}, "did you mean 'matmul'"),
        ("zz*", {}, "no benchmark matches"),
        ("absent.py", {}, "cannot read absent.py"),
        ("matmul", {"varient": "naive"}, "did you mean 'variant'"),
        ("matmul", {"variant": "niave"}, "did you mean 'naive'"),
        ("matmul", {"n": "1.5"}, "not a whole number"),
        ("matmul", {"n": "big"}, "not a number"),
        ("matmul", {"n": "0"}, "is not from 1"),
        ("matmul", {"n": "1e99"}, "is not from 1"),
        ("matmul", {"n": "9^9999999"}, "not a number"),
        ("matmul", {"n": []}, "no value"),
        ("scan", {"workgroup": ["16x16"]}, "too many dimensions"),
        ("scan", {"n": range(1, 300), "workgroup": range(1, 100)}, "20,000 points"),
    ],
)
def test_bad_requests_get_one_clear_line(target, params, message):
    with pytest.raises(UsageError, match=message) as caught:
        select([target], params)
    assert "\n" not in str(caught.value)


def test_bad_options_get_one_clear_line():
    with pytest.raises(UsageError, match="did you mean 'samples'"):
        uwgpu.run("matmul", sample=3)
    with pytest.raises(UsageError, match="max-rounds: Input should be greater"):
        uwgpu.run("matmul", max_rounds=0)
    with pytest.raises(UsageError, match="min-samples is above the 10 rounds"):
        uwgpu.run("matmul", min_samples=20)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_with_a_constraint_and_its_plan(tmp_path, encoding, newline):
    path = tmp_path / "own.py"
    path.write_text(FILE, encoding=encoding, newline=newline)
    points = select([path], sweep=True)
    assert [tuple(p.params.values()) for p in points] == [(2, 1), (3, 1), (3, 2)]
    plan = Plan.model_validate_json(Plan.of(points, uwgpu.Options()).model_dump_json())
    assert [p.params for p in PlanLoader().load(plan)] == [p.params for p in points]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("open(__file__ + '.gone')", r"^own.py, line 6: FileNotFoundError: [^/\\]*$"),
        ("def broken(:", "^own.py, line 6: SyntaxError"),
        ("uwgpu.benchmark('matmul', unit='s')(lambda: 0)", "'matmul' exists already"),
        ("uwgpu.benchmark('x', unit='GB/s')(lambda: 0)", "is written 'B/s'"),
    ],
)
def test_a_broken_file_shows_its_own_line_and_registers_nothing(tmp_path, more, message):
    (tmp_path / "own.py").write_text(FILE + more, encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        registry.load_file(tmp_path / "own.py")
    assert "own-kernel" not in uwgpu.benchmarks()


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (3.0249e12, "B/s", "3.02 TB/s"),
        (999.7e9, "FLOP/s", "1.00 TFLOP/s"),
        (113565, "dispatch/s", "114 k dispatch/s"),
        (2.2e-6, "s", "2.20 µs"),
        (1e-7, "s", "100 ns"),
        (25e-9, "s", "25.0 ns"),
        (4, "OP/s", "4.00 OP/s"),
    ],
)
def test_prefixes(value, unit, text):
    assert format_value(value, unit) == text


@pytest.mark.parametrize(
    ("declared", "field"),
    [
        ({"version": "1.0.1"}, "version"),
        ({"counts": "x" * 3000}, "counts"),
        ({"plots": uwgpu.Plot(title="t", x="n")}, "plots"),
        ({"axes": {"tile": uwgpu.Choice((8, 8), (16, 16))}}, "params.tile"),
    ],
)
def test_a_bad_declaration_is_refused_before_anything_is_measured(declared, field):
    with pytest.raises(UsageError, match=f"own declares a bad {field}"):
        select([uwgpu.benchmark("own", unit="s", **declared)(lambda device: None)])


@pytest.mark.parametrize("unit", ["token/s", "pop/s", "frame/s", "B/s", "s"])
def test_an_author_may_count_anything(unit):
    assert uwgpu.Benchmark(lambda device: [], "own", unit, {}).unit == unit


@pytest.mark.parametrize(
    ("unit", "usual"),
    [("GB/s", "B/s"), ("GiB/s", "B/s"), ("flop/s", "FLOP/s"), ("TFLOPS", "FLOP/s"), ("ms", "s")],
)
def test_another_spelling_of_a_usual_unit_is_refused(unit, usual):
    with pytest.raises(UsageError, match=f"is written '{usual}'"):
        uwgpu.Benchmark(lambda device: [], "own", unit, {})


@pytest.mark.parametrize("unit", ["token", "two words/s", "", None, "token/s\n"])
def test_a_unit_is_a_word_a_second(unit):
    with pytest.raises(UsageError, match="is no unit"):
        uwgpu.Benchmark(lambda device: [], "own", unit, {})


def test_a_kernel_with_a_nul_character_is_named(tmp_path):
    (tmp_path / "own.py").write_text(FILE.replace("µ", "u"), encoding="utf-16-le")
    with pytest.raises(UsageError, match=r"own\.py: it is not UTF-8 text"):
        select([tmp_path / "own.py"])
