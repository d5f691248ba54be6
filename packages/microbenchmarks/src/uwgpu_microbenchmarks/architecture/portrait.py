"""Reads the lines of a device's portrait from the curves of this group."""

import math

from uwgpu import Run, format_value
from uwgpu.catalog.probes import NOT_VISIBLE, Finding, curve
from uwgpu.quantities import format_bytes

from .levels import Level, find_levels

_COSTLY, _COSTLY_IN_SOFTWARE = 1.5, 3
"""A smaller slowdown is not told from noise. A software adapter shares its CPU."""
_SAME_STEP = 3
"""Steps of the two curves that lie within this factor in size belong to one cache."""
_ROOF = 1.2
"""The two points at each end of the roofline must agree within this factor."""


def bandwidth_levels(run: Run) -> list[Level]:
    """The levels of `cache-bandwidth`. A level's cost is seconds a byte."""
    rates = curve(run, "cache-bandwidth", "size")
    return find_levels({size: 1 / rate for size, rate in rates.items()})


def latency_levels(run: Run) -> list[Level]:
    """The levels of `memory-latency`. A level's cost is seconds a hop."""
    return find_levels(curve(run, "memory-latency", "size"))


def subgroup_sizes(run: Run) -> list[int]:
    """The sizes that ran. A driver may choose one for each shader."""
    results = [r for r in run.results if r.benchmark == "subgroup-ops" and r.status == "ok"]
    sizes = {result.observed.get("subgroup_size") for result in results}
    return sorted(size for size in sizes if isinstance(size, int))


def slowdown(rates: dict[float, float], at: float) -> float | None:
    """How many times slower a curve is at one point than at 1."""
    return rates[1] / rates[at] if 1 in rates and at in rates else None


def read_caches(run: Run) -> list[Finding]:
    bandwidths, latencies = bandwidth_levels(run), latency_levels(run)
    caches = _pair(bandwidths[:-1], latencies[:-1])
    # On a CPU, other processes can slow a stretch of one curve, which then looks like a step.
    both_agree = all(bandwidth and latency for bandwidth, latency in caches)
    doubtful = run.platform.adapter_type == "software" and not both_agree
    # Bandwidth has shelves where a cache fades out. Latency has none, so it decides.
    caches = [
        (bandwidth, latency)
        for bandwidth, latency in caches
        if latency or (bandwidth and not _covers(latencies, bandwidth))
    ]
    if doubtful or not caches:
        return []
    findings = []
    for number, pair in enumerate(caches, 1):
        seen = [level for level in pair if level]
        low, high = min(level.fits for level in seen), max(level.spills or 0 for level in seen)
        size = f"ends between {format_bytes(int(low))} and {format_bytes(int(high))}"
        findings.append(Finding(f"Cache level {number}", f"{size}; {_speeds(*pair)}"))
    # A curve that missed the last step has not shown what lies beyond it.
    bandwidth, latency = caches[-1]
    beyond = _speeds(bandwidth and bandwidths[-1], latency and latencies[-1])
    return [*findings, Finding(f"Beyond level {len(caches)}", beyond)]


def _covers(levels: list[Level], step: Level) -> bool:
    """Whether a curve with these levels runs from before the step to past it."""
    return bool(levels) and levels[0].first <= step.fits < levels[-1].fits


def _pair(
    bandwidths: list[Level], latencies: list[Level]
) -> list[tuple[Level | None, Level | None]]:
    """Each cache as the two curves show it, smallest first. The nearest steps pair first."""
    distances = {(b, t): abs(math.log(b.fits / t.fits)) for b in bandwidths for t in latencies}
    lone_bandwidths, lone_latencies = set(bandwidths), set(latencies)
    pairs: dict[float, tuple[Level | None, Level | None]] = {}
    for (bandwidth, latency), distance in sorted(distances.items(), key=lambda item: item[1]):
        free = bandwidth in lone_bandwidths and latency in lone_latencies
        if free and distance <= math.log(_SAME_STEP):
            lone_bandwidths.remove(bandwidth)
            lone_latencies.remove(latency)
            pairs[latency.fits] = bandwidth, latency
    pairs |= {level.fits: (level, None) for level in lone_bandwidths}
    pairs |= {level.fits: (None, level) for level in lone_latencies}
    return [pairs[size] for size in sorted(pairs)]


def _speeds(bandwidth: Level | None, latency: Level | None) -> str:
    rate = format_value(1 / bandwidth.cost, "B/s") if bandwidth else NOT_VISIBLE
    hop = format_value(latency.cost, "s") if latency else NOT_VISIBLE
    return f"bandwidth {rate}, latency {hop}"


def _describe_slowdown(run: Run, ratio: float | None) -> str | None:
    least = _COSTLY_IN_SOFTWARE if run.platform.adapter_type == "software" else _COSTLY
    if ratio is None or ratio < least:
        return None
    return f"{ratio:.1f}× slower" if ratio < 100 else f"{ratio:,.0f}× slower"


def read_subgroups(run: Run) -> str | None:
    sizes = subgroup_sizes(run)
    return f"{' or '.join(map(str, sizes))} threads" if sizes else None


def read_bank_conflicts(run: Run) -> str | None:
    cost = _describe_slowdown(run, slowdown(curve(run, "bank-conflicts", "stride"), 32))
    return cost and f"{cost} at a stride of 32 words than of 1"


def read_divergence(run: Run) -> str | None:
    rates = curve(run, "branch-divergence", "paths")
    # The fewest paths that have the full cost: beyond them only the skipped branches add to it.
    paths = next((x for x, rate in rates.items() if rate < _COSTLY * min(rates.values())), 1)
    cost = _describe_slowdown(run, slowdown(rates, paths))
    return cost and f"{cost} with {paths:g} paths than with 1"


def read_contention(run: Run) -> str | None:
    """The worst point of each curve, as a driver may merge the additions of a whole subgroup."""
    parts = []
    for scope, alone, place in (
        ("global", "sharded", "a buffer that all workgroups share"),
        ("workgroup", "workgroup", "workgroup memory"),
    ):
        rates = curve(run, "atomics", "contention", scope=scope)
        uncontended = curve(run, "atomics", "contention", scope=alone).get(1)
        if rates and uncontended:
            contention, rate = min(rates.items(), key=lambda point: point[1])
            if cost := _describe_slowdown(run, uncontended / rate):
                parts.append(f"{cost} in {place} (contention {contention:g})")
    return "; ".join(parts)


def read_ridge(run: Run) -> str | None:
    rates = curve(run, "roofline", "intensity")
    if len(rates) < 4:
        return None
    slope = [rate / intensity for intensity, rate in rates.items()][:2]
    roof = list(rates.values())[-2:]
    intensities = list(rates)
    # Two points that lie close together agree on any curve.
    apart = intensities[1] >= 2 * intensities[0] and intensities[-1] >= 2 * intensities[-2]
    if not apart or any(max(ends) > min(ends) * _ROOF for ends in (slope, roof)):
        return None
    peak, bandwidth = max(rates.values()), max(slope)
    return (
        f"{peak / bandwidth:.3g} FLOP/B, where {format_value(bandwidth, 'B/s')} "
        f"meets {format_value(peak, 'FLOP/s')}"
    )
