"""A benchmark: one function from a device and a point to a workload, and what it declares."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeAlias

from uwgpu_api_types import BenchmarkInfo, Plot, Unit, Value
from uwgpu_api_types.base import KEY_PATTERN, NAME_PATTERN, UNIT_PATTERN

from ..capabilities import (
    EXAMPLE_MATRIX_UNITS,
    FEATURES,
    PACKED_DOT_PRODUCT,
    SUBGROUP_MATRIX,
    Capabilities,
    require_features,
)
from ..errors import UsageError, WorkloadError, unknown
from ..quantities import USUAL_RATES
from ..workload.steps import Compile, Dispatch
from ..workload.workload import Workload
from .axes import AUTO, Auto, Axis, Size, Workgroup, as_axis

Build: TypeAlias = Callable[..., Workload | Sequence[Workload]]

DEFINED: dict[str, "Benchmark"] = {}
"""Every benchmark that has been decorated so far, by name."""


def _check_unit(unit: str) -> None:
    """Refuses other spellings of the usual units: `GB/s` would be shown as `3 k GB/s`."""
    for usual in ("s", *USUAL_RATES):
        word = usual.removesuffix("/s")
        # Peta only as a capital, so that `pop/s` can count pops.
        prefix = "[mµμunp]?" if usual == "s" else "(([kmgt]|(?-i:P))i?)?"
        if unit != usual and re.fullmatch(f"{prefix}{word}(e?s)?(/s)?", str(unit), re.IGNORECASE):
            raise UsageError(
                f"the unit {unit!r} is written {usual!r}: count the amount in that, and a prefix "
                "is added where a value is shown"
            )
    if not re.fullmatch(UNIT_PATTERN, str(unit)):
        raise UsageError(
            f"{unit!r} is no unit: use 's', or one word a second, such as 'B/s' or 'token/s'"
        )


@dataclass(frozen=True, eq=False)
class Benchmark:
    """A function that builds workloads, with the axes to call it on and how to report its results.

    The `benchmark` decorator makes one, and describes these fields.
    """

    function: Build
    name: str
    unit: Unit
    axes: Mapping[str, Axis]
    group: str = "custom"
    description: str = ""
    counts: str = ""
    version: int = 1
    features: Sequence[str] = ()
    plots: Sequence[Plot] = ()
    constraint: Callable[..., bool] | None = None
    curve: bool = False
    in_default_suite: bool = True
    tune: Sequence[str] = ()

    def __post_init__(self) -> None:
        _check_unit(self.unit)
        for name in (self.name, self.group):
            if not re.match(NAME_PATTERN, name):
                raise UsageError(f"{name!r} is no name: use up to 64 of a-z, 0-9, '.', '_', '-'")
        for name in self.axes:
            if not re.match(KEY_PATTERN, name):
                raise UsageError(f"{name!r} cannot name an axis")
        if isinstance(self.tune, str):
            raise UsageError(f"tune takes a list of axes: write tune=[{self.tune!r}]")
        for name in self.tune:
            if name not in self.axes:
                raise UsageError(f"tune names an {unknown('axis', str(name), self.axes)}")

    @property
    def summary(self) -> str:
        """The first paragraph of the description, on one line."""
        return " ".join(self.description.split("\n\n")[0].split())

    @property
    def defaults(self) -> dict[str, Value]:
        return {name: axis.default for name, axis in self.axes.items()}

    @property
    def tuning_axes(self) -> list[str]:
        """The axes whose values an application is free to choose: `tune`, or the workgroup."""
        if self.tune:
            return [name for name in self.axes if name in self.tune]
        return [name for name, axis in self.axes.items() if isinstance(axis, Workgroup)]

    @functools.cached_property
    def info(self) -> BenchmarkInfo:
        return BenchmarkInfo(
            group=self.group,
            description=self.description,
            counts=self.counts,
            byte_axes=[name for name, axis in self.axes.items() if isinstance(axis, Size)],
            plots=list(self.plots),
        )

    def smallest(self, params: Mapping[str, Value]) -> dict[str, Value]:
        """`params` with each size that is `auto` at the value where its growth starts."""
        return self._sized(params, attrgetter("start"))

    def largest(self, params: Mapping[str, Value]) -> dict[str, Value]:
        """`params` with each size that is `auto` at the limit of its growth."""
        return self._sized(params, attrgetter("limit"))

    def _sized(self, params: Mapping[str, Value], pick: Callable[[Auto], int]) -> dict[str, Value]:
        sized = dict(params)
        for name, value in params.items():
            if value == AUTO and (auto := self.axes[name].auto):
                sized[name] = pick(auto)
        return sized

    def allows(self, params: Mapping[str, Value]) -> bool:
        """Whether the constraint between axes holds. A size still to be chosen cannot break it."""
        if self.constraint is None:
            return True
        names = inspect.signature(self.constraint).parameters
        if any(params[name] == AUTO and self.axes[name].auto for name in names):
            return True
        return bool(self.constraint(**{n: self.axes[n].argument(params[n]) for n in names}))

    def build(self, device: Capabilities, values: Mapping[str, Value]) -> list[Workload]:
        """The candidate workloads for a point whose sizes are all numbers."""
        require_features(self.features, device.features)
        arguments = {name: self.axes[name].argument(value) for name, value in values.items()}
        built = self.function(device, **arguments)
        candidates = list(built) if isinstance(built, Sequence) else [built]
        if not candidates or not all(isinstance(c, Workload) for c in candidates):
            raise WorkloadError(f"{self.name} must return a Workload, or a list of them")
        return candidates

    def wgsl(self, params: Mapping[str, Value] | None = None) -> list[str]:
        """The distinct shaders of a point, on a device with every feature and default limits."""
        features = frozenset({*FEATURES, PACKED_DOT_PRODUCT, SUBGROUP_MATRIX, *self.features})
        device = Capabilities(features, matrix_units=EXAMPLE_MATRIX_UNITS)
        steps = self.build(device, self.smallest({**self.defaults, **(params or {})}))[0].step_list
        dispatches = [step.dispatch if isinstance(step, Compile) else step for step in steps]
        return list(dict.fromkeys(d.wgsl for d in dispatches if isinstance(d, Dispatch)))


def benchmark(
    name: str | None = None,
    *,
    unit: Unit,
    axes: Mapping[str, Any] | None = None,
    group: str = "custom",
    description: str | None = None,
    counts: str = "",
    version: int = 1,
    features: Sequence[str] = (),
    plots: Sequence[Plot] = (),
    constraint: Callable[..., bool] | None = None,
    curve: bool = False,
    in_default_suite: bool = True,
    tune: Sequence[str] = (),
) -> Callable[[Build], Benchmark]:
    """Registers `function(device, **axes)`, which returns a Workload or a few candidates.

    - `unit`: `s` for a latency, or a word a second: `B/s`, `FLOP/s`, or your own, as `token/s`.
    - `name`, `description`: by default the function's name, with hyphens, and its docstring.
    - `axes`: for each keyword of the function an Axis, a default, or a list to sweep.
    - `counts`: the counting rule behind the workload's `amount`, in words.
    - `version`: raise it when a change makes results incomparable with earlier ones.
    - `features`: what the device must have, beyond what the WGSL's directives say.
    - `constraint`: a function of some axes, by name. Sweeps leave out points where it is false.
    - `curve`: the sweep is the measurement, so it runs without `--sweep`.
    - `tune`: the axes that `uwgpu tune` searches. The others state the problem.
    """

    def register(function: Build) -> Benchmark:
        defined = Benchmark(
            function,
            name or function.__name__.lower().replace("_", "-"),
            unit,
            {key: as_axis(key, given) for key, given in (axes or {}).items()},
            group,
            inspect.cleandoc(description or function.__doc__ or ""),
            counts,
            version,
            features,
            plots,
            constraint,
            curve,
            in_default_suite and not curve,
            tune,
        )
        # A module may define a name again, as a notebook cell that is run twice does.
        earlier = DEFINED.get(defined.name)
        if earlier and earlier.function.__module__ != function.__module__:
            raise UsageError(f"a benchmark named {defined.name!r} exists already; rename this one")
        DEFINED[defined.name] = defined
        return defined

    return register
