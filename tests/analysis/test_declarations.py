"""Collections declare their groups, headlines and probes, and nothing else names a benchmark."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import uwgpu
from support.runs import result, run
from uwgpu import analysis
from uwgpu.catalog import registry
from uwgpu.catalog.declarations import DECLARED, Group, HeadlineFigure, MemoryPeak, declare
from uwgpu.catalog.probes import Probe, curve

ROOT = Path(__file__).parents[2]
BUILT_IN = {name: b for name, b in uwgpu.benchmarks().items() if registry.is_built_in(b)}
# These benchmarks are named by a word that the code also needs in its everyday sense.
EVERYDAY = {"upload", "download", "sort"}


@pytest.fixture(autouse=True)
def forget_declarations():
    before = dict(DECLARED)
    yield
    DECLARED.clear()
    DECLARED.update(before)


def literals(file):
    text = file.read_text(encoding="utf-8")
    if file.suffix != ".py":
        return set(re.findall(r"""["'/]([\w-]+)(?=["'/])""", text))
    return {node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)}


@pytest.mark.parametrize("package", ["core", "cli", "web_server"])
def test_no_other_package_names_a_built_in_benchmark(package):
    source = ROOT / "packages" / package / "src"
    files = [file for file in source.rglob("*") if file.suffix in (".py", ".html", ".js")]
    assert files
    named = {file.name: literals(file) & (BUILT_IN.keys() - EVERYDAY) for file in files}
    assert {name: found for name, found in named.items() if found} == {}


def test_the_collection_declares_only_what_it_has():
    named = {peak.name for peak in registry.declared(MemoryPeak)}
    for declaration in registry.declared(HeadlineFigure) + registry.declared(Probe):
        named.update(declaration.benchmarks)
    assert named <= BUILT_IN.keys()
    groups = list(dict.fromkeys(benchmark.group for benchmark in BUILT_IN.values()))
    assert [group.name for group in registry.declared(Group)][: len(groups)] == groups


def test_a_plug_in_adds_a_headline_and_a_probe():
    declare(
        HeadlineFigure("Bit count", ["popcount", "popcount-wide"]),
        Probe("Best width", ["popcount"], lambda r: f"{max(curve(r, 'popcount', 'width'))} bits"),
    )
    measured = run(result(2e-3, "popcount", {"width": 32}), result(1e-3, "popcount-wide"))
    (headline,) = analysis.headlines(measured)
    assert (headline.name, headline.source) == ("Bit count", "popcount-wide")
    assert analysis.portrait(measured) == [analysis.Finding("Best width", "32 bits")]
    assert analysis.headline_benchmarks()[-1] == "popcount"


def test_a_probe_that_raises_is_reported_and_costs_only_its_own_line():
    declare(Probe("Broken", ["kernel"], lambda r: 1 / 0), Probe("Fine", ["kernel"], lambda r: "ok"))
    with pytest.warns(UserWarning, match="(?s)the probe 'Broken' failed.*ZeroDivisionError"):
        assert [finding.text for finding in analysis.portrait(run(result()))] == [
            "not visible",
            "ok",
        ]


def test_the_collection_comes_first_even_if_it_loads_last():
    script = (
        "from uwgpu.catalog import declarations as d, registry\n"
        "d.declare(d.Group('mine', 'Mine'))\n"
        "print(*[group.name for group in registry.declared(d.Group)])"
    )
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert (names[0], names[-1]) == ("memory", "mine")


@pytest.mark.parametrize("wrong", ["memory", HeadlineFigure("A", "a"), HeadlineFigure("A", [])])
def test_a_malformed_declaration_is_refused(wrong):
    with pytest.raises(uwgpu.UsageError):
        declare(wrong)


def test_a_fresh_registry_forgets_its_own_and_gives_back_the_old():
    before = uwgpu.benchmarks(), registry.declared(Group)
    with registry.fresh():
        uwgpu.benchmark("matmul", unit="s")(lambda device: [])
        declare(Group("custom", "Mine"))
        assert list(uwgpu.benchmarks()) == ["matmul"]
    assert (uwgpu.benchmarks(), registry.declared(Group)) == before


def test_dawn_is_told_from_wgpu():
    runs = [run(backend="Vulkan", implementation=name) for name in ("wgpu", "dawn")]
    assert analysis.label_runs(runs) == ["Test GPU, Vulkan", "Test GPU, Dawn"]


def test_a_run_of_format_1_has_its_headlines():
    old = uwgpu.Results.load(ROOT / "tests/fixtures/run-v1.json")
    assert analysis.headlines(old)[0].name == "Copy bandwidth"


def test_values_have_one_order():
    given = ["tiled", "16x16", "auto", 64, "4x8", 8, "32x1"]
    assert analysis.in_order(given) == [8, "4x8", "32x1", 64, "16x16", "tiled", "auto"]
