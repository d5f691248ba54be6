"""Runs a program's checks on what the device holds."""

from uwgpu_api_types import Value

from ..workload.checks import Expect
from ..workload.generated import Array
from .loaded import Loaded


class Verifier:
    """Keeps each reference for its seed, as the same one serves before and after sampling."""

    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self._references: dict[tuple[Expect, int], Array] = {}
        self.observed: dict[str, Value] = {}

    async def check(self) -> None:
        """Raises `Mismatch` unless the device holds the output of one iteration."""
        loaded = self._loaded
        program, initial = loaded.program, loaded.contents
        for check in program.checks:
            if isinstance(check, Expect):
                resource = program.resource(check.target)
                index = check.indices(resource.count)
                key = check, initial.seed
                if key not in self._references:
                    self._references[key] = check.reference(initial, index, resource.count)
                actual = await loaded.read(resource, index)
                check.judge(actual, self._references[key], index, resource)
            else:
                resources = [program.resource(target) for target in check.targets]
                arrays = [(await loaded.read(r)).reshape(r.shape) for r in resources]
                self.observed.update(check.judge(initial, arrays))

    async def check_after(self, repeats: int) -> None:
        """Checks after a batch. State that several iterations have changed needs a run of one."""
        if self._loaded.program.checks:
            if repeats > 1 and self._loaded.program.has("state"):
                await self._iterate()
            await self.check()

    async def check_last(self, repeats: int) -> None:
        """Checks the last sample's output, then looks for stale state under a new seed."""
        loaded = self._loaded
        if repeats == 1 or not loaded.program.has("state"):
            await self.check()
        if loaded.program.checks and loaded.program.has("state", "scratch"):
            await loaded.reseed(loaded.contents.seed + 1)
            await self._iterate()
            await self.check()

    async def _iterate(self) -> None:
        await self._loaded.prepare()
        await self._loaded.play(1)
