"""`/compare`: two or three runs or devices, or one device under each way of reaching it."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import Blueprint, Response, render_template, request
from pydantic import ValidationError

from uwgpu import analysis
from uwgpu.analysis.text import way_to_device
from uwgpu_api_types import Run
from uwgpu_api_types.http import Filters, RecentQuery, run_page

from ..errors import Invalid, NotFound, Refusal
from ..rankings import Queries
from . import summary
from .addresses import SWITCHES, link, read_filters
from .formatting import charts_reply, run_mark, speed
from .runs import chart_names
from .verdicts import Verdicts

_SIDES = "abc"
_NATIVE = "native"


@dataclass(frozen=True)
class Side:
    """What the form says of one side. A run counts before a device."""

    key: str
    run: str
    device: str
    via: str
    """`native`, a browser's name, or nothing for all of them."""
    backend: str

    @classmethod
    def read(cls, key: str) -> "Side":
        fields = ("run", "device", "via", "backend")
        return cls(key, *(request.args.get(f"{key}_{field}", "").strip() for field in fields))


@dataclass(frozen=True)
class Column:
    """One side in a table of devices: its heading and its figures."""

    name: str
    model_known: bool
    via: str
    url: str
    figures: Mapping[str, tuple[float, int]]
    """For each benchmark at its default point: the median, and of how many results."""


def _load(queries: Queries, side: Side) -> Run:
    """The run that an id or a pasted link names."""
    try:
        return queries.described_run(urlsplit(side.run).path.rstrip("/").rpartition("/")[2])
    except (Refusal, ValueError):
        raise NotFound(f"Side {side.key.upper()} names no run on this server.") from None


def _device_column(queries: Queries, side: Side, via: str, switches: Filters) -> Column:
    native = via.lower() == _NATIVE
    way = {"host": _NATIVE} if native else {"browser": via or None}
    wanted = {"device": side.device, "backend": side.backend or None, **way}
    try:
        filters = Filters.model_validate(dict(switches) | wanted)
    except ValidationError:
        raise Invalid(f"side {side.key.upper()} has too long a name for a device") from None
    found = queries.profile(filters).benchmarks
    matching = queries.devices(filters, list(found)).devices
    ways = ("wgpu, native" if native else via or "Native and browsers", side.backend)
    return Column(
        side.device,
        all(device.model_known for device in matching),
        ", ".join(filter(None, ways)),
        link("/device", filters, device=[], name=side.device),
        {name: (figures.median, figures.count) for name, figures in found.items()},
    )


def _run_column(queries: Queries, run: Run, switches: Filters) -> Column:
    """Those of a run's results that a device's medians would count."""
    figures = {
        result.benchmark: (result.value, 1)
        for result, rank in zip(run.results, queries.run_ranks(run.id, switches), strict=True)
        if rank.position
        and result.value
        and result.unchecked == switches.unchecked
        and result.params == queries.benchmarks[result.benchmark].defaults
    }
    platform = run.platform
    via = f"One run, {way_to_device(platform) or platform.host}, {run_mark(run)}"
    return Column(platform.name, bool(platform.device), via, run_page(run.id), figures)


def _comparison(queries: Queries, sides: list[Side], switches: Filters) -> dict[str, object]:
    """What the template shows: verdicts for two runs, or else a column for each side."""
    runs = {side.key: _load(queries, side) for side in sides if side.run}
    chosen = [side for side in sides if side.run or side.device]
    if len(runs) == len(chosen) == 2:
        verdicts = Verdicts(analysis.compare(*runs.values()), *map(str.upper, runs))
        return {"runs": runs, "verdicts": verdicts, "only_changed": "changed" in request.args}
    for run in runs.values():
        switches = switches.model_copy(
            update=summary.rank_filters(run).model_dump(exclude_defaults=True)
        )
    if len(chosen) > 1:
        columns = [
            _run_column(queries, runs[side.key], switches)
            if side.run
            else _device_column(queries, side, side.via, switches)
            for side in chosen
        ]
    elif chosen and not runs:
        (side,) = chosen
        ways = [side.via] if side.via else [_NATIVE, *queries.choices(None, switches).browser]
        every = (_device_column(queries, side, via, switches) for via in ways)
        columns = [column for column in every if column.figures]
    else:
        return {}
    fastest = {}
    for name, benchmark in queries.benchmarks.items():
        if medians := [column.figures[name][0] for column in columns if name in column.figures]:
            fastest[name] = max(speed(median, benchmark.unit) for median in medians)
    return {"columns": columns, "fastest_speeds": fastest, "filters": switches}


def add_routes(site: Blueprint, queries: Queries) -> None:
    @site.get("/compare")
    def compare() -> tuple[str, int]:
        sides, given = [Side.read(key) for key in _SIDES], read_filters(Filters)
        switches = Filters(**{name: getattr(given, name) for name in (*SWITCHES, "device_class")})
        try:
            found, status = _comparison(queries, sides, switches), 200
        except NotFound as missing:
            found, status = {"mistake": missing.problem.error}, 404
        page = render_template(
            "compare.html",
            sides=sides,
            choices=queries.choices(None, switches),
            devices=[
                device.name
                for device in queries.known_devices()
                if (switches.software or not device.software)
                and device.device_class in (switches.device_class or [device.device_class])
            ],
            recent=queries.recent(RecentQuery(device_class=switches.device_class)),
            **{"filters": switches, **found},
        )
        return page, status

    @site.get("/compare/charts")
    def compare_charts() -> Response:
        sides = [side for side in map(Side.read, _SIDES) if side.run]
        runs = [_load(queries, side) for side in sides]
        named = zip(sides, chart_names(runs), strict=True)
        names = [f"{side.key.upper()}: {name}" for side, name in named]
        return charts_reply(analysis.charts(runs, names=names))
