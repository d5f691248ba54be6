"""Measurement as plain function calls, on the native backend and in the caller's process."""

from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from uwgpu_api_types import Result, Run, Unit

from .catalog import selection
from .catalog.definition import Benchmark
from .catalog.selection import Point, Target
from .errors import Mismatch, Skip, UsageError, UwgpuError
from .execution.linking import by_slot
from .measurement.clock import BlockingClock
from .measurement.events import Event
from .measurement.session import measure
from .options import Options
from .results import Collector, Results
from .wgsl.layout import layout_of
from .wgsl.reflection import Module, reflect
from .workload.checks import Check, Expect
from .workload.generated import Array
from .workload.resources import Output
from .workload.steps import BindingKey, Bindings, Dispatch
from .workload.workload import Workload

T = TypeVar("T")
Expected: TypeAlias = ArrayLike | Callable[[Any], Any]


def complete(awaitable: Awaitable[T]) -> T:
    """The result of something that never suspends. It needs no event loop, and minds none."""
    try:
        next(awaitable.__await__())
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("a blocking call tried to wait on an event loop")


def events(points: Sequence[Point], options: Options) -> Generator[Event, None, None]:
    """The events of `measure`, as a plain iterator."""
    from .backends.native.backend import open_native  # wgpu takes 0.3 s to import.

    stream = measure(points, open_native, options, BlockingClock())
    try:
        while event := complete(anext(stream, None)):
            yield event
    finally:
        complete(stream.aclose())


def run(
    *targets: Target,
    params: Mapping[str, object] | None = None,
    sweep: bool = False,
    pin: Run | str | Path | None = None,
    on_event: Callable[[Event], object] | None = None,
    **options: Any,
) -> Results:
    """Measures benchmarks, given as objects, names, groups, globs or files; or the default suite.

    `params` gives an axis one value or a list, and `sweep` gives the others their declared grid.
    `pin` repeats the points of a run, or of a run file. Other keywords are the fields of `Options`.
    """
    if isinstance(pin, str | Path):
        pin = Results.load(pin)
    if pin:
        if params or sweep:
            raise UsageError("a pinned run takes its parameters from the baseline")
        options = selection.pinned_options(pin) | options
    settings = Options.of(**options)
    if pin:
        points = selection.pin(pin, targets)
    else:
        points = selection.select(targets, params, sweep=sweep, quick=settings.quick)
    collector = Collector(points)
    try:
        for event in events(points, settings):
            collector.add(event)
            if on_event:
                on_event(event)
    except KeyboardInterrupt as interrupt:
        if collector.finished:
            vars(interrupt)["results"] = collector.run()
            interrupt.add_note("What had finished is in this exception's `results`.")
        raise
    return collector.run()


def time_kernel(
    wgsl: str,
    bindings: Bindings,
    grid: int | Sequence[int],
    *,
    expected: Expected | Mapping[BindingKey, Expected] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    amount: float = 1,
    unit: Unit = "s",
    entry: str | None = None,
    constants: Mapping[str, float] | None = None,
    **options: Any,
) -> Result:
    """Times one dispatch, and checks it. The caller's arrays are never changed.

    `expected` is the array that the shader's one writable buffer must hold afterwards, or a
    function that judges it; for several buffers, a mapping with the keys of `bindings`. A binding
    that has only an expected array is made as an output of that shape.
    Raises `Mismatch` for a wrong output, `Skip` beyond a limit, and `UwgpuError` for the rest.
    """
    module = reflect(wgsl)
    bound = by_slot(bindings, module)
    if expected is not None and not isinstance(expected, Mapping):
        used = module.used_by(entry or next(iter(module.entries), ""))
        written = [variable.name for variable in used if variable.writable]
        if len(written) != 1 and module.entries:
            raise UsageError(f"give `expected` as a dict, with keys among {written}")
        expected = dict.fromkeys(written, expected)
    checks: list[Expect | Check] = []
    for key, wanted in by_slot(expected or {}, module).items():
        if callable(wanted):
            if key not in bound:
                raise UsageError(f"a function judges {key!r}, so the bindings must give its buffer")
            checks.append(Check(lambda _, actual, judge=wanted: judge(actual), bound[key]))
            continue
        if key not in bound:
            bound[key] = _output_for(module, key, np.asarray(wanted), constants or {})
        checks.append(Expect(bound[key], wanted, rtol=rtol, atol=atol))
    dispatch = Dispatch(wgsl, bound, grid, entry=entry, constants=constants or {})
    kernel = Benchmark(lambda _: Workload(dispatch, amount, checks), "kernel", unit, {})
    result = run(kernel, **options).results[0]
    if result.value is None:
        raise {"wrong": Mismatch, "skipped": Skip}.get(result.status, UwgpuError)(result.message)
    return result


def _output_for(
    module: Module, slot: tuple[int, int], expected: Array, constants: Mapping[str, float]
) -> Output:
    """A buffer of the expected array's shape, and of the type that the shader writes."""
    for variable in module.variables.values():
        if variable.slot == slot:
            layout = layout_of(module, variable.type, constants)
            if not expected.ndim and layout.element and not layout.count:
                raise UsageError(f"one value does not tell how long {variable.name} is: bind it")
            return Output(layout.innermost or expected.dtype, expected.shape or 1)
    return Output(expected.dtype, expected.shape or 1)
