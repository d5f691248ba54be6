"""Tells a figure's marks apart, so that no line joins results that differ in more than x."""

import itertools
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from uwgpu_api_types import Plot, Result, Value

from ...quantities import format_setting
from ..text import caveats, one_line, value_order, varying
from .figure import Figure, Mark, read

_OPPOSITES = {"quick": "full size", "unchecked": "checked", "cold": "warm"}
"""The caveats that make a result another quantity, each with the word for results without it."""
_NOTES = {
    "wall clock": "timed by the wall clock",
    "cached": "from buffers that may be cached",
    "emulated": "with an emulated instruction",
}
"""The caveats that only get a note under the title."""
_MOST_DASHED_RUNS = 2


def determines(causes: Iterable[Hashable], effects: Iterable[Hashable]) -> bool:
    """Whether equal causes always come with equal effects."""
    seen: dict[Hashable, Hashable] = {}
    return all(seen.setdefault(c, e) == e for c, e in zip(causes, effects, strict=True))


def _free_axes(plot: Plot, marks: Sequence[Mark]) -> list[str]:
    """The axes that the plot does not show, so that results may differ in them unseen.

    Where x is no axis itself but follows from one, as an intensity follows from `n`, that axis
    counts as shown. If several axes vary and none alone fixes x, it is the one with most values.
    """
    results = [mark.result for mark in marks]
    axes = dict.fromkeys(name for result in results for name in result.params)
    free = [name for name in axes if name not in (plot.x, plot.y, plot.series, plot.facet)]
    if plot.x in axes or plot.x == "benchmark":
        return free
    moving = [name for name in varying(results) if name in free]
    xs = [mark.x for mark in marks]
    fixing = [name for name in moving if determines((r.params.get(name) for r in results), xs)]
    if behind_x := fixing or moving:
        free.remove(behind_x[0])
    return free


def assign_series(figure: Figure, runs: Sequence[str]) -> None:
    """Gives marks their series and panel, so that a line joins only what differs in x alone."""
    plot, marks = figure.plot, figure.marks
    free = _free_axes(plot, marks)
    series = [plot.series] if plot.series else []
    facet = [plot.facet] if plot.facet else []
    several = len({mark.result.benchmark for mark in marks}) > 1
    if several and "benchmark" not in (plot.x, plot.series, plot.facet):
        _add_to_channel(["benchmark"], series, facet)
    groups = [(m.run, *(read(m.result, name) for name in series + facet)) for m in marks]
    if plot.x == "benchmark":
        groups = [(*group, mark.x) for group, mark in zip(groups, marks, strict=True)]
    split = [n for n in free if not determines(groups, (m.result.params.get(n) for m in marks))]
    _add_to_channel(split, series, facet)

    def name_each(names: Sequence[str], bare: bool) -> tuple[list[str], list[int]]:
        """Each mark's label for these axes, and the marks' positions in the labels' order."""
        keys = [tuple(_identity(m.result, name, split) for name in names) for m in marks]
        shown = {key: dict(zip(names, key, strict=True)) for key in keys}
        for index, name in enumerate(names):
            _resolve_auto(name, index, keys, marks, shown)
        labels = {key: _name(values, figure.byte_axes, bare) for key, values in shown.items()}
        ranks = {key: [() if v is None else value_order(v) for v in key] for key in shown}
        return [labels[k] for k in keys], sorted(range(len(keys)), key=lambda i: ranks[keys[i]])

    series_labels, series_order = name_each(series, bare=len(series) == 1)
    panel_labels, panel_order = name_each(facet, bare=False)
    for mark, name, panel in zip(marks, series_labels, panel_labels, strict=True):
        mark.series, mark.panel = name, panel
    _state_unshown_axes(figure, [name for name in free if name not in split])
    add_notes_and_lines(figure, runs)
    figure.legend = series[0] if len(series) == 1 else ""
    figure.panels = list(dict.fromkeys(marks[index].panel for index in panel_order))
    figure.marks = [marks[index] for index in series_order]
    _keep_runs_apart(figure)


def _keep_runs_apart(figure: Figure) -> None:
    """Colour can show the series or the runs. Where both differ, one of them gets panels.

    Bars give up their series. Lines give up their runs, once there are too many for dashes.
    """
    marks = figure.marks
    if len(figure.runs) < 2 or not any(mark.series for mark in marks):
        return
    panels = {panel: place for place, panel in enumerate(figure.panels)}
    if figure.plot.mark == "bar":
        ordered = sorted(marks, key=lambda mark: panels[mark.panel])
        for mark in marks:
            name = f"{figure.legend}={mark.series}" if figure.legend else mark.series
            mark.series, mark.panel = "", f"{mark.panel} {name}".strip()
        figure.legend = ""
    elif len(figure.runs) > _MOST_DASHED_RUNS and not figure.landmarks:
        ordered = sorted(marks, key=lambda mark: (panels[mark.panel], figure.runs[mark.run]))
        for mark in marks:
            mark.panel = " · ".join(filter(None, [mark.panel, mark.run]))
        figure.runs_have_panels = True
    else:
        return
    figure.panels = list(dict.fromkeys(mark.panel for mark in ordered))


