"""In which ranking a result belongs, or why it is stored without one."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from uwgpu import Benchmark, MiB, Size, UsageError
from uwgpu.catalog.axes import AUTO
from uwgpu_api_types import Result, Value
from uwgpu_api_types.http import Entry, Filters, Unranked

from ..storage.definitions import Definition, Placing
from ..storage.rows import PointRow

PEAK_BYTES = 128 * MiB
"""A peak bandwidth from less than this may be a cache's."""
REPEAT = "another result of the run has the same parameters"

# Uploads repeat a few points endlessly, so placements are remembered, within these bounds.
_REMEMBERED = 20_000
_LONGEST_KEY = 1_000

Placement = PointRow | str
"""Where a result is ranked, or the reason why it never is."""


def params_text(params: Mapping[str, Value]) -> str:
    """The one spelling of normalised parameters."""
    return json.dumps(params, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


class Placer:
    """Places results in the rankings of the benchmarks that this server has."""

    def __init__(self, benchmarks: Mapping[str, Benchmark], memory_peaks: Collection[str]) -> None:
        self._benchmarks, self._peaks = benchmarks, memory_peaks
        self._placed: dict[tuple[object, ...], Placement] = {}

    def placing(self) -> Placing:
        """What the storage needs in order to place the results that it holds already."""
        definitions = {name: self._definition(b) for name, b in self._benchmarks.items()}
        return Placing(definitions, self.place, PEAK_BYTES)

    def _definition(self, benchmark: Benchmark) -> Definition:
        # An axis's other attributes say which values are in its normal form.
        irrelevant = ("default", "sweep", "quick", "help", "start")
        axes = {
            name: [
                type(axis).__name__,
                {k: v for k, v in vars(axis).items() if k not in irrelevant},
            ]
            for name, axis in benchmark.axes.items()
        }
        facts = [benchmark.version, benchmark.unit, benchmark.name in self._peaks, axes]
        in_bytes = {name: isinstance(axis, Size) for name, axis in benchmark.axes.items()}
        return Definition(
            benchmark.version, benchmark.unit, in_bytes, json.dumps(facts, default=str)
        )

    def place(self, result: Result | Entry) -> Placement:
        """A result without a rate has a point too: it counts against that point's parameters."""
        if result.status == "unverified":
            return "it is unverified: the benchmark has no check, or the run was cut short"
        if result.cache == "cold":
            return "it was measured with cold caches, and the rankings are of warm ones"
        known = self._benchmarks.get(result.benchmark)
        if known and isinstance(result, Result) and result.unit != known.unit:
            return f"this server has the benchmark in another unit, {known.unit}"
        # The key holds the types, as True == 1 == 1.0.
        params, resolved = result.params, result.resolved
        values = *params.values(), *resolved.values()
        key = (
            result.benchmark,
            result.version,
            result.unchecked,
            result.quick,
            result.amount is not None and result.amount < PEAK_BYTES,
            len(params),
            *params,
            *resolved,
            *values,
            *map(type, values),
        )
        placement = self._placed.get(key)
        if placement is None:
            if len(self._placed) > _REMEMBERED:
                self._placed.clear()
            placement = self._place(result)
            if len(str(key)) < _LONGEST_KEY:
                self._placed[key] = placement
        return placement

    def _place(self, result: Result | Entry) -> Placement:
        benchmark = self._benchmarks.get(result.benchmark)
        if benchmark is None:
            return "this server does not know the benchmark"
        if benchmark.version != result.version:
            return "this server ranks another version of the benchmark"
        params = _normal(benchmark, result.params)
        if params.keys() != benchmark.axes.keys() or len(params) != len(result.params):
            return "the parameters are not the benchmark's own axes in their normal form"
        chosen = {
            name: value
            for name, value in result.resolved.items()
            if params.get(name) == AUTO and value != AUTO
        }
        sizes = _normal(benchmark, chosen)
        return PointRow(
            benchmark.name,
            benchmark.version,
            params_text(params),
            result.unchecked,
            result.quick,
            benchmark.name in self._peaks and _is_small(benchmark, params | sizes, result.amount),
            params_text(sizes),
        )


def _normal(benchmark: Benchmark, given: Mapping[str, Value]) -> dict[str, Value]:
    """Those of the values that belong to an axis, and are as the harness would record them."""
    normal = {}
    for name, value in given.items():
        try:
            if name in benchmark.axes and (parsed := benchmark.axes[name].parse(value)) == value:
                normal[name] = parsed
        except UsageError:
            continue
    return normal


def _is_small(benchmark: Benchmark, settings: Mapping[str, Value], amount: float | None) -> bool:
    """By the `size` of a buffer where there is one, and otherwise by the bytes moved."""
    size = settings["size"] if isinstance(benchmark.axes.get("size"), Size) else None
    measured = size if isinstance(size, int) else amount
    return measured is not None and measured < PEAK_BYTES


def counted_points(
    results: Sequence[Result], placements: Sequence[Placement]
) -> list[PointRow | None]:
    """The point at which each result of a run counts, or None. A run counts once in a ranking.

    Of several results in one ranking, the first that the default filters would show counts.
    """
    preferred = sorted(
        (result.value is None, point.quick, point.small, index, point)
        for index, (result, point) in enumerate(zip(results, placements, strict=True))
        if not isinstance(point, str)
    )
    counted: list[PointRow | None] = [None] * len(results)
    taken = set()
    for *_, index, point in preferred:
        if (ranking := point.ranking) not in taken:
            taken.add(ranking)
            counted[index] = point
    return counted


def why_unranked(
    result: Result | Entry, placement: Placement, software: bool, filters: Filters
) -> str | None:
    """Why a result is not in the rankings that these filters select, if it is not."""
    if result.status not in ("ok", "unverified") or result.value is None:
        return "the result has no rate"
    if isinstance(placement, str):
        return placement
    if software and not filters.software:
        return "software adapters are ranked only on request"
    if placement.quick and not filters.quick:
        return "quick runs are ranked only on request"
    if placement.small and not filters.small:
        return "peak bandwidths from under 128 MiB are ranked only on request"
    return None


def unranked(
    results: Sequence[Result],
    placements: Sequence[Placement],
    counted: Sequence[PointRow | None],
    software: bool,
) -> list[Unranked]:
    """What the reply to an upload says about results outside the default rankings."""
    default, places = Filters(), defaultdict(list)
    for index, (result, placement) in enumerate(zip(results, placements, strict=True)):
        if reason := why_unranked(result, placement, software, default):
            places[reason].append(index)
        elif not counted[index]:
            places[REPEAT].append(index)
    return [Unranked(reason=reason, results=found) for reason, found in places.items()]
