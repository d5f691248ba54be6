"""Times the kernels of a capture."""

from contextlib import closing
from pathlib import Path

from ..catalog.selection import select
from ..hosts.definitions import Definitions
from ..hosts.places import Place, open_host
from ..options import Options
from ..results import Collector, Results
from .benchmarks import Capture


def replay_kernels(capture: Capture, script: Path, browser: str | None) -> Results:
    """A quick, verified run of each single kernel, in a browser or else on wgpu."""
    wanted = {kernel.benchmark for kernel in capture.kernels}
    definitions = Definitions([script.resolve()])
    points = [point for point in select([script]) if point.benchmark.name in wanted]
    collector = Collector(points)
    with closing(open_host(Place(browser, isolated=True), definitions)) as host:
        for event in host.measure(points, Options(quick=True)):
            collector.add(event)
    return collector.run()
