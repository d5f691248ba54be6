"""What µwgpu writes to a file or sends over the wire."""

from .base import Model, Unit, Value, lower_is_better
from .context import Context
from .files import RunFileError, first_problem, parse_run
from .platforms import AdapterType, Platform
from .plots import Plot
from .reasons import REASON_TEXTS, Reason
from .result import (
    MAX_SAMPLES,
    Bound,
    Checked,
    PassTime,
    Result,
    Status,
    StopReason,
    Work,
    derive_value,
)
from .run import MAX_RESULTS, SCHEMA_VERSION, BenchmarkInfo, Run
from .statistics import Stats
from .tuning import MAX_TRIALS, Finalist, Trial, Tuning

__all__ = [
    "MAX_RESULTS",
    "MAX_SAMPLES",
    "MAX_TRIALS",
    "REASON_TEXTS",
    "SCHEMA_VERSION",
    "AdapterType",
    "BenchmarkInfo",
    "Bound",
    "Checked",
    "Context",
    "Finalist",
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
    "Trial",
    "Tuning",
    "Unit",
    "Value",
    "Work",
    "derive_value",
    "first_problem",
    "lower_is_better",
    "parse_run",
]
