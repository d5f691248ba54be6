"""Names the likely cause of a mismatch, from how fresh iterations fare under each poison."""

from collections.abc import Mapping

from uwgpu_api_types import Platform

from ..backends.metal import is_metal
from ..errors import Mismatch


def did_nothing(mismatch: Mismatch, platform: Platform) -> Mismatch:
    """The mismatch of an iteration that left every buffer as it was."""
    text = f"{mismatch}. The iteration wrote nothing at all"
    if is_metal(platform):
        text += (
            ". Metal allows a pipeline that needs many registers fewer threads than the device's "
            "limit, and ignores a dispatch with more: try a smaller workgroup"
        )
    return Mismatch(text, "unwritten")


def diagnose(
    mismatch: Mismatch, outcomes: Mapping[int, set[bool]], poison: int, repeats: int
) -> Mismatch:
    """The mismatch, with what its author should do about it.

    It was found after `repeats` iterations under `poison`. `outcomes` holds for each poison
    whether single iterations passed: `{True, False}` if some did and some did not.
    """
    steady = all(len(outcome) == 1 for outcome in outcomes.values())
    if steady and outcomes[poison] == {False} and {True} in outcomes.values():
        return Mismatch(
            f"{mismatch}. Whether it passes depends on what its Output held before, so the kernel "
            "reads its Output or leaves part of it unwritten: write every element, use State, or "
            "add a step that resets it",
            "reads-output",
        )
    if repeats > 1 and all(outcome == {True} for outcome in outcomes.values()):
        return Mismatch(
            f"{mismatch}, after {repeats} iterations in a row. One alone passes, so either the "
            "fault comes and goes, or an iteration depends on what the last one left, and needs a "
            "step that resets it",
            "intermittent",
        )
    return Mismatch(
        f"{mismatch}. Other iterations pass, so the fault comes and goes, as in a race",
        "intermittent",
    )
