"""How often one client may ask. Addresses are counted in memory, and never written down."""

import functools
import ipaddress
import math
import re
import threading
from collections import OrderedDict
from time import monotonic

from ..errors import CannotStart
from .problems import HttpRefusal

_PERIODS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


@functools.lru_cache(maxsize=4096)
def client_of(address: str) -> str:
    """One IPv6 customer has a whole /64 to choose from, so that counts as one client."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


class RateLimit:
    """From `120/minute` or `off`. A client's period begins with its first request."""

    def __init__(self, text: str, what: str) -> None:
        pattern = rf"off|([1-9][0-9]{{0,11}}) */ *({'|'.join(_PERIODS)})"
        if not (rate := re.fullmatch(pattern, text.strip().lower())):
            raise CannotStart(f"{text!r} is no rate limit; write 120/minute, or off")
        self._most, self._seconds = int(rate[1] or 0), _PERIODS.get(rate[2], 0)
        self._complaint = f"too many {what}: the limit is {rate[0]}"
        self._lock = threading.Lock()
        self._periods: OrderedDict[str, tuple[float, int]] = OrderedDict()
        """Each client's end of period and count, the earliest end first."""

    def count(self, client: str) -> None:
        if not self._most:
            return
        with self._lock:
            now = monotonic()
            while self._periods and next(iter(self._periods.values()))[0] <= now:
                self._periods.popitem(last=False)
            end, count = self._periods.get(client, (now + self._seconds, 0))
            self._periods[client] = end, count + 1
        if count >= self._most:
            raise HttpRefusal(429, self._complaint, retry_after=math.ceil(end - now))
