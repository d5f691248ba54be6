"""One point on its way to a result: loaded, warmed, sampled, checked."""

import hashlib
from dataclasses import dataclass

from uwgpu_api_types import Reason, Result, Status, StopReason, Value, derive_value
from uwgpu_api_types.base import MAX_MESSAGE
from uwgpu_api_types.result import MAX_SHADERS

from ..catalog.axes import AUTO
from ..catalog.selection import Point
from ..execution.linking import Program
from ..execution.loaded import Loaded
from ..execution.verification import Verifier
from ..options import Options
from .batching import Batcher
from .bench import Bench
from .events import Sampled
from .stopping import Series


@dataclass
class _Running:
    loaded: Loaded
    batcher: Batcher
    verifier: Verifier
    series: Series


class Job:
    def __init__(self, index: int, point: Point, options: Options) -> None:
        self.index, self.point, self._options = index, point, options
        self.values: dict[str, Value] | None = None
        """The parameters with every size chosen."""
        self.program: Program | None = None
        self.notes: list[str] = []
        self.result: Result | None = None
        self._running: _Running | None = None

    @property
    def running(self) -> _Running:
        assert self._running
        return self._running

    @property
    def iteration_seconds(self) -> float:
        return self._running.batcher.iteration_seconds if self._running else 0

    @property
    def resolved(self) -> dict[str, Value]:
        params, values = self.point.params, self.values or {}
        sizes = {name: value for name, value in values.items() if params[name] == AUTO != value}
        return sizes | (self.program.resolved if self.program else {})

    @property
    def shaders(self) -> dict[str, str]:
        calls = self.program.calls.values() if self.program else ()
        texts = list(dict.fromkeys(call.kernel.wgsl for call in calls))[:MAX_SHADERS]
        return {hashlib.sha256(text.encode()).hexdigest()[:16]: text for text in texts}

    async def warm_up(self, bench: Bench) -> None:
        assert self.program
        loaded = Loaded(bench.gpu, self.program, self._options.seed)
        running = _Running(loaded, bench.batcher(loaded), Verifier(loaded), self._new_series())
        self._running = running
        await loaded.load()
        await running.batcher.warm_up()
        await running.verifier.check_after(running.batcher.repeats)

    def _new_series(self) -> Series:
        return Series(self._options, self._options.samples or self.point.samples)

    async def sample(self, bench: Bench) -> None:
        running, idle_ms = self.running, self._options.idle_ms
        timestamps = running.batcher.timestamps
        samples = await running.batcher.sample(running.series.room)
        if timestamps != running.batcher.timestamps:
            running.series = self._new_series()  # One result never mixes two timers.
        for seconds, host_seconds in samples:
            running.series.add(seconds, host_seconds)
        if idle_ms is None and bench.device.adapter_type in ("discrete", "software"):
            idle_ms = 2
        took = running.batcher.repeats * sum(seconds for seconds, _ in samples)
        await bench.clock.sleep(took if idle_ms is None else idle_ms / 1000)

    def progress(self) -> Sampled:
        program, taken = self.running.loaded.program, self.running.series.taken
        return Sampled(
            index=self.index,
            value=derive_value(self.point.benchmark.unit, program.workload.amount, min(taken)),
            samples=len(taken),
            verified=bool(program.checks),
        )

    async def conclude(self, bench: Bench, reason: StopReason) -> None:
        running, benchmark = self.running, self.point.benchmark
        batcher, series, program = running.batcher, running.series, running.loaded.program
        await running.verifier.check_last(batcher.repeats)
        with_passes = self._options.passes and batcher.timestamps
        notes = [*self.notes, *batcher.notes]
        if reason == "throttled":
            notes.append("the device stayed throttled, so this may understate it")
        elif len(series.throttled) > len(series.kept):
            notes.append(f"unstable: {len(series.throttled)} of {len(series.taken)} samples slow")
        if not program.checks:
            notes.append("unverified: the benchmark has no check")
        self.result = Result(
            benchmark=benchmark.name,
            version=benchmark.version,
            params=dict(self.point.params),
            quick=self._options.quick,
            unchecked=self._options.unchecked,
            resolved=self.resolved,
            observed=running.verifier.observed,
            status="ok" if program.checks else "unverified",
            message="; ".join(notes)[:MAX_MESSAGE] or None,
            unit=benchmark.unit,
            amount=program.workload.amount,
            work=program.workload.work,
            samples=series.kept,
            throttled_samples=series.throttled,
            cpu_samples=series.host,
            timer="gpu" if batcher.timestamps else "cpu",
            stop_reason=reason,
            passes=await bench.timer.time_passes(running.loaded) if with_passes else [],
            shaders=list(self.shaders),
        )

    def fail(self, status: Status, reason: Reason, message: str) -> None:
        options = self._options
        message = "; ".join([message, *self.notes])
        self.result = self.point.without_rate(
            status, reason, message, options.quick, options.unchecked
        )
        self.result.shaders = list(self.shaders)
        if status != "error":
            self.result.resolved = self.resolved

    def unload(self) -> None:
        """Gives the device's memory back, and forgets the samples and the host arrays."""
        if self._running:
            self._running.loaded.free()
        self._running = self.program = None
