"""One point on its way to a result: loaded, warmed, sampled, checked."""

import hashlib
from collections.abc import AsyncIterator

from uwgpu_api_types import Reason, Result, Status, StopReason, Value
from uwgpu_api_types.base import MAX_MESSAGE
from uwgpu_api_types.result import MAX_SHADERS

from ..catalog.axes import AUTO
from ..catalog.selection import Point
from ..execution.linking import Program
from ..options import Options
from ..quantities import format_settings
from ..wgsl.emulation import emulation_notes
from .device import MeasuringDevice
from .sampler import Sampler


class Job:
    """What is known of a point so far. It outlives a lost device; its sampler does not."""

    def __init__(self, index: int, point: Point, options: Options) -> None:
        self.index, self.point, self._options = index, point, options
        self.values: dict[str, Value] | None = None
        """The parameters with every size chosen."""
        self.candidates: list[Program] = []
        """The one that is being measured, and then those that may take its place."""
        self.notes: list[str] = []
        self.result: Result | None = None
        self._sampler: Sampler | None = None
        self._emulated: frozenset[str] = frozenset()

    @property
    def program(self) -> Program | None:
        return self.candidates[0] if self.candidates else None

    @property
    def is_loaded(self) -> bool:
        return self._sampler is not None

    @property
    def sampler(self) -> Sampler:
        assert self._sampler
        return self._sampler

    @property
    def iteration_seconds(self) -> float:
        return self._sampler.batcher.iteration_seconds if self._sampler else 0

    @property
    def resolved(self) -> dict[str, Value]:
        """The size chosen for each `auto`, and the benchmark's own choices."""
        sizes = {
            name: value
            for name, value in (self.values or {}).items()
            if self.point.params[name] == AUTO and value != AUTO
        }
        return sizes | (self.program.resolved if self.program else {})

    @property
    def shaders(self) -> dict[str, str]:
        calls = self.program.calls.values() if self.program else ()
        texts = list(dict.fromkeys(call.kernel.wgsl for call in calls))[:MAX_SHADERS]
        return {hashlib.sha256(text.encode()).hexdigest()[:16]: text for text in texts}

    def warm_up(self, device: MeasuringDevice) -> AsyncIterator[None]:
        assert self.program
        self._emulated = device.capabilities.emulated
        self._sampler = Sampler(device, self.point, self.program)
        return self._sampler.warm_up()

    async def conclude(self, reason: StopReason) -> None:
        measured = await self.sampler.conclude()
        benchmark, series = self.point.benchmark, self.sampler.series
        program = self.sampler.loaded.program
        notes = [*self.notes, *self.sampler.notes]
        if reason == "throttled":
            notes.append("the device stayed throttled, so this may understate it")
        elif len(series.throttled) > len(series.kept):
            notes.append(f"unstable: {len(series.throttled)} of {len(series.taken)} samples slow")
        if emulations := emulation_notes(self.shaders.values(), self._emulated):
            notes += emulations
            measured["observed"] |= {"emulated": True}  # Unlike the notes, this is shared.
        if not program.checks:
            notes.append("unverified: the benchmark has no check")
        self.result = Result(
            benchmark=benchmark.name,
            version=benchmark.version,
            params=dict(self.point.params),
            quick=self._options.quick,
            unchecked=self._options.unchecked,
            resolved=self.resolved,
            status="ok" if program.checks else "unverified",
            message="; ".join(notes)[:MAX_MESSAGE] or None,
            unit=benchmark.unit,
            amount=program.workload.amount,
            work=program.workload.work,
            stop_reason=reason,
            shaders=list(self.shaders),
            **measured,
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
        if status == "wrong" and self._sampler:
            self.result.checked = self._sampler.verifier.checked

    def pass_over_candidate(self, message: str) -> None:
        """Lets the next candidate take the place of one that has failed."""
        failed, *others = self.candidates
        name = format_settings(failed.resolved) or "a candidate"
        self.notes.append(f"passed over {name} ({message.splitlines()[0][:200]})")
        self.unload()
        self.candidates = others

    def unload(self) -> None:
        """Gives the device's memory back, and forgets the samples and the host arrays."""
        if self._sampler:
            self._sampler.free()
        self._sampler, self.candidates = None, []
