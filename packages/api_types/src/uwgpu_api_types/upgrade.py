"""From format 1 to format 2. Run files, uploads and stored runs all pass through here."""

from .platforms import Platform, device_class_of, implementation_of
from .result import Result, Work


def upgrade_platform(platform: Platform) -> None:
    """Fills in what follows from the browser and the operating system. The compiler does not."""
    browser = None if platform.host == "native" else platform.browser or ""
    platform.implementation = implementation_of(browser, platform.os)
    platform.device_class = device_class_of(platform.os)


def upgrade_result(result: Result) -> None:
    """Takes out of `resolved` what format 1 kept there although nobody chose it."""
    resolved = result.resolved
    if "subgroup_size" in resolved and "subgroup_size" not in result.params:
        result.observed = {"subgroup_size": resolved.pop("subgroup_size")}
    flop = resolved.get("flop")
    if "flop" in result.params or not isinstance(flop, int | float) or flop < 1:
        return
    del resolved["flop"]
    result.work = Work(flop=flop)
    intensity = resolved.get("intensity")
    if "intensity" in result.params or not isinstance(intensity, int | float):
        return
    if 1e-6 <= intensity <= 1e9:
        del resolved["intensity"]
        result.work.bytes = flop / intensity
