"""Tells a figure's marks apart, so that no line joins results that differ in more than x."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from uwgpu_api_types import Plot, Result, Value

from ...quantities import format_setting
from ..text import one_line, value_order, varying
from .figure import Figure, Mark, read


def determines(causes: Iterable[Hashable], effects: Iterable[Hashable]) -> bool:
    """Whether equal causes always come with equal effects."""
    seen: dict[Hashable, Hashable] = {}
    return all(seen.setdefault(c, e) == e for c, e in zip(causes, effects, strict=True))


def _free_axes(plot: Plot, marks: Sequence[Mark]) -> list[str]:
    """The axes that are on no channel, and that x does not stand for."""
    results = [mark.result for mark in marks]
    axes = dict.fromkeys(name for result in results for name in result.params)
    free = [name for name in axes if name not in (plot.x, plot.y, plot.series, plot.facet)]
    if plot.x in axes or plot.x == "benchmark":
        return free
    # A derived x moves with an axis: the one that fixes it, or else the longest.
    moving = [name for name in varying(results) if name in free]
    xs = [mark.x for mark in marks]
    fixing = [name for name in moving if determines((r.params.get(name) for r in results), xs)]
    return [name for name in free if [name] != (fixing or moving)[:1]]


def separate(figure: Figure, runs: Sequence[str]) -> None:
    """Gives marks their series and panel, so that a line joins only what differs in x alone."""
    plot, marks = figure.plot, figure.marks
    free = _free_axes(plot, marks)
    series, facet = [[name] if name else [] for name in (plot.series, plot.facet)]
    several = len({mark.result.benchmark for mark in marks}) > 1
    if several and "benchmark" not in (plot.x, plot.series, plot.facet):
        (facet if series else series).append("benchmark")
    groups = [(m.run, *(read(m.result, name) for name in series + facet)) for m in marks]
    if plot.x == "benchmark":
        groups = [(*group, mark.x) for group, mark in zip(groups, marks, strict=True)]
    split = [n for n in free if not determines(groups, (m.result.params.get(n) for m in marks))]
    (facet if series else series).extend(split)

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
    _disclose(figure, [name for name in free if name not in split])
    finish(figure, runs)
    figure.legend = series[0] if len(series) == 1 else ""
    figure.panels = list(dict.fromkeys(marks[index].panel for index in panel_order))
    figure.marks = [marks[index] for index in series_order]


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
    words = [
        ("" if bare or name == "benchmark" else f"{name}=")
        + format_setting(value, name in byte_axes)
        for name, value in values.items()
        if value is not None
    ]
    return one_line(" ".join(words))


def _disclose(figure: Figure, names: Sequence[str]) -> None:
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


def finish(figure: Figure, runs: Sequence[str]) -> None:
    """What every figure needs once its marks have their series. `runs` are all that were given."""
    _state_flags(figure)
    _number_repeats(figure)
    figure.runs = {mark.run: runs.index(mark.origin) for mark in figure.marks + figure.landmarks}
    if len(figure.runs) == 1 < len(runs):
        figure.notes.append(f"only in {figure.marks[0].run}")


def _state_flags(figure: Figure) -> None:
    """Says what is unverified, quick or unchecked: in a note for all, or else in the labels."""
    marks = figure.marks
    flags = {
        ("unverified", "verified"): [mark.result.status == "unverified" for mark in marks],
        ("--quick", "full size"): [mark.result.quick for mark in marks],
        ("--unchecked", "checked"): [mark.result.unchecked for mark in marks],
    }
    for (flag, opposite), has in flags.items():
        if all(has):
            figure.notes.append(flag)
        elif any(has):
            if determines((mark.run for mark in marks), has):
                runs = {mark.run for mark, it in zip(marks, has, strict=True) if it}
                for mark in marks + figure.landmarks:
                    mark.run += f" ({flag})" * (mark.run in runs)
            else:
                for mark, it in zip(marks, has, strict=True):
                    if mark.series:
                        mark.series += f" ({flag})" * it
                    else:
                        mark.series = flag if it else opposite
    if figure.plot.y == "value" and (walls := sum(m.result.timer == "cpu" for m in marks)):
        figure.notes.append(f"{'' if walls == len(marks) else f'{walls} '}timed by the wall clock")


def _number_repeats(figure: Figure) -> None:
    """A second result at the same place, or of another version, starts a line of its own."""
    seen = Counter[Hashable]()
    lines: dict[tuple[int, int], int] = {}
    for mark in figure.marks:
        place = mark.run, mark.series, mark.panel, mark.result.version, mark.x
        line = mark.result.version if figure.plot.x != "benchmark" else 0, seen[place]
        mark.line = lines.setdefault(line, len(lines))
        seen[place] += 1
