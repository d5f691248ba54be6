"""Writes benchmarks.md from the registry: `hatch run reference`."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import uwgpu
from uwgpu import Axis, Benchmark
from uwgpu.catalog.registry import is_built_in

PAGE = Path(__file__).with_name("benchmarks.md")
INTRODUCTION = """# Benchmarks

This page is generated from the registry by `hatch run reference`. `uwgpu show NAME` prints the same
with the WGSL. Rates are in the unit named, and `s` is a time, where lower is better. GB is 10^9
bytes. See also [how the compute rows work](compute-rows.md) and
[how to read the probes](probes.md)."""


def axis_row(name: str, axis: Axis) -> str:
    default = axis.format(axis.default)
    if axis.auto:
        default += f", {axis.format(axis.auto.start)} to {axis.format(axis.auto.limit)}"
    if isinstance(axis, uwgpu.Choice):
        default += "; or " + ", ".join(axis.format(c) for c in axis.choices if c != axis.default)
    sweep = [axis.format(value) for value in axis.sweep if axis.sweep != [axis.default]]
    if len(sweep) > 8:
        sweep = [*sweep[:3], "…", f"{sweep[-1]} ({len(sweep)} values)"]
    return f"| `{name}` | {default} | {' '.join(sweep)} | {axis.help} |"


def axes_table(benchmark: Benchmark) -> str:
    rows = [axis_row(name, axis) for name, axis in benchmark.axes.items()]
    return "\n".join(["| axis | default | sweep | meaning |", "|---|---|---|---|", *rows])


def entries(members: list[Benchmark]) -> Iterator[str]:
    tables: dict[str, str] = {}
    for benchmark in members:
        facts = [f"Unit `{benchmark.unit}`, version {benchmark.version}.", benchmark.counts]
        if benchmark.features:
            facts.append(f"Needs `{'`, `'.join(benchmark.features)}`.")
        if not benchmark.in_default_suite:
            facts.append("Runs only when asked for.")
        table = axes_table(benchmark)
        first = tables.setdefault(table, benchmark.name)
        if first != benchmark.name:
            facts.append(f"Axes as `{first}`.")
        yield from (f"### `{benchmark.name}`", benchmark.description, " ".join(facts))
        if benchmark.axes and first == benchmark.name:
            yield table


def page() -> str:
    parts = [INTRODUCTION]
    built_in = filter(is_built_in, uwgpu.benchmarks().values())
    for group, members in itertools.groupby(built_in, lambda benchmark: benchmark.group):
        parts += [f"## {group}", *entries(list(members))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
