"""Decides whether a program's output is right, after every run of it that is timed.

Digests from the GPU show whether the output is, bit for bit, one that has passed. Only an output
that is not is compared with the reference, so that looking at every sample costs little.
"""

from collections.abc import AsyncIterator

import numpy as np

from uwgpu_api_types import Checked, Value

from ..errors import Mismatch, WorkloadError
from ..workload.checks import Check, Expect, Target
from ..workload.generated import Array
from ..workload.resources import Part, Resource
from . import inspection
from .comparison import Comparison
from .diagnosis import diagnose, did_nothing
from .filling import POISONS
from .loaded import LoadedProgram

_MOST_REPLAYS = 32
"""Fresh iterations in which a fault is looked for, when two batches on State end differently."""
_DIAGNOSIS_ROUNDS = 3
"""A fault that comes and goes seldom follows the poison this many times."""


class Verifier:
    """Judges one program from its first iteration to its last. Whatever fails raises `Mismatch`.

    Call `start` once the program is loaded, `inspect` after each run, and `finish` at the end.
    """

    def __init__(self, loaded: LoadedProgram) -> None:
        self._loaded, self._program = loaded, loaded.program
        program = loaded.program
        self._targets = list(dict.fromkeys(program.resource(t) for t in _targets(loaded)))
        self._exposed_inputs = [
            r for r in program.usage if r.role == "input" and r in program.written
        ]
        self._states = [resource for resource in program.usage if resource.role == "state"]
        self._still_state: dict[Resource, Array] = {}
        """The digests of all State, for as long as no iteration has changed any. An input array
        that the shader declares `read_write` is such State."""
        self._comparisons: dict[Expect, Comparison] = {}
        self._input_digests: dict[Resource, Array] = {}
        self._passed: dict[Resource, Array] = {}
        """The digests of the last output that passed."""
        self._batches: dict[int, dict[Resource, Array]] = {}
        """For each number of repeats, the digests that a batch on State has left."""
        self._repeatable = True
        """Whether all outputs that passed were the same, bit for bit."""
        poisoned = program.has("output") or program.host_paced
        self._untried_poisons = set(POISONS) if poisoned else set()
        self._compared: dict[Part, int] = {}
        self._iterations = 0
        self.failures = 0
        """How many iterations failed in `count_failures`."""
        self.observed: dict[str, Value] = {}

    @property
    def checked(self) -> Checked | None:
        """How much has been compared so far. An Output with no check counts as not compared."""
        if not self._iterations:
            return None
        outputs = {resource for resource in self._program.usage if resource.role == "output"}
        return Checked(
            elements=self._elements_compared(),
            of=sum(resource.count for resource in outputs.union(self._targets)),
            iterations=self._iterations,
            failed=self.failures,
        )

    async def start(self) -> None:
        """Notes what the inputs hold, before anything can change them."""
        loaded = self._loaded
        produced = {r for r in self._program.written_by_steps if r.role != "input"}
        produced.update(loaded.transfers.downloaded)
        if self._targets and produced.isdisjoint(self._targets):
            names = ", ".join(map(self._name, self._targets))
            raise WorkloadError(f"the check proves nothing: no timed step writes {names}")
        self._input_digests = await inspection.digests(loaded, self._exposed_inputs)
        if self._targets and set(self._states).isdisjoint(self._targets):
            await loaded.fill(self._states)
            self._still_state = await inspection.digests(loaded, self._states)

    async def inspect(self, loaded: LoadedProgram, repeats: int) -> None:
        """Judges what `repeats` iterations from a clean start left in any copy of the program.

        After a single iteration the next poison takes its turn.
        """
        try:
            await self.judge(loaded, repeats)
        except Mismatch as mismatch:
            raise await self._explain(mismatch, loaded, repeats) from None
        if repeats == 1:
            self._untried_poisons.discard(loaded.poison)
            _next_poison(loaded)

    async def count_failures(self, iterations: int) -> AsyncIterator[None]:
        """Judges this many fresh iterations, and yields after each. Fails only after the last."""
        loaded = self._loaded
        first: tuple[Mismatch, int] | None = None
        for _ in range(iterations):
            try:
                await self._iterate(loaded)
                await self.judge(loaded, 1)
            except Mismatch as mismatch:
                first = first or (mismatch, loaded.poison)
                self.failures += 1
            _next_poison(loaded)
            yield
        if first:
            failure, loaded.poison = first
            cause = await self._explain(failure, loaded, 1)
            count = f"{self.failures} of {iterations} iterations failed"
            raise Mismatch(f"{count}: {cause}", cause.reason)

    async def compare_everything(self, seconds: float) -> AsyncIterator[None]:
        """Compares all of a fresh iteration, or what this time allows. Yields after each part."""
        await self._iterate(self._loaded)
        for comparison in self._comparisons.values():
            try:
                async for _ in comparison.judge_everything(
                    self._loaded, seconds / len(self._comparisons)
                ):
                    yield
            finally:
                self._count(comparison.target, comparison.compared)

    async def finish(self) -> None:
        """Tries the poisons that no sample had, and then looks for answers that were left over."""
        loaded = self._loaded
        if not self._program.checks:
            return
        for poison in sorted(self._untried_poisons):
            loaded.poison = poison
            await self._iterate(loaded)
            await self.inspect(loaded, 1)
        written_twice = self._program.written_ahead & self._program.written_by_steps
        if outputs := [r for r in self._targets if r.role == "output" and r in written_twice]:
            await loaded.prepare()
            await loaded.fill(outputs)
            await self._play_and_judge("when its Output does not hold what `before` wrote")
        if self._program.has("state", "scratch"):
            await loaded.reseed(loaded.contents.seed + 1)
            self._comparisons, self._passed = {}, {}
            await self.start()
            await loaded.prepare(keep_scratch=True)
            await self._play_and_judge("with new inputs, and Scratch as the last iteration left it")

    async def _play_and_judge(self, circumstance: str) -> None:
        await self._loaded.play(1)
        try:
            await self.judge(self._loaded, 1)
        except Mismatch as mismatch:
            raise Mismatch(f"{mismatch}, {circumstance}", mismatch.reason) from None

    async def _iterate(self, loaded: LoadedProgram) -> None:
        await loaded.prepare()
        await loaded.play(1)

    async def judge(self, loaded: LoadedProgram, repeats: int) -> None:
        """Judges as `inspect` does, but runs nothing to find the cause of a mismatch."""
        downloaded = [r for r in self._targets if r in loaded.transfers.downloaded]
        on_device = [r for r in self._targets if r not in downloaded]
        watched = [*self._exposed_inputs, *self._still_state, *on_device]
        digests = await inspection.digests(loaded, watched)
        for resource, original in self._input_digests.items():
            if not np.array_equal(digests[resource], original):
                raise Mismatch(
                    f"the Input {self._name(resource)} was changed, so no later iteration would do "
                    "the same work; make it State, which is restored before each sample",
                    "input-changed",
                )
        if not self._program.checks:
            return
        if not all(np.array_equal(digests[r], still) for r, still in self._still_state.items()):
            self._still_state = {}
        digests |= {r: await inspection.digest_of_download(loaded, r) for r in downloaded}
        if self._has_no_reference(repeats):
            await self._judge_batch_on_state(loaded, repeats, digests)
        else:
            await self._judge_output(loaded, digests)

    def _has_no_reference(self, repeats: int) -> bool:
        """Whether the last of these iterations began from other State than the checks assume."""
        return repeats > 1 and bool(self._states) and not self._still_state

    async def _judge_output(self, loaded: LoadedProgram, digests: dict[Resource, Array]) -> None:
        self._iterations += 1
        changed = {r: np.flatnonzero(digests[r] != known) for r, known in self._passed.items()}
        if self._passed and not any(tiles.size for tiles in changed.values()):
            return
        for check in self._program.checks:
            if isinstance(check, Expect):
                await self._compare(check, loaded, changed)
            else:
                await self._call(check, loaded)
        if self._passed:
            self._repeatable = False
        self._passed = {resource: digests[resource] for resource in self._targets}

    async def _compare(
        self, check: Expect, loaded: LoadedProgram, changed: dict[Resource, Array]
    ) -> None:
        target = self._program.part(check.target)
        resource = target.resource
        if check not in self._comparisons:
            self._comparisons[check] = Comparison(check, target, loaded.contents)
        comparison, tiles = self._comparisons[check], changed.get(resource, np.zeros(0, np.int64))
        try:
            await comparison.judge(loaded, tiles)
        finally:
            self._count(target, comparison.compared)
        if tiles.size and comparison.is_exact:
            # These tiles are right now, so they were not when the sample passed without them.
            raise self._varies(resource, int(tiles[0]))

    async def _call(self, check: Check, loaded: LoadedProgram) -> None:
        parts = [self._program.part(target) for target in check.targets]
        arrays = [(await loaded.read(p.resource, p.places)).reshape(p.shape) for p in parts]
        if loaded.transfers.downloaded:  # The function may change its arrays, which others read.
            arrays = [array.copy() for array in arrays]
        for part in parts:
            self._count(part, len(part.places))
        self.observed.update(check.judge(loaded.contents, arrays))

    async def _judge_batch_on_state(
        self, loaded: LoadedProgram, repeats: int, digests: dict[Resource, Array]
    ) -> None:
        """State has no reference after several iterations, but equal batches should agree."""
        now = {r: digests[r] for r in self._targets if r.role in ("state", "output")}
        earlier = self._batches.setdefault(repeats, now)
        differing = [r for r in now if not np.array_equal(now[r], earlier[r])]
        if not differing:
            return
        exact = {c.resource for c in self._comparisons.values() if c.is_exact}
        if exact.issuperset([*self._states, *differing]):
            resource = differing[0]
            raise self._varies(resource, int(np.argmax(now[resource] != earlier[resource])))
        # Floats that are added in another order differ rightly. Single iterations tell which it is.
        for _ in range(min(2 * repeats, _MOST_REPLAYS)):
            if self._repeatable:
                await self._iterate(loaded)
                await self.judge(loaded, 1)

    def _varies(self, resource: Resource, tile: int) -> Mismatch:
        places = inspection.elements_of_tile(resource, tile)
        return Mismatch(
            f"the same work on the same inputs left different values in {self._name(resource)}, "
            f"between the indices {places[0]} and {places[-1]}",
            "intermittent",
        )

    async def _explain(self, mismatch: Mismatch, loaded: LoadedProgram, repeats: int) -> Mismatch:
        """The mismatch with its likely cause, which fresh iterations under each poison show."""
        if mismatch.reason in ("input-changed", "intermittent"):
            return mismatch
        if self._has_no_reference(repeats):
            return Mismatch(f"{mismatch}; other iterations passed", "intermittent")
        poison, iterations = loaded.poison, self._iterations
        outcomes: dict[int, set[bool]] = {each: set() for each in POISONS}
        try:
            for _ in range(_DIAGNOSIS_ROUNDS):
                for each in POISONS:
                    loaded.poison = each
                    outcomes[each].add(await self._passes(loaded))
                if not self._passed:
                    # Nothing has ever passed, so the kernel is simply wrong, or it never ran.
                    if await self._changes_nothing(loaded):
                        return did_nothing(mismatch, loaded.gpu.backend.platform)
                    return mismatch
        finally:
            loaded.poison, self._iterations = poison, iterations
        return diagnose(mismatch, outcomes, poison, repeats)

    async def _changes_nothing(self, loaded: LoadedProgram) -> bool:
        written = [
            resource for resource in self._program.usage if resource in self._program.written
        ]
        await loaded.prepare()
        before = await inspection.digests(loaded, written)
        await loaded.play(1)
        after = await inspection.digests(loaded, written)
        return all(np.array_equal(before[resource], after[resource]) for resource in written)

    async def _passes(self, loaded: LoadedProgram) -> bool:
        await self._iterate(loaded)
        try:
            await self.judge(loaded, 1)
        except Mismatch:
            return False
        return True

    def _count(self, part: Part, compared: int) -> None:
        self._compared[part] = max(self._compared.get(part, 0), compared)

    def _elements_compared(self) -> int:
        """Parts of one resource add up, except where one overlaps another."""
        total = 0
        ends: dict[Resource, int] = {}
        for part in sorted(self._compared, key=lambda part: (part.places.start, -part.places.stop)):
            if part.places.start >= ends.get(part.resource, 0):
                total += self._compared[part]
                ends[part.resource] = part.places.stop
        return total

    def _name(self, resource: Resource) -> str:
        return self._program.names.get(resource, "buffer of a copy or a transfer")


def _targets(loaded: LoadedProgram) -> list[Target]:
    targets: list[Target] = []
    for check in loaded.program.checks:
        targets += [check.target] if isinstance(check, Expect) else check.targets
    return targets


def _next_poison(loaded: LoadedProgram) -> None:
    loaded.poison = POISONS[(POISONS.index(loaded.poison) + 1) % len(POISONS)]
