"""The benchmark of one kernel: its first call, between the snapshots before and after it."""

from collections.abc import Sequence

from ..wgsl.module import Variable
from ..wgsl.types import Layout
from . import messages, reflection, tolerances
from .dispatches import ReflectedKernel, as_numbers, ranged
from .recording import Context
from .replay import Code, Replay, call
from .textures import ReplayedTexture


def replay_kernel(
    replay: Replay, kernel: ReflectedKernel, context: Context, sample: messages.Sample
) -> None:
    """Fills in `replay`. Raises `NotReplayable`."""
    dispatch = sample.dispatch
    bound: dict[str, object] = {}
    read: list[tuple[Variable, messages.Binding, bytes]] = []
    textures: dict[int, ReplayedTexture] = {}
    textures_after: dict[ReplayedTexture, list[int]] = {}
    for variable, place in kernel.resources(dispatch):
        binding, before, after = dispatch.bindings[place], sample.before[place], sample.after[place]
        assert binding.resource
        if binding.view:
            new = ReplayedTexture(replay, context, binding.resource, before)
            texture = textures.setdefault(binding.resource.id, new)
            bound[variable.name] = texture.bind(variable.name, binding.view, variable.writable)
            if variable.writable:
                textures_after[texture] = after
            continue
        data = context.snapshot(before[0])
        if variable.writable:
            result = context.snapshot(after[0])
            bound[variable.name] = _written_buffer(replay, kernel.code, variable, data, result)
        elif (numbers := as_numbers(variable, data)) is not None:
            bound[variable.name] = numbers
        else:
            bound[variable.name] = None  # This keeps its place in the order of the shader.
            read.append((variable, binding, data))
    bound |= _inputs(replay, read)
    for texture, after in textures_after.items():
        texture.expect(after, tolerances.FOR_A_KERNEL)

    keywords: dict[str, object] = {}
    if sample.grid:
        grid = memoryview(context.snapshot(sample.grid[0])).cast("I").tolist()
        keywords["indirect"] = call("np.array", grid, "uint32")
    replay.axes = reflection.override_values(kernel.code, kernel.constants)
    if replay.axes:
        fixed = {name: v for name, v in kernel.constants.items() if name not in replay.axes}
        keywords["constants"] = Code(f"constants | {fixed!r}" if fixed else "constants")
    replay.steps = [kernel.step(replay, dispatch, bound, **keywords)]


def _written_buffer(
    replay: Replay, code: str, variable: Variable, before: bytes, after: bytes
) -> Code:
    """An Output has the stricter check, but needs proof that all of it is written and none read."""
    assert isinstance(variable.type, Layout)
    dtype = reflection.element_type(variable.type, len(after), code)
    is_output = (
        not dtype.names
        and tolerances.changes_everything(before, after, dtype)
        and reflection.is_only_assigned(code, variable.name)
    )
    if is_output:
        expression = call("data.output", dtype, len(after) // dtype.itemsize)
        before = bytes(len(after))  # What it held does not matter to the tolerance either.
    else:
        held_as = reflection.WORD if dtype.names else dtype
        expression = call("data.state", replay.keep(before), held_as)
    buffer = replay.declare(variable.name, expression, len(after))
    replay.can_fail |= is_output or tolerances.changes(before, after, dtype)
    rtol = tolerances.choose_rtol(before, after, dtype, tolerances.FOR_A_KERNEL)
    replay.expect(buffer, after, dtype, rtol=rtol)
    return buffer


def _inputs(
    replay: Replay, read: Sequence[tuple[Variable, messages.Binding, bytes]]
) -> dict[str, Code]:
    """Ranges that overlap in one of the page's buffers do so here too, as a cache would notice."""
    spans: list[tuple[messages.Binding, bytearray, list[tuple[str, int, int]]]] = []
    for variable, binding, data in sorted(read, key=lambda each: each[1].offset):
        for first, span, users in spans:  # noqa: B007 (the loop finds the span to go on with)
            if first.resource == binding.resource and binding.offset < first.offset + len(span):
                break
        else:
            first, span, users = binding, bytearray(), []
            spans.append((first, span, users))
        start = binding.offset - first.offset
        span[start : start + len(data)] = data
        users.append((variable.name, start, len(data)))
    bound: dict[str, Code] = {}
    for _, span, users in spans:
        expression = call("data.input", replay.keep(bytes(span)))
        buffer = replay.declare(users[0][0], expression, len(span))
        bound |= {name: ranged(buffer, start, size, len(span)) for name, start, size in users}
    return bound
