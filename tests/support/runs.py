"""Results and runs with scripted samples."""

import itertools

from uwgpu import Platform, Result, Results
from uwgpu_api_types import BenchmarkInfo


def result(seconds=1e-3, benchmark="kernel", params=None, **fields):
    """A result with these samples. One number stands for three that agree."""
    samples = [seconds] * 3 if isinstance(seconds, int | float) else list(seconds)
    usual = {"status": "ok", "unit": "B/s", "amount": 1e6, "timer": "gpu"}
    return Result(benchmark=benchmark, params=params or {}, samples=samples, **usual | fields)


def grid(benchmark="kernel", **axes):
    """A result at each point, the last of them the fastest."""
    points = [dict(zip(axes, v, strict=True)) for v in itertools.product(*axes.values())]
    return [
        result(1e-3 / rank, benchmark, params, cpu_samples=[1e-3 / rank + 1e-5])
        for rank, params in enumerate(points, 1)
    ]


def run(*results, plots=(), device="Test GPU", **platform):
    """A run. The plots are declared by the first result's benchmark."""
    infos = {r.benchmark: BenchmarkInfo(group="custom", byte_axes=["size"]) for r in results}
    if plots:
        infos[results[0].benchmark].plots = list(plots)
    platform = Platform(host="native", device=device, **platform)
    return Results(platform=platform, results=list(results), benchmarks=infos)


def saved(folder, **runs):
    """Writes each run as NAME.json, and returns the paths."""
    for name, each in runs.items():
        each.save(folder / f"{name}.json")
    return [folder / f"{name}.json" for name in runs]
