"""Refuses results that no device can have produced. The server cannot check more than that."""

from collections.abc import Collection, Mapping, Sequence

from uwgpu import Benchmark, format_value
from uwgpu_api_types import Result, lower_is_better

from ..errors import Invalid

# Each is several times what any GPU does from its registers and workgroup memory.
_FASTEST = {
    "B/s": 5e14,
    "FLOP/s": 5e15,
    "OP/s": 1e16,
    "element/s": 1e14,
    "dispatch/s": 1e9,
    "s": 1e-10,
}
_FASTEST_OF_OTHER_UNITS = _FASTEST["OP/s"]
_FASTEST_MEMORY = 5e13


def check_plausible(
    results: Sequence[Result], benchmarks: Mapping[str, Benchmark], memory_peaks: Collection[str]
) -> None:
    """Raises `Invalid` for the first result with a wrong unit or an impossible value."""
    for index, result in enumerate(results):
        known, unit, value = benchmarks.get(result.benchmark), result.unit, result.value
        if known and known.version == result.version and known.unit != unit:
            complaint = f"{known.name} is measured in {known.unit}, not {unit}"
            raise Invalid(complaint, f"results.{index}.unit")
        if unit == "B/s" and result.benchmark in memory_peaks:
            fastest = _FASTEST_MEMORY
        else:
            fastest = _FASTEST.get(unit, _FASTEST_OF_OTHER_UNITS)
        if value is not None and (value < fastest if lower_is_better(unit) else value > fastest):
            complaint = (
                f"amount and samples give {result.benchmark} {value:.3g} {unit}, which no "
                f"hardware reaches; the limit is {format_value(fastest, unit)}"
            )
            raise Invalid(complaint, f"results.{index}.value")
