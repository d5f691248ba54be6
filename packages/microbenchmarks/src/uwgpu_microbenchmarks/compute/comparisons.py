"""Rows that compare and choose. They work on whole numbers, so every step is exact."""

import numpy as np

from .row import Row, Seeds, Step


def _row(name: str, what: str, counts: str, *steps: Step, count: int, **operands: float) -> Row:
    return Row(
        name=f"flops-f32-{name}",
        description=f"Chains of f32 {what}.",
        counts=f"A step counts {count}: {counts}.",
        scalar="f32",
        steps=steps,
        unroll=32,
        operations=count,
        seeds=Seeds(1, 1, 1000),
        operands={key: ("f32", value) for key, value in operands.items()},
        in_default_suite=False,
    )


COMPARISONS = [
    _row(
        "select",
        "selects, each on a comparison of the value that it is added to",
        "the comparison, the select and the addition",
        # This adds 389 modulo 1,021, a prime, so the condition follows no short pattern.
        Step(
            "x += select(given.up, given.down, x >= given.limit)",
            lambda x, _: x + np.where(x >= 632, -632, 389),
        ),
        count=3,
        up=389,
        down=-632,
        limit=632,
    ),
    _row(
        "minmax",
        "minima and maxima in turn",
        "the minimum or maximum, and the addition",
        Step("x += min(x, given.high)", lambda x, _: x + np.minimum(x, 700)),
        Step("x = max(x, given.low) + given.h", lambda x, _: np.maximum(x, 300) + 3),
        count=2,
        high=700,
        low=300,
        h=3,
    ),
    _row(
        "clamp",
        "clamps between run-time bounds, each added to its argument",
        "the clamp, which is two instructions on most GPUs, and the addition",
        Step("x += clamp(x, given.low, given.high)", lambda x, _: x + np.clip(x, 100, 700)),
        count=2,
        low=100,
        high=700,
    ),
]
