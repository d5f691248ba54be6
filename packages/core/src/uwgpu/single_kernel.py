"""`uwgpu.time_kernel`: times and checks one dispatch, with no benchmark to write."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from uwgpu_api_types import Result, Unit

from .catalog.definition import Benchmark
from .errors import Mismatch, Skip, UsageError, UwgpuError
from .execution.binding import by_address
from .running import run
from .wgsl.arrays import scalar_count
from .wgsl.module import Constants, Variable, parse
from .wgsl.types import Layout, TextureType
from .workload.checks import Check, Expect
from .workload.formats import FORMATS
from .workload.generated import Array
from .workload.resources import Output
from .workload.steps import BindingKey, Bindings, Dispatch
from .workload.textures import Texture
from .workload.workload import Workload

Expected: TypeAlias = ArrayLike | Callable[[Any], Any]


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
    constants: Constants | None = None,
    **options: Any,
) -> Result:
    """Times one dispatch, and checks it. The caller's arrays are never changed.

    `expected` is the array that the shader's one writable buffer or texture must hold afterwards,
    or a function that judges it; for several, a mapping with the keys of `bindings`. A binding
    that has only an expected array is made as an output of that shape.
    Raises `Mismatch` for a wrong output, `Skip` beyond a limit, and `UwgpuError` for the rest.
    """
    unbound = Dispatch(wgsl, {}, grid, entry=entry, constants=constants or {})
    module = parse(unbound.wgsl)
    variables = module.entry_point(entry, unbound.constants).variables
    writable: dict[object, Variable] = {v.address: v for v in variables if v.writable}
    bound = by_address(bindings, module)
    if expected is not None and not isinstance(expected, Mapping):
        names = [variable.name for variable in writable.values()]
        if len(names) != 1:
            raise UsageError(f"give `expected` as a dict, with keys among {names}")
        expected = dict.fromkeys(names, expected)
    checks: list[Expect | Check] = []
    for key, wanted in by_address(expected or {}, module).items():
        if callable(wanted):
            if key not in bound:
                raise UsageError(f"a function judges {key!r}, so the bindings must give its buffer")
            checks.append(Check(lambda _, actual, judge=wanted: judge(actual), bound[key]))
            continue
        if key not in bound:
            if key not in writable:
                raise UsageError(f"`expected` has {key!r}, which the shader does not write")
            bound[key] = _output_for(writable[key], np.asarray(wanted))
        checks.append(Expect(bound[key], wanted, rtol=rtol, atol=atol))
    dispatch = dataclasses.replace(unbound, bindings=bound)
    kernel = Benchmark(lambda _: Workload(dispatch, amount, checks), "kernel", unit, {})
    result = run(kernel, **options).results[0]
    if result.value is None:
        raise {"wrong": Mismatch, "skipped": Skip}.get(result.status, UwgpuError)(result.message)
    return result


def _output_for(variable: Variable, expected: Array) -> Output | Texture:
    """A buffer or a texture of the expected array's shape, and of the type that is written."""
    type = variable.type
    if isinstance(type, TextureType):
        return _texture_for(variable.name, type, expected.shape)
    assert isinstance(type, Layout)
    if not expected.ndim and type.runtime_sized:
        raise UsageError(f"one value does not tell how long {variable.name} is: bind it")
    if expected.dtype.names:
        return Output(expected.dtype, expected.shape or 1)
    if not expected.ndim:
        return Output(type.dtype or expected.dtype, scalar_count(type) if type.dtype else 1)
    return Output(type.dtype or expected.dtype, expected.shape)


def _texture_for(name: str, type: TextureType, shape: tuple[int, ...]) -> Texture:
    sides = {"1d": 1, "2d": 2}.get(type.dimension, 3)
    if type.format not in FORMATS or len(shape) not in (sides, sides + 1):
        raise UsageError(f"the shape {shape} does not tell the size of {name}: bind a Texture")
    width, height, slices, *_ = (*reversed(shape[:sides]), 1, 1)
    if type.dimension == "3d":
        return Texture(type.format, width, height, depth=slices)
    return Texture(type.format, width, height, layers=slices)
