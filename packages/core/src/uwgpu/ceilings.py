"""A device's roofs: measured when a result first needs them, and then kept in the user's cache."""

import hashlib
import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from uwgpu_api_types import Platform, Result, Run

from .analysis.bounds import SURELY_ABOVE, bound_of, roofs_over
from .catalog import registry, selection
from .catalog.declarations import Roof
from .errors import UwgpuError
from .files import write_atomically
from .hosts.cache import cache_folder
from .hosts.protocol import Host
from .measurement.events import Event, Finished, Opened
from .options import Options

_KEPT_SECONDS = 7 * 24 * 3600
"""A ceiling that was measured on a busy device does not mislead for ever."""
_TRUSTED_SECONDS = 3600
"""An older ceiling that a result beats is measured again. An overstated `bytes` beats any."""


def _rates_file() -> TypeAdapter[dict[str, float]]:
    return TypeAdapter(dict[str, Annotated[float, Field(ge=0, le=1e40)]])


class Ceilings:
    """Gives the results that state their work a `bound`.

    Pass each event to `note`, which does that at once where the cache has the roofs. Then call
    `complete` for the rest.
    """

    def __init__(self, options: Options) -> None:
        self._options = options
        self._file: Path | None = None
        self._rates: dict[str, float] = {}
        """By the roof's name. It is 0 for a roof that could not be measured."""
        self._is_recent = True
        self._shaders: dict[str, str] = {}

    def note(self, event: Event) -> None:
        if isinstance(event, Opened):
            self._load(event.platform)
        elif isinstance(event, Finished):
            self._shaders |= event.shaders
            if not self._lacking([event.result], self._shaders):
                event.result.bound = bound_of(event.result, self._shaders, self._rates)

    def lacks_any(self, run: Run) -> bool:
        """Whether `complete` will have to measure."""
        self._load(run.platform)
        return bool(self._lacking(run.results, run.shaders))

    def complete(self, run: Run, host: Host) -> None:
        """Measures the roofs that are lacking, and gives the run its ceilings and bounds."""
        self._load(run.platform)
        if lacking := self._lacking(run.results, run.shaders):
            try:
                for name, rate in self._measure(lacking, run, host).items():
                    self._rates[name] = max(rate, self._rates.get(name, 0))
                self._is_recent = True
                self._save()
            except UwgpuError as error:  # The run's own results are sound without them.
                warnings.warn(f"the device's ceilings were not measured: {error}", stacklevel=1)
        for result in run.results:
            result.bound = bound_of(result, run.shaders, self._rates)
        if any(result.bound for result in run.results):
            run.ceilings = {name: rate for name, rate in self._rates.items() if rate}

    def _lacking(self, results: Sequence[Result], shaders: Mapping[str, str]) -> set[str]:
        """The roofs that are unknown, or may have been measured while the device was busy."""
        needed = {roof.name for result in results for roof in roofs_over(result, shaders)}
        lacking = needed - self._rates.keys()
        if not self._is_recent:
            bounds = filter(None, (bound_of(result, shaders, self._rates) for result in results))
            lacking.update(bound.roof for bound in bounds if bound.share >= SURELY_ABOVE)
        return lacking

    def _measure(self, names: set[str], run: Run, host: Host) -> dict[str, float]:
        """The best verified rate for each roof. It is never a quick one, nor a cache's."""
        roofs = [roof for roof in registry.declared(Roof) if roof.name in names]
        points = selection.select([name for roof in roofs for name in roof.benchmarks])
        device = self._options.model_dump(include={"adapter", "memory"})
        # The run may have measured some of these points already, as the default suite has.
        results = [
            result
            for result in (run.results if self._options == Options(**device) else ())
            if result.cache is None
            and any(
                (p.benchmark.name, p.params) == (result.benchmark, result.params) for p in points
            )
        ]
        have = {result.benchmark for result in results}
        if points := [point for point in points if point.benchmark.name not in have]:
            with closing(host.measure(points, Options(**device, cache="cold"))) as events:
                results += [event.result for event in events if isinstance(event, Finished)]
        rates = {result.benchmark: result.value or 0 for result in results if result.status == "ok"}
        return {roof.name: max(rates.get(name, 0) for name in roof.benchmarks) for roof in roofs}

    def _load(self, platform: Platform) -> None:
        if self._file:
            return
        # `--limits` changes the limits and the features, and not the device.
        identity = platform.model_dump_json(exclude={"limits", "features", "runtime"})
        digest = hashlib.sha256(f"{identity} {self._options.memory}".encode()).hexdigest()
        self._file = cache_folder() / "ceilings" / f"{digest[:16]}.json"
        with suppress(OSError, ValueError):  # Missing or damaged, it is measured again.
            age = time.time() - self._file.stat().st_mtime
            self._is_recent = age < _TRUSTED_SECONDS
            if age < _KEPT_SECONDS:
                self._rates = _rates_file().validate_json(self._file.read_bytes())

    def _save(self) -> None:
        assert self._file
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._file, _rates_file().dump_json(self._rates))
