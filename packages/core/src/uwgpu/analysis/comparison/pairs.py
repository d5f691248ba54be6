"""Which result of one run is set against which of another, and by which of their figures."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from uwgpu_api_types import Result, Stats, derive_value

from .ranges import Ratio, Verdict

PairingKey: TypeAlias = Callable[[Result], Hashable]
"""Says what must agree, beyond benchmark, version and unit, for two results to pair."""


@dataclass(frozen=True)
class Pair:
    """One point as both runs measured it."""

    base: Result
    new: Result
    ratio: Ratio | None
    """None, as `verdict` is, unless both results have rates of the same kind."""
    verdict: Verdict | None
    differences: Sequence[str]
    """What else is not alike: sizes, WGSL, timer, `--cache`, `--quick`, `--unchecked`."""


class Matching(NamedTuple):
    matched: list[tuple[Result, Result]]
    only_base: list[Result]
    only_new: list[Result]


def match(base: Sequence[Result], new: Sequence[Result], key: PairingKey | None) -> Matching:
    """Pairs the results with the same parameters, and then those left whose `key` agrees."""
    matching = Matching([], [], [])
    before, after = _group(base, _parameters), _group(new, _parameters)
    for point, results in before.items():
        if point in after:
            matching.matched.extend(_match_repeats(results, after.pop(point)))
        else:
            matching.only_base.extend(results)
    for results in after.values():
        matching.only_new.extend(results)
    return _match_rest(matching, key) if key else matching


def _parameters(result: Result) -> Hashable:
    return result.key


def _group(results: Iterable[Result], key: PairingKey) -> dict[Hashable, list[Result]]:
    groups: dict[Hashable, list[Result]] = {}
    for result in results:
        groups.setdefault(_full_key(result, key), []).append(result)
    return groups


def _full_key(result: Result, key: PairingKey) -> Hashable:
    return result.benchmark, result.version, result.unit, key(result)


def _match_repeats(base: list[Result], new: list[Result]) -> Iterator[tuple[Result, Result]]:
    """Repeats of one point pair in order, and any left over with the other run's last."""

    def kind(result: Result) -> tuple[bool, bool, bool]:
        return result.quick, result.unchecked, is_cold(result)

    base, new = sorted(base, key=kind), sorted(new, key=kind)
    for index in range(max(len(base), len(new))):
        yield base[min(index, len(base) - 1)], new[min(index, len(new) - 1)]


def _match_rest(matching: Matching, key: PairingKey) -> Matching:
    """Pairs by `key`, one to one and in order, the results that have no partner yet."""
    waiting = _group(matching.only_new, key)
    matched, only_base = list(matching.matched), []
    for result in matching.only_base:
        if partners := waiting.get(_full_key(result, key)):
            matched.append((result, partners.pop(0)))
        else:
            only_base.append(result)
    return Matching(matched, only_base, [result for rest in waiting.values() for result in rest])


def is_cold(result: Result) -> bool:
    """A result that says nothing of caches repeated its work on one set of buffers: it is warm."""
    return result.cache == "cold"


def with_like_figures(base: Result, new: Result) -> tuple[Result, Result] | None:
    """Two rated results with values that are both cold or both warm. None if there are none.

    Where one value is cold and the other warm, one side's other figure becomes its value.
    """
    if is_cold(base) == is_cold(new):
        return base, new
    if other := _other_figure(base):
        return other, new
    if other := _other_figure(new):
        return base, other
    return None


def _other_figure(result: Result) -> Result | None:
    """The result as the other setting of `--cache` would have given it."""
    samples = result.warm_samples if is_cold(result) else result.cold_samples
    if not samples:
        return None
    cache = "warm" if is_cold(result) else "cold"
    return with_samples(result, samples).model_copy(update={"cache": cache})


def with_samples(result: Result, samples: list[float]) -> Result:
    """A rated result with other samples, which may be more than a saved result can hold."""
    assert result.amount
    value = derive_value(result.unit, result.amount, min(samples))
    changes = {"samples": samples, "throttled_samples": [], "value": value}
    return result.model_copy(update={**changes, "stats": Stats.of(samples)})
