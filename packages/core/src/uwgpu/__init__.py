"""µwgpu: verified GPU compute microbenchmarks on WebGPU."""

import importlib
from typing import TYPE_CHECKING

from uwgpu_api_types import Platform, Plot, Result, Run

from .capabilities import PACKED_DOT_PRODUCT, Capabilities
from .catalog.axes import Auto, Axis, Choice, Count, Real, Size, Workgroup
from .catalog.declarations import Group, HeadlineFigure, MemoryPeak, Roof, declare
from .catalog.definition import Benchmark, benchmark
from .catalog.probes import Finding, Probe, curve
from .catalog.registry import benchmarks
from .catalog.selection import select
from .errors import Mismatch, NoAdapter, Skip, UsageError, UwgpuError
from .options import Options
from .quantities import GiB, KiB, MiB, ceil_div, format_value, powers_of_two, round_up
from .wgsl.preprocessor import preprocess
from .wgsl.template import SCRAMBLE, Shaders, render
from .workload.checks import Check, Expect, Initial, spread
from .workload.generated import Array, Constant, Generated, Random, scramble
from .workload.resources import Input, Output, Scratch, State
from .workload.steps import (
    Clear,
    Compile,
    Copy,
    Dispatch,
    Download,
    Stage,
    Step,
    Submit,
    Upload,
    Wait,
    fold,
)
from .workload.textures import Sampler, Texture
from .workload.workload import Workload

if TYPE_CHECKING:
    from .measurement.session import measure
    from .results import Results
    from .running import run
    from .single_kernel import time_kernel
    from .tuning.function import tune
else:
    _ON_FIRST_USE = {
        "Results": ".results",
        "measure": ".measurement.session",
        "run": ".running",
        "time_kernel": ".single_kernel",
        "tune": ".tuning.function",
    }
    """The modules of these names are slow to import, and defining a benchmark needs none."""

    def __getattr__(name: str) -> object:
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_ON_FIRST_USE[name], __name__), name)

    def __dir__() -> list[str]:
        return [*globals(), *_ON_FIRST_USE]


__all__ = [
    "PACKED_DOT_PRODUCT",
    "SCRAMBLE",
    "Array",
    "Auto",
    "Axis",
    "Benchmark",
    "Capabilities",
    "Check",
    "Choice",
    "Clear",
    "Compile",
    "Constant",
    "Copy",
    "Count",
    "Dispatch",
    "Download",
    "Expect",
    "Finding",
    "Generated",
    "GiB",
    "Group",
    "HeadlineFigure",
    "Initial",
    "Input",
    "KiB",
    "MemoryPeak",
    "MiB",
    "Mismatch",
    "NoAdapter",
    "Options",
    "Output",
    "Platform",
    "Plot",
    "Probe",
    "Random",
    "Real",
    "Result",
    "Results",
    "Roof",
    "Run",
    "Sampler",
    "Scratch",
    "Shaders",
    "Size",
    "Skip",
    "Stage",
    "State",
    "Step",
    "Submit",
    "Texture",
    "Upload",
    "UsageError",
    "UwgpuError",
    "Wait",
    "Workgroup",
    "Workload",
    "benchmark",
    "benchmarks",
    "ceil_div",
    "curve",
    "declare",
    "fold",
    "format_value",
    "measure",
    "powers_of_two",
    "preprocess",
    "render",
    "round_up",
    "run",
    "scramble",
    "select",
    "spread",
    "time_kernel",
    "tune",
]
