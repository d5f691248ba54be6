"""Numbers as people type them and as people read them."""

import math
import re
from collections.abc import Collection, Mapping
from fractions import Fraction

from uwgpu_api_types import Value, lower_is_better

from .errors import UsageError

KiB, MiB, GiB = 2**10, 2**20, 2**30

USUAL_RATES = ("B/s", "FLOP/s", "OP/s", "element/s", "dispatch/s")
"""The units of rates that have a fixed spelling. An author may count anything else."""
_SYMBOLS = ("B/s", "FLOP/s", "OP/s", "s")
"""The units that a prefix joins directly. All others are words."""
_PREFIXES = {-4: "p", -3: "n", -2: "µ", -1: "m", 0: "", 1: "k", 2: "M", 3: "G", 4: "T", 5: "P"}
"""By their power of 1,000."""

_NUMBER = re.compile(
    r"""(?: (?P<base>\d{1,4}) \s* (?:\^|\*\*) \s* (?P<power>\d{1,2})
          | (?P<plain>[-+]? (?:\d{1,30}\.?\d{0,30}|\.\d{1,30}) (?:e[-+]?\d{1,2})?) )
        \s* (?: (?P<prefix>[kmgtp]) (?P<binary>i)? )? (?:b|bytes?)?""",
    re.VERBOSE | re.IGNORECASE,
)
_SECONDS_IN = {"ms": 0.001, "": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}


def parse_number(text: str) -> Fraction:
    """Reads `1000`, `1_000`, `1e6`, `2^20`, `64k`, `64MB` (decimal) and `64MiB` (binary)."""
    match = _NUMBER.fullmatch(text.strip().replace("_", ""))
    if not match:
        raise UsageError(f"{text[:80]!r} is not a number; write it as 4096, 1e6, 2^20 or 64MiB")
    base, power, plain, prefix, binary = match.groups()
    number = Fraction(plain) if plain else Fraction(int(base) ** int(power))
    if prefix:
        number *= (1024 if binary else 1000) ** ("kmgtp".index(prefix.lower()) + 1)
    return number


def parse_integer(text: str) -> int:
    if text.isdecimal() and len(text) <= 30:  # Every value of every declared sweep comes here.
        return int(text)
    number = parse_number(text)
    if number.denominator != 1:
        raise UsageError(f"{text!r} is not a whole number")
    return int(number)


def parse_percent(text: str) -> float:
    """Reads `5` or `5%`."""
    try:
        percent = float(text.strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent < 100:
        raise UsageError(f"{text[:80]!r} is not a percentage from 0 to under 100, such as 5")
    return percent


def parse_seconds(name: str, given: float | str) -> float:
    """Reads `90`, `90s`, `5min` or `2h`. `name` is the option that an error is to name."""
    text = given if isinstance(given, str) else f"{given:f}"
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([a-z]*)", text.strip().lower()[:40])
    if not match or match[2] not in _SECONDS_IN:
        raise UsageError(f"{name}: {text[:80]!r} is not a time; write it as 60s, 5min or 2h")
    return float(match[1]) * _SECONDS_IN[match[2]]


def format_value(value: float, unit: str) -> str:
    """Three digits with a decimal prefix: `3.02 TB/s`, `2.21 µs`, `113 k token/s`."""
    value = float(f"{value:.3g}")
    power = math.floor(math.log10(abs(value)) / 3) if value else 0
    # A time is never given in kiloseconds, nor a rate in millibytes a second.
    lowest, highest = (min(_PREFIXES), 0) if lower_is_better(unit) else (0, max(_PREFIXES))
    power = min(max(power, lowest), highest)
    scaled = value / 1000**power
    digits = f"{scaled:.0f}" if abs(scaled) > 99.99 else f"{scaled:#.3g}"
    gap = " " if power and unit not in _SYMBOLS else ""
    return f"{digits} {_PREFIXES[power]}{gap}{unit}"


def format_bytes(size: int) -> str:
    """A size in its largest binary unit, for a message: `1.5 GiB`."""
    power = min((max(size, 1).bit_length() - 1) // 10, 4)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def format_setting(value: Value, is_bytes: bool = False) -> str:
    """A parameter, exactly and in a form that `-p` reads back: `64MiB`, `2^20`, `4096`."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool) or not isinstance(value, int) or value <= 0:
        return str(value)
    if is_bytes:
        units = (("GiB", GiB), ("MiB", MiB), ("KiB", KiB), ("B", 1))
        return next(f"{value // size}{name}" for name, size in units if value % size == 0)
    if value >= 2**16 and value.bit_count() == 1:
        return f"2^{value.bit_length() - 1}"
    return str(value)


def format_settings(settings: Mapping[str, Value], byte_axes: Collection[str] = ("size",)) -> str:
    return " ".join(f"{k}={format_setting(v, k in byte_axes)}" for k, v in settings.items())


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def round_up(count: int, size: int) -> int:
    return ceil_div(count, size) * size


def powers_of_two(first: int, last: int, step: int = 2) -> list[int]:
    """`first`, `first * step`, and so on up to `last`."""
    values = [first]
    while values[-1] * step <= last:
        values.append(values[-1] * step)
    return values
