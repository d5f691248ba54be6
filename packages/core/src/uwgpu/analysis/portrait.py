"""The portrait: a few lines on a device's architecture, from the probes that are declared."""

from uwgpu_api_types import Run

from ..catalog import registry
from ..catalog.probes import Finding, Probe


def portrait(run: Run) -> list[Finding]:
    """What the run's probes show, and "not visible" where they do not. Empty without probes."""
    measured = {result.benchmark for result in run.results}
    findings: list[Finding] = []
    for probe in registry.declared(Probe):
        if measured.intersection(probe.benchmarks):
            findings += probe.findings(run)
    return findings
