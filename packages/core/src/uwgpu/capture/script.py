"""The text of `captured.py`."""

import textwrap
from collections.abc import Sequence

from .replay import Code, Replay, call, literal

ARCHIVE = "data.zip"

_HEADER = f'''"""Benchmarks of a web page's compute work, written by `uwgpu capture`.

Each check is what the page itself computed. A result that is `ok` therefore agrees with the page.
That does not show that the page was right.
"""

from math import inf, nan  # noqa: F401

import numpy as np  # noqa: F401

import uwgpu
from uwgpu.capture.snapshots import Snapshots

data = Snapshots(__file__, "{ARCHIVE}")
'''
_LONGEST_LOOP = 512
"""The most steps that are looked for as the body of a loop."""


def write_script(replays: Sequence[Replay]) -> str:
    return "\n\n".join([_HEADER, *map(_function, replays)])


def _function(replay: Replay) -> str:
    tunable = [name for name, value in replay.axes.items() if not isinstance(value, float)]
    decorator = call(
        "uwgpu.benchmark",
        replay.name,
        unit="s",
        group="captured",
        description=replay.description,
        axes={name: _axis(value) for name, value in replay.axes.items()} or None,
        tune=tunable or None,
    )
    lines = [f"{name} = {expression}" for name, expression in replay.variables.items()]
    if len(replay.steps) == 1:
        lines.append(f"steps = {replay.steps[0]}")
    else:
        lines.append("steps = []")
        for body, times in as_loops(replay.steps):
            lines.append(f"steps += {literal(body)}" + (f" * {times}" if times > 1 else ""))
    if replay.can_fail:
        lines.append(f"checks = {literal(replay.checks)}")
        lines.append("return uwgpu.Workload(steps, amount=1, check=checks)")
    else:
        lines.append("# It changed nothing that was recorded, so no check could fail.")
        lines.append("return uwgpu.Workload(steps, amount=1)")
    name = replay.name.replace(".", "_").replace("-", "_")
    parameters = "device, /, **constants" if replay.axes else "device"
    text = textwrap.indent("\n".join(lines), "    ")
    return f"@{decorator}\ndef {name}({parameters}):\n{text}\n"


def _axis(value: bool | int | float) -> Code:
    """The page's value is the default. A count may also be up to four times smaller or larger."""
    if isinstance(value, bool):
        return call("uwgpu.Choice", value, not value, sweep=[value, not value])
    if isinstance(value, float):
        return call("uwgpu.Real", value)
    others = [value // 4, value // 2, value * 2, value * 4]
    sweep = [value, *sorted({other for other in others if 0 < other < 2**31} - {value})]
    return call("uwgpu.Count", value, sweep=sweep, minimum=min(value, 0) if value < 1 else None)


def as_loops(steps: Sequence[Code]) -> list[tuple[list[Code], int]]:
    """Runs of steps, each with how often it repeats: `a b c b c` is `a` once and `b c` twice."""
    loops: list[tuple[list[Code], int]] = []
    at = 0
    while at < len(steps):
        length, times = 1, 1
        for period in range(1, min(_LONGEST_LOOP, (len(steps) - at) // 2) + 1):
            end = at + period
            while end < len(steps) and steps[end] == steps[end - period]:
                end += 1
            repeats = (end - at) // period
            if repeats > 1 and period * repeats > length * times:
                length, times = period, repeats
        body = list(steps[at : at + length])
        if times == 1 and loops and loops[-1][1] == 1:
            loops[-1][0].extend(body)
        else:
            loops.append((body, times))
        at += length * times
    return loops
