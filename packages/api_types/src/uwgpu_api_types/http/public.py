"""What of a run may leave the machine: names of points, fixed codes and numbers.

Text that an author's code wrote can quote source lines, tokens and paths, and no scrubber finds
them all. So fields are sent only if they are listed here, and free text is never among them.
"""

import re
from collections.abc import Mapping
from typing import Any

from ..base import Value
from ..result import Result
from ..run import Run

UPLOADED_FIELDS = (
    "benchmark",
    "version",
    "params",
    "quick",
    "unchecked",
    "resolved",
    "observed",
    "status",
    "reason",
    "unit",
    "amount",
    "work",
    "checked",
    "samples",
    "throttled_samples",
    "cache",
    "cold_samples",
    "warm_samples",
    "cpu_samples",
    "timer",
    "stop_reason",
    "passes",
)
"""The fields of a result that an upload holds."""
UPLOADED_RUN_FIELDS = ("schema_version", "id", "created_at", "complete", "platform")
"""Those of the run, besides its results."""

_SHAPE = re.compile(r"[0-9]{1,10}(x[0-9]{1,10})+(/[0-9]{1,10}(x[0-9]{1,10})+)?")
"""Numbers written as text: a workgroup such as `16x16`, or a tiling such as `128x64x8/8x4`."""


def numbers_of(values: Mapping[str, Value]) -> dict[str, Value]:
    """The entries that are numbers, truth values or shapes."""
    return {k: v for k, v in values.items() if not isinstance(v, str) or _SHAPE.fullmatch(v)}


def public_fields(run: Run) -> dict[str, Any]:
    """A run's upload, as plain data."""
    return _public_head(run) | {"results": [_public_result(result) for result in run.results]}


def same_run(one: Run, other: Run) -> bool:
    """Whether two copies agree in their public fields. Earlier releases sent more than those."""
    if _public_head(one) != _public_head(other) or len(one.results) != len(other.results):
        return False
    pairs = zip(one.results, other.results, strict=True)
    return all(_public_result(a) == _public_result(b) for a, b in pairs)


def _public_head(run: Run) -> dict[str, Any]:
    return run.model_dump(include=set(UPLOADED_RUN_FIELDS))


def _public_result(result: Result) -> dict[str, Any]:
    fields = result.model_dump(include=set(UPLOADED_FIELDS), exclude_defaults=True)
    for name in ("resolved", "observed"):
        if numbers := numbers_of(fields.pop(name, {})):
            fields[name] = numbers
    # A pass is named by its label or its entry point, which are the author's text.
    for number, timed in enumerate(fields.get("passes", ()), 1):
        timed["name"] = f"pass {number}"
    return fields
