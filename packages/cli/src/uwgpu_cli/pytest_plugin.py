"""The pytest fixture `gpu_benchmark`, and its flags.

Every pytest session loads this module, so the harness is imported only when a test asks for it.
"""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .pytest_fixture import GpuBenchmark, Recorder

_RECORDER: "pytest.StashKey[Recorder]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("uwgpu", "µwgpu: the fixture gpu_benchmark").addoption
    add("--gpu-json", metavar="FILE", help="Save the run here. Default: a new file in .uwgpu/.")
    add("--gpu-label", metavar="KEY=VALUE", action="append", help="Note this in the saved run.")
    add("--gpu-adapter", metavar="TEXT|INDEX", help="The adapter to measure on.")
    add("--gpu-browser", metavar="NAME|PATH", help="Measure in a browser.")
    add("--gpu-dawn", action="store_true", help="Measure on Dawn.")
    add("--gpu-quick", action="store_true", help="Small sizes and few samples; still verified.")


@pytest.fixture
def gpu_benchmark(request: pytest.FixtureRequest) -> "GpuBenchmark":
    """Times and verifies a benchmark, a workload or a shader, and adds it to a saved run."""
    from .pytest_fixture import GpuBenchmark, Recorder

    config = request.config
    if _RECORDER not in config.stash:
        config.stash[_RECORDER] = Recorder(config)
    return GpuBenchmark(config.stash[_RECORDER], request.node)


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    if recorder := session.config.stash.get(_RECORDER, None):
        interrupted = exitstatus == pytest.ExitCode.INTERRUPTED or session.shouldfail
        recorder.save(complete=not interrupted)


def pytest_terminal_summary(
    terminalreporter: "pytest.TerminalReporter", config: pytest.Config
) -> None:
    if (recorder := config.stash.get(_RECORDER, None)) and recorder.saved:
        terminalreporter.section("gpu_benchmark")
        for file, run in recorder.saved.items():
            terminalreporter.line(f"{run}\nSaved {file}")
