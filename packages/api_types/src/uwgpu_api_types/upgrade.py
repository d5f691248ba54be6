"""From format 1 to format 2. Run files, uploads and stored runs all pass through here.

An upgrade only fills in what is empty, so it loses nothing and can be applied twice.
"""

from .platforms import Platform, device_class_of, implementation_of
from .result import MAX_AMOUNT, MIN_AMOUNT, Result, Work


def upgrade_platform(platform: Platform) -> None:
    """Fills in what follows from the browser and the operating system. The compiler does not."""
    if not platform.implementation:
        browser = None if platform.host == "native" else platform.browser or ""
        platform.implementation = implementation_of(browser, platform.os)
    if platform.device_class == "unknown":
        platform.device_class = device_class_of(platform.os)


def upgrade_result(result: Result) -> None:
    """Takes out of `resolved` what format 1 kept there although nobody chose it.

    A value that does not fit its new field stays where it is, as does the value of an axis.
    """
    if not result.observed and _number(result, "subgroup_size"):
        result.observed = {"subgroup_size": result.resolved.pop("subgroup_size")}
    flop, intensity = _number(result, "flop"), _number(result, "intensity")
    if result.work or flop < MIN_AMOUNT:
        return
    result.work = Work(flop=flop)
    del result.resolved["flop"]
    if intensity and MIN_AMOUNT <= flop / intensity <= MAX_AMOUNT:
        result.work.bytes = flop / intensity
        del result.resolved["intensity"]


def _number(result: Result, key: str) -> float:
    """The number that `resolved` holds under a key which names no axis, or else 0."""
    value = result.resolved.get(key, 0)
    return 0 if key in result.params or isinstance(value, str | bool) else value
