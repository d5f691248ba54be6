"""What the fixture `gpu_benchmark` does: it measures, judges, and gathers one run for a session."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

import uwgpu
from uwgpu import Benchmark, Choice, NoAdapter, Result, Results, UwgpuError, Workload
from uwgpu.analysis.text import explanation
from uwgpu.hosts.context import context_of
from uwgpu.measurement.events import Event, Finished, Opened
from uwgpu.results import describe_point
from uwgpu_api_types import Value
from uwgpu_api_types.base import MAX_LABEL

from . import saving
from .arguments import read_labels

_FOLDER = ".uwgpu"
"""Under pytest's root, for runs that `--gpu-json` gives no name."""


class Recorder:
    """A pytest session's settings, and its results so far: a run for each device."""

    def __init__(self, config: pytest.Config) -> None:
        given = {
            name: config.getoption(f"gpu_{name}")
            for name in ("adapter", "browser", "dawn", "quick")
        }
        self.options = {name: value for name, value in given.items() if value}
        self._root = config.rootpath
        named = config.getoption("gpu_json")
        self._file: Path | None = named and config.invocation_params.dir / named
        if self._file:
            saving.check_writable(str(self._file))
        # Under pytest-xdist, each process saves a run of its own.
        self._process = getattr(config, "workerinput", {}).get("workerid")
        labels = read_labels(config.getoption("gpu_label"))
        self._context = context_of([self._root / "conftest.py"], labels)
        self._runs: dict[str, Results] = {}
        self.saved: dict[Path, Results] = {}

    def add(self, measured: Results) -> None:
        device = measured.platform.model_dump_json(exclude={"limits", "features"})
        if device not in self._runs:
            self._runs[device] = Results(
                platform=measured.platform, results=[], context=self._context
            )
        run = self._runs[device]
        run.results += measured.results
        run.benchmarks |= measured.benchmarks
        run.shaders |= measured.shaders
        run.ceilings |= measured.ceilings

    def save(self, complete: bool) -> None:
        for number, run in enumerate(self._runs.values(), 1):
            run.complete = complete
            file = self._root / _FOLDER / f"{run.created_at:%Y%m%d-%H%M%S}-{run.id.hex[:8]}.json"
            if self._file:
                parts = [self._file.stem, self._process, str(number) if number > 1 else ""]
                file = self._file.with_stem("-".join(filter(None, parts)))
            with suppress(OSError):  # Saving says so, and finds another place.
                file.parent.mkdir(exist_ok=True)
            saving.save(run, file)
            self.saved[file] = run


class GpuBenchmark:
    """What a test gets as `gpu_benchmark`."""

    def __init__(self, recorder: Recorder, test: pytest.Item) -> None:
        self._recorder, self._test = recorder, test
        self._unnamed = 0

    def __call__(
        self,
        target: Benchmark | Workload | Path | str,
        *arguments: Any,
        allow_unverified: bool = False,
        **options: Any,
    ) -> Any:
        """Measures one of three things, and returns its Result; for several points, a list.

        - A benchmark, its name or its file, with the keywords of `uwgpu.run`.
        - A Workload, with a `unit` that is `s` unless it is given.
        - WGSL, bindings and a grid, with the keywords of `uwgpu.time_kernel`.

        The test fails if an output is wrong or has no check, and is skipped if the device can run
        none of the points.
        """
        __tracebackhide__ = True
        options = options | self._recorder.options
        if isinstance(target, Workload):
            run = self._run_workload(target, options)
        elif arguments or "bindings" in options:
            run = self._run_shader(str(target), arguments, options)
        else:
            run = uwgpu.run(target, **options)
        self._recorder.add(run)
        accepted = {"ok", "skipped", "unverified" if allow_unverified else "ok"}
        if faults := [_describe(run, r) for r in run.results if r.status not in accepted]:
            pytest.fail("\n".join(faults))
        if not any(result.value for result in run.results):
            pytest.skip(_describe(run, run.results[0]))
        return run.results[0] if len(run.results) == 1 else run.results

    def _run_workload(self, workload: Workload, options: dict[str, Any]) -> Results:
        name, params = self._identity()
        axes = {axis: Choice(value) for axis, value in params.items()}
        benchmark = Benchmark(lambda _, **__: workload, name, options.pop("unit", "s"), axes)
        return uwgpu.run(benchmark, **options)

    def _run_shader(self, wgsl: str, arguments: Any, options: Mapping[str, Any]) -> Results:
        events: list[Event] = []
        try:
            uwgpu.time_kernel(wgsl, *arguments, on_event=events.append, **options)
        except UwgpuError as error:
            if isinstance(error, NoAdapter) or not any(isinstance(e, Finished) for e in events):
                raise
        opened = next(event for event in events if isinstance(event, Opened))
        finished = next(event for event in events if isinstance(event, Finished))
        result = finished.result
        result.benchmark, result.params = self._identity()
        return Results(platform=opened.platform, results=[result], shaders=finished.shaders)

    def _identity(self) -> tuple[str, dict[str, Value]]:
        """For `test_wide[8]` in `test_blur.py`, the name `blur.wide` and the parameter `case=8`."""
        file, _, test = self._test.nodeid.partition("::")
        function, _, case = test.partition("[")
        words = [word.removeprefix("test_") for word in [Path(file).stem, *function.split("::")]]
        name = re.sub("[^a-z0-9.]+", "-", ".".join(words).lower())[-64:].lstrip("-.") or "test"
        params: dict[str, Value] = {"case": case[:-1][:MAX_LABEL]} if case else {}
        self._unnamed += 1
        return name, params | ({"call": self._unnamed} if self._unnamed > 1 else {})


def _describe(run: Results, result: Result) -> str:
    point = f"{result.benchmark} {describe_point(run, result)}".strip()
    return f"{point} is {result.status}: {explanation(result)}"
