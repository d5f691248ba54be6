"""A run's headline figures and ranks as text, for the server's pages and for the worker alike.

The worker imports this as it starts, so what the first result does not need is imported late.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from uwgpu.catalog import registry

if TYPE_CHECKING:
    from uwgpu_api_types import Run
    from uwgpu_api_types.http import Filters, Rank


@dataclass(frozen=True)
class Tile:
    """A headline figure as a page draws it."""

    name: str
    figure: str
    unit: str
    """Says so if the figure is unverified."""
    source: str
    rank: str


def rank_filters(run: Run) -> Filters:
    """A software adapter or a quick run has a rank only where its like are counted too."""
    from uwgpu_api_types.http import Filters

    software = run.platform.adapter_type == "software"
    quick = any(result.quick for result in run.results)
    return Filters(software=software, quick=quick, small=software or quick)


def describe_field(filters: Filters) -> str:
    """Among which results a run is ranked."""
    kinds = {"software adapters": filters.software, "quick runs": filters.quick}
    also = [kind for kind, counts in kinds.items() if counts]
    included = f", {' and '.join(also)} included" if also else ""
    return f"Ranks are among shared results with the same parameters{included}."


def describe_rank(rank: Rank) -> str:
    if rank.position is None:
        return f"Not ranked: {rank.reason}"
    if rank.beats is None:
        return "The first of its kind here"
    place = f"#{rank.position:,} of {rank.out_of:,}"
    percent = int(round(rank.beats * 100, 6))  # Down, so that only the fastest beats 100%.
    return f"{place} · beats {percent}%" if percent else place


def tiles(run: Run, ranks: Sequence[Rank] = ()) -> list[Tile]:
    """`ranks`, if given, has one for each result."""
    from uwgpu import analysis

    rank_of = {id(result): rank for result, rank in zip(run.results, ranks, strict=False)}
    made = []
    for headline in analysis.headlines(run):
        figure, unit = headline.text.split(" ", 1)
        rank = rank_of.get(id(headline.result))
        place = describe_rank(rank) if rank else ""
        made.append(Tile(headline.name, figure, unit, headline.source, place))
    return made


def best_results(run: Run) -> set[int]:
    """The place in a run of each sweep's fastest verified result.

    Where a tuning axis was swept, each setting of the other axes is a sweep of its own. A curve
    has no best point.
    """
    from uwgpu.analysis.text import varying

    known = registry.benchmarks()
    verified: dict[str, list[int]] = {}
    for index, result in enumerate(run.results):
        if result.status == "ok":
            verified.setdefault(result.benchmark, []).append(index)
    sweeps: dict[object, list[int]] = {}
    for name, indices in verified.items():
        benchmark = known.get(name)
        if benchmark and benchmark.curve:
            continue
        swept = varying(run.results[index] for index in indices).keys()
        tuned = swept & (benchmark.tuning_axes if benchmark else ["workgroup"]) or swept
        for index in indices:
            params = run.results[index].params
            problem = [(axis, params[axis]) for axis in sorted(params) if axis not in tuned]
            sweeps.setdefault((name, *problem), []).append(index)
    return {
        max(indices, key=lambda index: run.results[index].speed or 0)
        for indices in sweeps.values()
        if len(indices) > 1
    }