def _add_to_channel(names: Sequence[str], series: list[str], facet: list[str]) -> None:
    """Further axes get their own colours, or their own panels if colour is taken."""
    if series:
        facet.extend(names)
    else:
        series.extend(names)


def _identity(result: Result, name: str, split: Collection[str]) -> Value | None:
    return result.params.get(name) if name in split else read(result, name)


def _resolve_auto(
    name: str,
    index: int,
    keys: Sequence[tuple[Value | None, ...]],
    marks: Sequence[Mark],
    shown: Mapping[tuple[Value | None, ...], dict[str, Value | None]],
) -> None:
    """Where `auto` tells marks apart, shows what it chose, if it chose one thing for them all."""
    chosen: dict[tuple[Value | None, ...], set[Value | None]] = {}
    for key, mark in zip(keys, marks, strict=True):
        if key[index] == "auto":
            chosen.setdefault(key, set()).add(read(mark.result, name))
    for key, values in chosen.items():
        if len(values) == 1:
            shown[key][name] = values.pop()


def _name(values: Mapping[str, Value | None], byte_axes: Collection[str], bare: bool) -> str:
    """A label such as `size=1MiB workgroup=64`. If it is `bare`, the legend names its one axis."""
    words = []
    for name, value in values.items():
        if value is not None:
            text = format_setting(value, name in byte_axes)
            words.append(text if bare or name == "benchmark" else f"{name}={text}")
    return one_line(" ".join(words))


def _state_unshown_axes(figure: Figure, names: Sequence[str]) -> None:
    """States the axes that split no line: once if fixed, or else beside what they follow."""
    fixed = []
    for name in names:
        marks = [mark for mark in figure.marks if name in mark.result.params]
        texts = [_name({name: read(m.result, name)}, figure.byte_axes, False) for m in marks]
        if len(set(texts)) == 1:
            fixed.append(texts[0])
            continue
        for part in ("run", "series", "panel"):
            labels = [getattr(mark, part) for mark in marks]
            if determines(labels, texts):
                extra = dict(zip(labels, texts, strict=True))
                for mark in figure.marks + figure.landmarks:
                    if (label := getattr(mark, part)) in extra:
                        setattr(mark, part, f"{label} ({extra[label]})")
                break
        else:
            fixed.append(f"{name} varies")
    if fixed:
        figure.notes.append(", ".join(fixed))


def add_notes_and_lines(figure: Figure, runs: Sequence[str]) -> None:
    """What every figure needs once its marks have their series. `runs` are all that were given."""
    _state_caveats(figure)
    _number_repeats(figure)
    figure.runs = {mark.run: runs.index(mark.origin) for mark in figure.marks + figure.landmarks}
    if len(figure.runs) == 1 < len(runs):
        figure.notes.append(f"only in {figure.marks[0].run}")


def _state_caveats(figure: Figure) -> None:
    """Says which results are unverified or have a caveat, and keeps unlike ones off one line."""
    marks = figure.marks
    found = [caveats(mark.result) for mark in marks]
    _label_some(figure, [m.result.status == "unverified" for m in marks], "unverified", "verified")
    for caveat, opposite in _OPPOSITES.items():
        _label_some(figure, [caveat in each for each in found], caveat, opposite)
    for caveat, note in _NOTES.items():
        count = sum(caveat in each for each in found)
        if count and figure.plot.y == "value":
            figure.notes.append(note if count == len(marks) else f"{count} {note}")


def _label_some(figure: Figure, applies: Sequence[bool], word: str, opposite: str) -> None:
    """Puts a word where it applies: in a note if to all marks, else on their runs or series."""
    marks = figure.marks
    if not any(applies):
        return
    if all(applies):
        figure.notes.append(word)
    elif determines((mark.run for mark in marks), applies):
        runs = {mark.run for mark in itertools.compress(marks, applies)}
        for mark in marks + figure.landmarks:
            if mark.run in runs:
                mark.run += f" ({word})"
    else:
        for mark, has_it in zip(marks, applies, strict=True):
            if not mark.series:
                mark.series = word if has_it else opposite
            elif has_it:
                mark.series += f" ({word})"


def _number_repeats(figure: Figure) -> None:
    """A second result at the same place, or of another version, starts a line of its own."""
    seen = Counter[Hashable]()
    lines: dict[tuple[int, int], int] = {}
    for mark in figure.marks:
        place = mark.run, mark.series, mark.panel, mark.result.version, mark.x
        line = mark.result.version if figure.plot.x != "benchmark" else 0, seen[place]
        mark.line = lines.setdefault(line, len(lines))
        seen[place] += 1
