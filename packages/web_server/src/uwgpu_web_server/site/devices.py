"""`/devices`: a ranking."""

from flask import Blueprint, render_template, request

from uwgpu_api_types.http import Device, Filters

from ..rankings import Queries
from .addresses import read_filters
from .formatting import speed


def add_routes(site: Blueprint, queries: Queries) -> None:
    @site.get("/devices")
    def devices() -> str:
        filters = read_filters(Filters)
        found = queries.devices(filters)
        sort, backwards = request.args.get("sort", ""), request.args.get("order") == "reverse"
        if sort not in ("device", *found.benchmarks):
            sort = found.benchmarks[0]

        def speed_in(name: str, device: Device) -> float:
            figures = device.benchmarks.get(name)
            return speed(figures.median, queries.benchmarks[name].unit) if figures else 0

        # Devices with equal medians share a place.
        places: dict[float, int] = {}
        if sort == "device":
            rows = sorted(found.devices, key=lambda d: d.device.casefold(), reverse=backwards)
        else:
            rated = [device for device in found.devices if sort in device.benchmarks]
            rated.sort(key=lambda device: -speed_in(sort, device))
            for place, device in enumerate(rated, 1):
                places.setdefault(speed_in(sort, device), place)
            rows = rated[::-1] if backwards else rated
            rows += [device for device in found.devices if sort not in device.benchmarks]
        return render_template(
            "devices.html",
            filters=filters,
            choices=queries.choices(None, filters),
            columns={
                name: max((speed_in(name, device) for device in rows), default=0)
                for name in found.benchmarks
            },
            rows=[(places.get(speed_in(sort, device)), device) for device in rows],
            sort=sort,
            backwards=backwards,
            recent=queries.recent(12),
        )
