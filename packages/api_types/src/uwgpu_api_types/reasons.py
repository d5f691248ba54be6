"""Why a result has no rate. An upload carries one of these codes, and never a message."""

from typing import Literal

Reason = Literal[
    "feature",
    "limit",
    "memory",
    "watchdog",
    "constraint",
    "declined",
    "mismatch",
    "unwritten",
    "reads-output",
    "input-changed",
    "intermittent",
    "workload",
    "exception",
    "refused",
    "device-lost",
    "out-of-memory",
    "timer",
    "crash",
    "hang",
]

REASON_TEXTS: dict[Reason, str] = {
    "feature": "the device lacks a feature that it needs",
    "limit": "it is beyond a limit of the device",
    "memory": "it is beyond the memory budget",
    "watchdog": "one submit would take too long",
    "constraint": "the benchmark's constraint excludes this point",
    "declined": "the benchmark does not run this point on this device",
    "mismatch": "the output differs from the reference",
    "unwritten": "part of the output was never written",
    "reads-output": "the kernel reads its output before writing it",
    "input-changed": "the kernel changed its input",
    "intermittent": "the output is wrong in some iterations only",
    "workload": "the workload contradicts itself or its shader",
    "exception": "the benchmark's Python raised an exception",
    "refused": "the device refused a shader or a command",
    "device-lost": "the device was lost",
    "out-of-memory": "an allocation failed",
    "timer": "the GPU's timestamps contradict the wall clock",
    "crash": "the process that measured it died",
    "hang": "the process that measured it stopped answering",
}
"""What to show for a result that has a reason and no message."""
