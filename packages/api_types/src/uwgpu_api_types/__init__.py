"""What µwgpu writes to a file or sends over the wire."""

from .base import Model, Unit, Value, lower_is_better
from .files import RunFileError, first_problem, parse_run
from .platforms import AdapterType, Platform
from .plots import Plot
from .reasons import REASON_TEXTS, Reason
from .result import MAX_SAMPLES, Checked, PassTime, Result, Status, StopReason, Work, derive_value
from .run import MAX_RESULTS, SCHEMA_VERSION, BenchmarkInfo, Run
from .statistics import Stats

__all__ = [
    "MAX_RESULTS",
    "MAX_SAMPLES",
    "REASON_TEXTS",
    "SCHEMA_VERSION",
    "AdapterType",
    "BenchmarkInfo",
    "Checked",
    "Model",
    "PassTime",
    "Platform",
    "Plot",
    "Reason",
    "Result",
    "Run",
    "RunFileError",
    "Stats",
    "Status",
    "StopReason",
    "Unit",
    "Value",
    "Work",
    "derive_value",
    "first_problem",
    "lower_is_better",
    "parse_run",
]
