"""Parses JSON from outside within a bound on memory.

A limit on the text's length is not enough: the three characters `{},` become an object of hundreds
of bytes. A parser builds all of them before a model sees the first.
"""

import json
import re

from .run import MAX_RESULTS

_MAX_KEYS = MAX_RESULTS
"""The largest map of any model: a run's shaders."""

# The bytes that follow from one such character: a number and its place in a list, half a string
# or key, a list, and an object with the model that is made of it.
_COSTS = {",": 40, '"': 64, "[": 80, "{": 700}
# The closing quote is optional so that a string without one is not scanned again and again.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


class TooManyValues(ValueError):
    """JSON text is short enough, but holds more than a run may."""


def parse_json(text: str, footprint: int) -> object:
    """As `json.loads`, if the values will take no more than `footprint` bytes."""
    if not fits_in_memory(text, footprint):
        raise TooManyValues(f"its values would take more than {footprint >> 20} MiB of memory")
    return json.loads(text, object_hook=_with_few_keys)


def _with_few_keys(found: dict[str, object]) -> dict[str, object]:
    """Pydantic makes an error of each unknown field, and cannot be told to stop at the first."""
    if len(found) > _MAX_KEYS:
        raise TooManyValues(f"one of its objects has more than {_MAX_KEYS:,} keys")
    return found


def fits_in_memory(text: str, limit: int) -> bool:
    """Whether the values in JSON text come to `limit` bytes or less, apart from their letters."""
    if _footprint(text) <= limit:
        return True
    if text.count('"') * _COSTS['"'] > limit:
        return False
    # The punctuation inside strings, of which WGSL has much, makes no values.
    return _footprint(_STRING.sub('""', text)) <= limit


def _footprint(text: str) -> int:
    return sum(text.count(character) * cost for character, cost in _COSTS.items())
