"""µwgpu: verified GPU compute microbenchmarks on WebGPU."""

from uwgpu_api_types import Platform, Plot, Result, Run

from .axes import Auto, Axis, Choice, Count, Real, Size, Workgroup
from .blocking import run, time_kernel
from .capabilities import PACKED_DOT_PRODUCT, Capabilities
from .checks import Check, Expect, Initial, spread
from .definition import Benchmark, benchmark
from .errors import Mismatch, NoAdapter, Skip, UsageError, UwgpuError
from .generated import Array, Constant, Generated, Random, scramble
from .measurement.options import Options
from .measurement.session import measure
from .quantities import GiB, KiB, MiB, ceil_div, format_value, powers_of_two, round_up
from .registry import benchmarks
from .resources import Input, Output, Sampler, Scratch, State, Texture
from .results import Results
from .selection import select
from .wgsl.template import SCRAMBLE, Shaders, render
from .workload import (
    Clear,
    Compile,
    Copy,
    Dispatch,
    Download,
    Step,
    Submit,
    Upload,
    Wait,
    Workload,
    fold,
)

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
    "Generated",
    "GiB",
    "Initial",
    "Input",
    "KiB",
    "MiB",
    "Mismatch",
    "NoAdapter",
    "Options",
    "Output",
    "Platform",
    "Plot",
    "Random",
    "Real",
    "Result",
    "Results",
    "Run",
    "Sampler",
    "Scratch",
    "Shaders",
    "Size",
    "Skip",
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
    "fold",
    "format_value",
    "measure",
    "powers_of_two",
    "render",
    "round_up",
    "run",
    "scramble",
    "select",
    "spread",
    "time_kernel",
]
