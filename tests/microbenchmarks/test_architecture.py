"""The architecture probes on real adapters: odd sizes, sabotaged shaders, and what they observe."""

import dataclasses
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import uwgpu
from support import machine
from support.device import bench, iterate
from uwgpu import Mismatch, Skip
from uwgpu.analysis.portrait import portrait
from uwgpu.blocking import complete
from uwgpu.catalog.probes import NOT_VISIBLE
from uwgpu_microbenchmarks.architecture.portrait import subgroup_sizes
from uwgpu_microbenchmarks.architecture.ring import NODE_WORDS, Ring

PROBES = {
    "cache-bandwidth",
    "memory-latency",
    "shared-bandwidth",
    "bank-conflicts",
    "barrier",
    "atomics",
    "subgroup-ops",
    "branch-divergence",
    "roofline",
    "compile-time",
}
ODD = {"threads": 1009, "iterations": 3, "workgroup": 37}


def has_subgroups(adapter):
    return "subgroups" in bench(adapter).capabilities.features


def edited(name, pattern, replacement):
    """The benchmark with its WGSL changed, and its check and its count as they were."""
    original = uwgpu.benchmarks()[name]

    def edit(step):
        if isinstance(step, uwgpu.Compile):
            return uwgpu.Compile(edit(step.dispatch))
        wgsl, changes = re.subn(pattern, replacement, step.wgsl, count=1)
        assert changes
        return dataclasses.replace(step, wgsl=wgsl)

    def build(device, **axes):
        workload = original.function(device, **axes)
        return dataclasses.replace(workload, steps=edit(workload.steps))

    return dataclasses.replace(original, function=build)


def test_the_group_is_curves_with_plots_outside_the_default_suite():
    group = [b for b in uwgpu.benchmarks().values() if b.group == "architecture"]
    assert {b.name for b in group} == PROBES
    for probe in group:
        assert probe.curve and probe.counts and not probe.in_default_suite
        assert probe.plots and all(len(probe.axes[plot.x].sweep) > 1 for plot in probe.plots)


def test_a_quick_run_is_ok_and_invents_no_level(each_adapter):
    run = uwgpu.run("architecture", adapter=each_adapter, quick=True, limits="webgpu", samples=2)
    not_ok = {(r.benchmark, r.message) for r in run.results if r.status != "ok"}
    lacking = {("subgroup-ops", "needs the feature subgroups")}
    assert not_ok == (set() if has_subgroups(each_adapter) else lacking)
    assert {finding.name: finding.text for finding in portrait(run)}["Cache levels"] == NOT_VISIBLE


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("cache-bandwidth", {"size": 4, "traffic": 4, "workgroup": 1}),
        ("cache-bandwidth", {"size": 100_004, "workgroup": 37}),
        ("memory-latency", {"size": 4, "hops": 1}),
        ("memory-latency", {"size": 64 * 257, "hops": 1000}),
        ("memory-latency", {"size": 64 * 8209, "hops": 33}),
        ("shared-bandwidth", {"width": 2, **ODD}),
        ("shared-bandwidth", {"width": 4, "threads": 1, "iterations": 1, "workgroup": 1}),
        ("bank-conflicts", {"stride": 0, **ODD}),
        ("bank-conflicts", {"stride": 65, **ODD}),
        ("barrier", {"workgroup": 1}),
        ("barrier", {"workgroup": 37, "iterations": 3}),
        ("atomics", {"scope": "workgroup", "contention": 5, **ODD}),
        ("atomics", {"scope": "sharded", "contention": 5, **ODD}),
        ("atomics", {"scope": "global", "contention": 1000, **ODD}),
        ("branch-divergence", {"paths": 7, **ODD}),
        ("roofline", {"intensity": 0.25, "size": 4, "workgroup": 1}),
        ("roofline", {"intensity": 17.3, "size": 100_004, "workgroup": 37}),
        ("roofline", {"intensity": 4096, "size": 1024}),
        ("compile-time", {"statements": 1}),
        ("compile-time", {"statements": 7}),
    ],
)
def test_odd_sizes_pass_their_checks(each_adapter, name, params):
    assert iterate(each_adapter, name, "webgpu", **params).after


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("cache-bandwidth", {"size": 4112, "traffic": 65_537 * 256}),
        ("atomics", {"scope": "global", "contention": 1, "threads": 65_537}),
        ("atomics", {"scope": "sharded", "contention": 1, "threads": 65_537}),
        ("branch-divergence", {"threads": 65_537, "paths": 2}),
        ("roofline", {"intensity": 1, "size": 65_537 * 32}),
    ],
)
def test_a_folded_grid_does_no_more_work_than_it_counts(adapter, name, params):
    assert iterate(adapter, name, "webgpu", workgroup=1, **params).after


FEWER_TRIPS = "var trip = 0u", "var trip = 1u"


