"""How often one client may ask. Addresses are counted in memory, and never written down."""

import functools
import ipaddress
import math
import time

import limits
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from ..errors import CannotStart, Refusal


@functools.lru_cache(maxsize=4096)
def client_of(address: str) -> str:
    """One IPv6 customer has a whole /64 to choose from, so that counts as one client."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


class RateLimit:
    """From text such as `120/minute`, `10/second; 500/hour` or `off`."""

    def __init__(self, text: str, what: str) -> None:
        try:
            self._rates = [] if text.strip().lower() == "off" else limits.parse_many(text)
        except ValueError:
            raise CannotStart(f"{text!r} is no rate limit; write 120/minute, or off") from None
        self._what = what
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def count(self, client: str) -> None:
        for rate in self._rates:
            if not self._limiter.hit(rate, client):
                wait = self._limiter.get_window_stats(rate, client).reset_time - time.time()
                complaint = f"too many {self._what}: the limit is {rate}"
                raise Refusal(429, complaint, retry_after=max(math.ceil(wait), 1))
