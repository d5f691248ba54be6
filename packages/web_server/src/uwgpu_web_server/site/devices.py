"""`/devices`, a ranking, and `/device`, the page of one."""

from collections.abc import Mapping, Sequence

from flask import Blueprint, render_template, request

from uwgpu import Benchmark, analysis, format_value
from uwgpu.catalog import registry
from uwgpu.catalog.declarations import HeadlineFigure
from uwgpu_api_types.http import Device, Filters, PlatformFilters, RecentQuery, RunSummary, Summary

from ..errors import NotFound
from ..rankings import Queries
from .addresses import SWITCHES, read_filters
from .formatting import groups, speed
from .search import matches
from .summary import Tile

_RUNS_SHOWN = 6
_CLASS_NAMES = {"phone": "phones", "desktop": "desktops"}


def _speed(device: Device, benchmark: Benchmark) -> float:
    figures = device.benchmarks.get(benchmark.name)
    return speed(figures.median, benchmark.unit) if figures else 0


def _ranking(devices: Sequence[Device], benchmark: Benchmark) -> list[tuple[int | None, Device]]:
    """The fastest first. Equal medians share a place, and a device without one has none."""
    places: dict[float, int] = {}
    ranked = []
    for place, device in enumerate(sorted(devices, key=lambda d: -_speed(d, benchmark)), 1):
        own = _speed(device, benchmark)
        ranked.append((places.setdefault(own, place) if own else None, device))
    return ranked


def _standing(value: float, benchmark: Benchmark, others: Sequence[Device], kind: str) -> str:
    """A median's place among the other devices, and among those of its class."""
    own = speed(value, benchmark.unit)

    def place_among(rivals: Sequence[Device]) -> str:
        faster = sum(_speed(rival, benchmark) > own for rival in rivals)
        return f"#{faster + 1:,} of {len(rivals) + 1:,}"

    rivals = [device for device in others if benchmark.name in device.benchmarks]
    if not rivals:
        return "The only device here"
    alike = [device for device in rivals if device.device_class == kind]
    if kind in _CLASS_NAMES and 0 < len(alike) < len(rivals):
        return f"{place_among(rivals)} · {place_among(alike)} {_CLASS_NAMES[kind]}"
    return f"{place_among(rivals)} devices"


def _tiles(
    queries: Queries, device: RunSummary, profile: Mapping[str, Summary], filters: Filters
) -> list[Tile]:
    """A device's headline medians. It is ranked as on `/devices`, under the same filters."""
    everyone = queries.devices(filters.model_copy(update={"device": []})).devices
    others = [other for other in everyone if other.device != device.device]
    tiles = []
    for headline in registry.declared(HeadlineFigure):
        if summary := profile.get(headline.benchmarks[0]):
            benchmark = queries.benchmarks[headline.benchmarks[0]]
            figure, unit = format_value(summary.median, benchmark.unit).split(" ", 1)
            source = f"{benchmark.name}, median of {summary.count:,}"
            standing = _standing(summary.median, benchmark, others, device.device_class)
            tiles.append(Tile(headline.name, figure, unit, source, standing))
    return tiles


def add_routes(site: Blueprint, queries: Queries) -> None:
    @site.get("/devices")
    def devices() -> str:
        filters = read_filters(Filters)
        found = queries.devices(filters)
        columns = [queries.benchmarks[name] for name in found.benchmarks]
        sort, backwards = request.args.get("sort", ""), request.args.get("order") == "reverse"
        if sort not in ("device", *found.benchmarks):
            sort = found.benchmarks[0]
        rows: list[tuple[int | None, Device]]
        if sort == "device":
            named = sorted(found.devices, key=lambda d: d.device.casefold(), reverse=backwards)
            rows = [(None, device) for device in named]
        else:
            rows = _ranking(found.devices, queries.benchmarks[sort])
            if backwards:
                rows = [row for row in rows[::-1] if row[0]] + [row for row in rows if not row[0]]
        words = request.args.get("q", "").strip()
        titles = {figure.benchmarks[0]: figure.name for figure in registry.declared(HeadlineFigure)}
        return render_template(
            "devices.html",
            filters=filters,
            choices=queries.choices(None, filters),
            columns=[
                (benchmark, max((_speed(d, benchmark) for d in found.devices), default=0))
                for benchmark in columns
            ],
            titles=titles,
            rows=[row for row in rows if matches(words, row[1].device)],
            ranked=len(rows),
            words=words,
            sort=sort,
            backwards=backwards,
        )

    @site.get("/device")
    def device() -> tuple[str, int]:
        asked, given = request.args.get("name", "").strip()[:200], read_filters(Filters)
        if not asked:
            raise NotFound("the address names no device")
        every_run = queries.recent(RecentQuery(device=[asked], limit=1))
        if not every_run.runs:
            return render_template("device_absent.html", name=asked), 404
        latest = every_run.runs[0]
        # A software adapter has figures only where its like are counted too.
        counted = {"software": True, "small": True} if latest.software else {}
        filters = given.model_copy(update={"device": [latest.device], **counted})
        where = {name: getattr(filters, name) for name in PlatformFilters.model_fields}
        probed, profile = queries.probed_run(filters), queries.profile(filters).benchmarks
        page = render_template(
            "device.html",
            latest=latest,
            total=every_run.total,
            filters=given,
            selected=filters,
            switches=Filters(**{name: getattr(filters, name) for name in SWITCHES}),
            choices=queries.choices(None, filters, latest.device),
            tiles=_tiles(queries, latest, profile, filters),
            profile=profile,
            groups=groups({name: queries.benchmarks[name] for name in profile}),
            probed=probed,
            portrait=analysis.portrait(probed) if probed else [],
            drivers=queries.drivers(filters),
            headlines=analysis.headline_benchmarks(),
            recent=queries.recent(RecentQuery(**where, limit=_RUNS_SHOWN)),
            where=PlatformFilters(**where),
        )
        return page, 200
