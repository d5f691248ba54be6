"""A run's headline figures and ranks as text, for the server's pages and for the worker alike.

The worker imports this as it starts, so what the first result does not need is imported late.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uwgpu_api_types import Run
    from uwgpu_api_types.http import Filters, Rank


@dataclass(frozen=True)
class Tile:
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
    also = ["software adapters"] * filters.software + ["quick runs"] * filters.quick
    included = f", {' and '.join(also)} included" if also else ""
    return f"Ranks are among shared results with the same parameters{included}."


def describe_rank(rank: Rank) -> str:
    if rank.position is None:
        return f"Not ranked: {rank.reason}"
    if rank.beats is None:
        return "The first of its kind here"
    percent = int(round(rank.beats * 100, 6))  # Down, so that only the fastest beats 100%.
    return f"#{rank.position:,} of {rank.out_of:,}" + f" · beats {percent}%" * (percent > 0)


def tiles(run: Run, ranks: Sequence[Rank] = ()) -> list[Tile]:
    """`ranks`, if given, has one for each result."""
    from uwgpu import analysis

    rank_of = dict(zip(map(id, run.results), map(describe_rank, ranks), strict=False))
    return [
        Tile(
            headline.name,
            figure,
            unit,
            headline.source,
            rank_of.get(id(headline.result), ""),
        )
        for headline in analysis.headlines(run)
        for figure, unit in [headline.text.split(" ", 1)]
    ]
