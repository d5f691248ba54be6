"""What µwgpu writes to a file or sends over the wire."""

from .base import Model, Unit, Value
from .files import RunFileError, first_problem, parse_run
from .plots import Plot
from .run import (
    MAX_RESULTS,
    MAX_SAMPLES,
    SCHEMA_VERSION,
    AdapterType,
    BenchmarkInfo,
    PassTime,
    Platform,
    Result,
    Run,
    Status,
    StopReason,
    derive_value,
)
from .statistics import Stats

__all__ = [
    "MAX_RESULTS",
    "MAX_SAMPLES",
    "SCHEMA_VERSION",
    "AdapterType",
    "BenchmarkInfo",
    "Model",
    "PassTime",
    "Platform",
    "Plot",
    "Result",
    "Run",
    "RunFileError",
    "Stats",
    "Status",
    "StopReason",
    "Unit",
    "Value",
    "derive_value",
    "first_problem",
    "parse_run",
]
