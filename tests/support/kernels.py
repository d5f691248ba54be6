"""Runs small workloads on a real device, many for each start of a host."""

import uwgpu

from . import machine

HOSTS = ("wgpu", "dawn")
_BRIEFLY = {"quick": True, "samples": 1, "sample_ms": 0.01, "idle_ms": 0, "timer": "cpu"}
"""These tests are about what a shader computes, not about its time."""


def measure(workloads, host="wgpu", adapter=None, **options):
    """The result of each workload in a dict, under the same key. A value may be a function."""
    benchmarks = [
        uwgpu.Benchmark(
            lambda _, workload=workload: workload() if callable(workload) else workload,
            f"w{number}",
            "OP/s",
            {},
        )
        for number, workload in enumerate(workloads.values())
    ]
    if host == "wgpu":
        options["adapter"] = adapter or machine.any_adapter()
    elif host == "dawn":
        options["dawn"] = True
    else:
        options["browser"] = host
    results = uwgpu.run(*benchmarks, **_BRIEFLY, **options).results
    by_name = {result.benchmark: result for result in results}
    return {key: by_name[f"w{number}"] for number, key in enumerate(workloads)}


def measure_one(workload, **options):
    return measure({"only": workload}, **options)["only"]


def failures(results):
    """The status and the message of each result that is not `ok`."""
    return {key: (r.status, r.message) for key, r in results.items() if r.status != "ok"}
