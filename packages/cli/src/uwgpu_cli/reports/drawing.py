"""Whether plots can be drawn here. The library for that is an extra."""

import importlib.util

from uwgpu import UsageError

NEEDS_EXTRA = "need the `report` extra: pip install vl-convert-python"


def can_draw() -> bool:
    return importlib.util.find_spec("vl_convert") is not None


def require_drawing() -> None:
    if not can_draw():
        raise UsageError(f"images {NEEDS_EXTRA}")
