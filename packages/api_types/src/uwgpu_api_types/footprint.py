"""What JSON text will take in memory, found out before it is parsed.

A limit on the text's length is not enough: the three characters `{},` become an object of hundreds
of bytes. A parser builds all of them before a model sees the first.
"""

import re

# The bytes that follow from one such character: a number and its place in a list, half a string
# or key, a list, and an object with the model that is made of it.
_COSTS = {",": 40, '"': 64, "[": 80, "{": 700}
# The closing quote is optional so that a string without one is not scanned again and again.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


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
