"""Which results are refused, which are only stored, and in which ranking the rest belong."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uwgpu import Benchmark, MiB, Size, UsageError, format_value
from uwgpu.catalog.axes import AUTO
from uwgpu_api_types import Result, Unit, Value
from uwgpu_api_types.http import Entry, Filters, Unranked

from .errors import Refusal

PEAK_BYTES = 128 * MiB
"""A peak bandwidth from less than this may be a cache's."""

# Each is several times what any GPU does from its registers and workgroup memory.
_FASTEST: dict[Unit, float] = {
    "B/s": 5e14,
    "FLOP/s": 5e15,
    "OP/s": 1e16,
    "element/s": 1e14,
    "dispatch/s": 1e9,
    "s": 1e-10,
}
_FASTEST_MEMORY = 5e13
_HOST_TRANSFERS = ("upload", "download")
_REMEMBERED = 20_000
REPEAT = "it repeats an earlier result of the run"


class Point(NamedTuple):
    """A row of the `points` table. The first four fields name a ranking."""

    benchmark: str
    version: int
    params: str
    unchecked: bool
    quick: bool
    small: bool
    sizes: str


Placement = Point | str
"""Where a result is ranked, or the reason why it never is."""


def params_text(params: Mapping[str, Value]) -> str:
    """The one spelling of normalised parameters."""
    return json.dumps(params, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def is_peak_bandwidth(benchmark: Benchmark) -> bool:
    """Whether it claims the speed of device memory, which no cache curve or transfer does."""
    return (
        (benchmark.group, benchmark.unit) == ("memory", "B/s")
        and not benchmark.curve
        and benchmark.name not in _HOST_TRANSFERS
    )


class Admission:
    def __init__(self, benchmarks: Mapping[str, Benchmark]) -> None:
        self._benchmarks = benchmarks
        self._peaks = {name for name, b in benchmarks.items() if is_peak_bandwidth(b)}
        self._placed: dict[tuple[object, ...], Placement] = {}

    def admit(self, results: Sequence[Result]) -> list[Placement]:
        """Places each result of an upload, or refuses the upload."""
        for index, result in enumerate(results):
            known, unit, value = self._benchmarks.get(result.benchmark), result.unit, result.value
            if known and known.version == result.version and known.unit != unit:
                complaint = f"{known.name} is measured in {known.unit}, not {unit}"
                raise Refusal(422, complaint, f"results.{index}.unit")
            in_memory = unit == "B/s" and result.benchmark in self._peaks
            fastest = _FASTEST_MEMORY if in_memory else _FASTEST[unit]
            if value is not None and (value < fastest if unit == "s" else value > fastest):
                complaint = (
                    f"amount and samples give {result.benchmark} {value:.3g} {unit}, which no "
                    f"hardware reaches; the limit is {format_value(fastest, unit)}"
                )
                raise Refusal(422, complaint, f"results.{index}.value")
        # One run has one say at each point, however often it repeats it.
        placements, seen = [self.place(result) for result in results], set()
        for index, placement in enumerate(placements):
            if not isinstance(placement, str):
                if placement in seen:
                    placements[index] = REPEAT
                seen.add(placement)
        return placements

    def place(self, result: Result | Entry) -> Placement:
        """A result without a rate has a point too: it counts against that point's parameters."""
        if result.status == "unverified":
            return "the benchmark has no check, so its result is unverified"
        # Uploads repeat a few points endlessly. The key holds the types, as True == 1 == 1.0.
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
            if len(str(key)) < 1000:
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
        chosen = {name: v for name, v in result.resolved.items() if params.get(name) == AUTO != v}
        sizes = _normal(benchmark, chosen)
        return Point(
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
    results: Sequence[Result], placements: Sequence[Placement], software: bool
) -> list[Unranked]:
    """What the reply to an upload says about results outside the default rankings."""
    default, places = Filters(), defaultdict(list)
    for index, (result, placement) in enumerate(zip(results, placements, strict=True)):
        if reason := why_unranked(result, placement, software, default):
            places[reason].append(index)
    return [Unranked(reason=reason, results=found) for reason, found in places.items()]