@pytest.mark.parametrize(
    ("name", "params", "edit"),
    [
        ("cache-bandwidth", {}, (r"sum \+= source.*?;", "")),
        ("cache-bandwidth", {}, (r"select\(row \+ 1u", "select(row")),
        ("memory-latency", {}, FEWER_TRIPS),
        ("memory-latency", {"size": 64}, FEWER_TRIPS),
        ("memory-latency", {"size": 64 * 32}, (r"at = links\[at\];", "")),
        ("memory-latency", {}, (r"cursors\[thread\] = at;", "")),
        ("shared-bandwidth", {"width": 4}, FEWER_TRIPS),
        ("shared-bandwidth", {"width": 4}, (r" \+ sum\.w", "")),
        ("bank-conflicts", {"stride": 32}, (r" \* walk\.stride", "")),
        ("barrier", {"workgroup": 256}, FEWER_TRIPS),
        ("barrier", {"workgroup": 256}, (r"workgroupBarrier\(\);", "")),
        ("atomics", {"scope": "workgroup", "contention": 4}, FEWER_TRIPS),
        ("atomics", {"scope": "sharded", "contention": 4}, (r" / plan\.contention", "")),
        ("atomics", {"scope": "global", "contention": 256}, FEWER_TRIPS),
        ("subgroup-ops", {"operation": "add"}, FEWER_TRIPS),
        ("subgroup-ops", {"operation": "scan"}, ("Inclusive", "Exclusive")),
        ("subgroup-ops", {"operation": "shuffle"}, (r"subgroupShuffleXor\(.*?\)", "value")),
        ("subgroup-ops", {"operation": "broadcast"}, ("subgroupBroadcastFirst", "")),
        ("branch-divergence", {"paths": 32}, FEWER_TRIPS),
        ("branch-divergence", {"paths": 32}, (r"place\.thread % plan\.paths", "0u")),
        ("roofline", {"intensity": 256}, FEWER_TRIPS),
        ("roofline", {"intensity": 1}, (r"x = fma.*", "")),
        ("compile-time", {"statements": 16}, (r"x \+= .*", "")),
    ],
)
def test_a_shader_that_does_less_is_wrong(adapter, name, params, edit):
    defaults = uwgpu.benchmarks()[name].defaults
    with pytest.raises(Mismatch):
        iterate(adapter, edited(name, *edit), **defaults | params)


@pytest.mark.parametrize(("name", "size"), [("lavapipe", None), ("swiftshader", 4)])
def test_the_subgroup_size_is_counted_from_the_output(name, size):
    def sizes(workgroup):
        params = {**ODD, "workgroup": workgroup}
        run = uwgpu.run("subgroup-ops", params=params, adapter=adapter, quick=True, samples=1)
        assert {result.status for result in run.results} == {"ok"}
        return subgroup_sizes(run)

    adapter = machine.adapter_index(name)
    if size is None:  # One lane for each 32 bits of the CPU's vectors, which its name gives.
        size = int(re.search(r"(\d+) bits", bench(adapter).gpu.backend.platform.device)[1]) // 32
    assert sizes(37) == [size]
    assert sizes(3) == []


@given(st.integers(1, 5000), st.integers(1, 12_000), st.data())
def test_a_ring_is_one_cycle_through_every_node(nodes, hops, data):
    ring = Ring(nodes * 4 * NODE_WORDS)
    start = data.draw(st.integers(0, nodes - 1)) * NODE_WORDS
    assert np.array_equal(np.sort(ring.walk(start, nodes)), np.arange(nodes) * NODE_WORDS)
    path = ring.walk(start, hops)
    assert np.array_equal(ring.words(np.append(start, path[:-1]), 0), path)


def test_the_device_and_numpy_make_the_same_ring(adapter):
    iteration = iterate(adapter, "memory-latency", size=64 * 1031)
    links = next(array for array in iteration.before if array.size == 1031 * NODE_WORDS)
    heads = np.arange(1031) * NODE_WORDS
    assert np.array_equal(links[heads], Ring(64 * 1031).words(heads, 0))


def test_the_chase_goes_on_after_a_lap_has_warmed_every_node(adapter):
    on, nodes, hops = bench(adapter), 4096, 64
    (program,) = on.programs(
        uwgpu.benchmarks()["memory-latency"], {"size": 64 * nodes, "hops": hops}
    )
    _, cursors, sink, _ = program.workload.before[0].bindings

    async def three_iterations():
        async with on.loaded(program) as loaded:
            await loaded.prepare()
            await loaded.play(3)
            return await loaded.read(cursors), await loaded.read(sink)

    ends, touched = complete(three_iterations())
    assert set(ends) == {Ring(64 * nodes).walk(0, 3 * hops)[-1]}
    assert touched.sum() == NODE_WORDS * np.arange(nodes).sum()


@pytest.mark.parametrize("size", [4096, 3 * 2**18, 2**20])
def test_bandwidth_reads_whole_laps_however_little_traffic_is_asked(adapter, size):
    amount = iterate(adapter, "cache-bandwidth", size=size, traffic=2**18).workload.amount
    assert amount == max(size, 2**18)


def test_the_roofline_records_the_intensity_that_ran(adapter):
    workload = iterate(adapter, "roofline", intensity=2.6, size=4096).workload
    assert workload.resolved == {"intensity": 2.5}
    assert workload.amount == 2.5 * 2 * 4096
    with pytest.raises(Skip, match=r"from 0\.25 to 4096"):
        iterate(adapter, "roofline", intensity=0.1)


def test_each_compilation_has_a_new_salt(adapter):
    first, second = (iterate(adapter, "compile-time", statements=16).after[0] for _ in range(2))
    assert first[0, 0] != second[0, 0]
