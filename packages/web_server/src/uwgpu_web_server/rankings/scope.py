"""Filters as SQL. What a client wrote is always an argument, and never part of a statement."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from uwgpu import Benchmark, UsageError
from uwgpu.errors import unknown
from uwgpu_api_types import Value
from uwgpu_api_types.http import BenchmarkFilters, Filters, PlatformFilters
from uwgpu_api_types.platforms import model_name

from ..errors import Invalid
from .placement import params_text

BROWSER_NAME = r"regexp_replace(browser, ' [0-9.]+$', '')"
PLATFORM_FILTERS = tuple(PlatformFilters.model_fields)


def chosen_params(benchmark: Benchmark, filters: BenchmarkFilters) -> dict[str, list[Value]]:
    """The values that `param` allows each axis, normalised as the command line would."""
    params: dict[str, list[Value]] = {}
    for name, _, text in (assignment.partition("=") for assignment in filters.param):
        try:
            if name not in benchmark.axes:
                raise unknown("parameter", name, benchmark.axes)
            value = benchmark.axes[name].parse(text)
        except UsageError as error:
            raise Invalid(str(error), "param") from None
        if value not in params.setdefault(name, []):
            params[name].append(value)
    return params


@dataclass
class Scope:
    """Conditions on `platforms` and on `points`, with their arguments."""

    on_platforms: list[str] = field(default_factory=lambda: ["true"])
    on_points: list[str] = field(default_factory=lambda: ["true"])
    arguments: dict[str, object] = field(default_factory=dict)

    @classmethod
    def of_platforms(cls, filters: PlatformFilters) -> "Scope":
        """Whatever was measured on these platforms, software adapters included."""
        scope = cls()
        for name in PLATFORM_FILTERS:
            if values := getattr(filters, name):
                if name == "device":
                    values = map(model_name, values)
                wanted = ", ".join(f"lower({scope.bind(value)})" for value in values)
                columns = (name, BROWSER_NAME) if name == "browser" else (name,)
                either = " OR ".join(f"lower({column}) IN ({wanted})" for column in columns)
                scope.on_platforms.append(f"({either})")
        return scope

    @classmethod
    def of(cls, filters: Filters) -> "Scope":
        """What the rankings hold under these filters, checked and unchecked alike."""
        scope = cls.of_platforms(filters)
        if not filters.software:
            scope.on_platforms.append("NOT software")
        scope.on_points += [f"NOT {n}" for n in ("quick", "small") if not getattr(filters, n)]
        return scope

    @classmethod
    def of_benchmark(cls, benchmark: Benchmark, filters: BenchmarkFilters) -> "Scope":
        scope = cls.of(filters)
        version = filters.version or benchmark.version
        scope.require(benchmark=benchmark.name, version=version, unchecked=filters.unchecked)
        scope.require_params(chosen_params(benchmark, filters))
        return scope

    @classmethod
    def of_defaults(cls, benchmarks: Iterable[Benchmark], filters: Filters) -> "Scope":
        """The current version of each benchmark, at its default point."""
        scope = cls.of(filters)
        scope.require(unchecked=filters.unchecked)
        points = [f"{b.name} {b.version} {params_text(b.defaults)}" for b in benchmarks]
        listed = f"{scope.bind(json.dumps(points))}::JSON::VARCHAR[]"
        scope.on_points.append(f"concat_ws(' ', benchmark, version, params) IN {listed}")
        return scope

    def bind(self, value: object) -> str:
        name = f"a{len(self.arguments)}"
        self.arguments[name] = value
        return f"${name}"

    def require(self, **columns: object) -> None:
        self.on_points += [f"{name} = {self.bind(value)}" for name, value in columns.items()]

    def require_params(self, params: Mapping[str, Sequence[Value]]) -> None:
        for name, values in params.items():
            wanted = ", ".join(f"json({self.bind(json.dumps(value))})" for value in values)
            self.on_points.append(f"json_extract(params, {self.bind(f'/{name}')}) IN ({wanted})")

    @property
    def platforms(self) -> str:
        return f"(FROM platforms WHERE {' AND '.join(self.on_platforms)})"

    @property
    def points(self) -> str:
        return f"(FROM points WHERE {' AND '.join(self.on_points)})"

    @property
    def results(self) -> str:
        """The results in scope as `r`, with their points as `p` and their platforms as `h`."""
        return f"""results r JOIN {self.points} p ON r.point = p.id
                   JOIN {self.platforms} h ON r.platform = h.id"""
