"""An open device together with its timer and the run's options."""

import functools
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import TypeAlias

from uwgpu_api_types import Platform, Value

from ..backends import metal
from ..backends.protocol import Backend, MayHaveMatrixUnits, ParallelCompiler
from ..capabilities import Capabilities
from ..catalog.definition import Benchmark
from ..catalog.selection import Point
from ..errors import Skip
from ..execution.admission import admit, admit_sizes
from ..execution.gpu import Gpu
from ..execution.linking import Program
from ..execution.loaded import LoadedProgram
from ..options import Options
from ..wgsl.emulation import emulated_on
from .clock import Clock
from .pacemaker import Pacemaker
from .references import SharedReferences
from .timer import Timer

_Items: TypeAlias = tuple[tuple[str, Value], ...]


def _default_watchdog(platform: Platform) -> float:
    """Windows resets a GPU after 2 s. Software adapters have only a browser's patience."""
    if platform.adapter_type == "software":
        return 4
    return metal.LONGEST_SUBMIT if metal.is_metal(platform) else 1


class MeasuringDevice:
    """A device for measuring on: it builds programs that fit, and has a timer and a pacemaker."""

    def __init__(self, backend: Backend, options: Options, clock: Clock, budget: int) -> None:
        self.platform = platform = backend.platform
        self.options, self.clock = options, clock
        # A software adapter's buffers share the process with its driver and with the checks.
        # One result may take the whole budget, but waves and spare allocations only half.
        self.gpu = Gpu(backend, budget // 2 if platform.adapter_type == "software" else budget)
        self.timer = Timer(self.gpu, clock)
        self.capabilities = Capabilities(
            frozenset(platform.features),
            platform.limits,
            platform.adapter_type,
            budget,
            options.quick,
            backend.matrix_units if isinstance(backend, MayHaveMatrixUnits) else None,
            emulated_on(platform),
            platform.compiler,
        )
        # Phones and laptops' own GPUs are left to stay cool, and software has no such clock.
        paced = (
            platform.adapter_type in ("discrete", "unknown") and platform.device_class != "phone"
        )
        self.pacemaker = Pacemaker(self.gpu, self.timer, clock) if paced else None
        self.watchdog = options.watchdog or _default_watchdog(platform)
        # Calibration asks for each size several times. Workloads may hold large host arrays.
        self._built = functools.lru_cache(maxsize=4)(self._build)
        self._built_ahead: dict[tuple[Benchmark, _Items], list[Program]] = {}
        self.references = SharedReferences()

    async def start(self) -> None:
        await self.timer.measure_floor()
        if self.pacemaker:
            await self.pacemaker.start()

    def programs(self, benchmark: Benchmark, values: Mapping[str, Value]) -> list[Program]:
        """The candidates that the device can take. Raises `Skip` if there is none."""
        items = tuple(values.items())
        return self._built_ahead.get((benchmark, items)) or self._built(benchmark, items)

    @property
    def compiles_ahead(self) -> bool:
        """A software adapter has no cores to spare for it."""
        parallel = isinstance(self.gpu.backend, ParallelCompiler) and not self.capabilities.software
        return parallel and self.options.compile_ahead > 1

    async def compile_ahead(self, points: Iterable[Point]) -> None:
        """Compiles what these points start and may end with. A fault waits for its point's turn."""
        programs: list[Program] = []
        self.forget_built_ahead()
        for point in points:
            benchmark = point.benchmark
            with suppress(Exception, SystemExit):
                candidates = self.programs(benchmark, benchmark.smallest(point.params))
                programs.append(candidates[0])
                if point.contest:
                    self._built_ahead[benchmark, tuple(point.params.items())] = candidates
                if not (self.options.quick or programs[-1].needs_host_memory):
                    programs += self.programs(benchmark, benchmark.largest(point.params))
        await self.gpu.compile_ahead(call.kernel for p in programs for call in p.calls.values())

    def forget_built_ahead(self) -> None:
        self._built_ahead = {}

    def _build(self, benchmark: Benchmark, items: _Items) -> list[Program]:
        admitted, refusals = [], []
        for workload in benchmark.build(self.capabilities, dict(items)):
            try:
                admit_sizes(workload, self.capabilities)
                program = Program(workload)
                admit(program, self.capabilities)
                admitted.append(program)
            except Skip as refusal:
                refusals.append(refusal)
        if not admitted:
            raise refusals[0]
        # Last, so that a benchmark that knows a better reason can give it.
        if not benchmark.allows(dict(items)):
            raise Skip("the benchmark's constraint excludes this point", "constraint")
        return admitted

    @asynccontextmanager
    async def loaded(self, program: Program) -> AsyncIterator[LoadedProgram]:
        loaded = LoadedProgram(self.gpu, program, self.options.seed)
        try:
            await loaded.load()
            yield loaded
        finally:
            loaded.free()
