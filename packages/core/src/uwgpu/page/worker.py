"""What every page can ask of the worker. Imports only under Pyodide."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import js

from uwgpu_api_types import Run, parse_run

from ..backends.browser import adapters as browser_adapters
from ..backends.browser.adapters import Opener, open_browser
from ..catalog import registry
from ..catalog.plan import Plan, PlanLoader
from ..catalog.selection import Point, select
from ..errors import UsageError
from ..measurement.kept_session import KeptSession
from ..measurement.session import Session, measure
from ..options import Options
from .calls import call, explain_loading, unloaded
from .clock import PageClock
from .keeping import PageCollector
from .live import Table, describe_device, rows_of


@dataclass
class _State:
    """What the worker keeps from one call to the next."""

    clock: PageClock = field(default_factory=PageClock)
    measuring: asyncio.Task[Any] | None = None
    collector: PageCollector | None = None
    run: Run | None = None
    secrets: dict[UUID, str] = field(default_factory=dict)
    """The secret that deletes each run, once it has been offered for upload."""
    loader: PlanLoader = field(default_factory=PlanLoader)
    session: KeptSession = field(default_factory=lambda: KeptSession(_new_session))
    """The device on which a host's plans run."""


def current_run() -> Run:
    """What was measured or opened last. It stays the same until the next run or file."""
    if _state.run is None:
        raise UsageError("there is no finished result yet")
    return _state.run


def _new_session(options: Options) -> Session:
    if hasattr(js, "dawn"):  # This is Node, and no browser.
        from ..backends.browser.dawn import open_dawn

        return Session(Opener(open_dawn), options, _state.clock)
    return Session(Opener(open_browser), options, _state.clock)


_state = _State()


async def _measure(
    points: Sequence[Point], options: Options
) -> AsyncGenerator[dict[str, Any], None]:
    """Measures on a device of its own, and makes the outcome the current run."""
    if _state.measuring:
        raise UsageError("a run is under way already")
    table, collector = Table(points), PageCollector(points, options)
    yield {"kind": "planned", "rows": table.rows}
    _state.measuring, _state.collector, _state.run = asyncio.current_task(), collector, None
    _state.clock.is_watched = True
    stream = measure(points, Opener(open_browser), options, _state.clock)
    try:
        async with aclosing(stream):
            async for event in stream:
                collector.add(event)
                for item in (table.update(event), collector.backup(event)):
                    if item:
                        yield item
    finally:
        _state.measuring = None
        _state.clock.is_watched = _state.clock.time_is_up = False
        _state.run = collector.run() if collector.finished else None


@call
async def detect() -> dict[str, Any]:
    return describe_device(await browser_adapters.detect())


@call
async def run(
    names: Sequence[str] = (),
    params: dict[str, object] | None = None,
    sweep: bool = False,
    groups: Sequence[str] = (),
    **options: object,
) -> AsyncGenerator[dict[str, Any], None]:
    """Measures what `names` selects, and the default suite's share of `groups`."""
    settings = Options.of(**options)
    if any(name.lower().endswith(".py") for name in names):
        raise UsageError("a page runs benchmarks by name, not files")
    if unloaded and not set(names) <= registry.benchmarks().keys():
        raise UsageError(unloaded[0])
    suite = [b for b in registry.benchmarks().values() if b.group in groups and b.in_default_suite]
    whole = [group for group in groups if all(b.group != group for b in suite)]
    points = select([*suite, *whole, *names], params, sweep=sweep, quick=settings.quick)
    async with aclosing(_measure(points, settings)) as stream:
        async for item in stream:
            yield item


@call
async def run_plan(plan: str) -> AsyncGenerator[str, None]:
    """Measures a `Plan`. Plan and events stay text, as JavaScript would turn 1.0 into 1."""
    planned = Plan.model_validate_json(plan)
    try:
        points = _state.loader.load(planned)
    except UsageError as error:
        raise UsageError(explain_loading(error)) from None
    async with aclosing(_state.session.measure(points, planned.options)) as stream:
        async for event in stream:
            yield event.model_dump_json()


@call
def stop(at_once: bool = True) -> None:
    """Ends the run. Unless that is `at_once`, the points that have a figure are checked first."""
    if not (_state.measuring and _state.collector):
        return
    if _state.collector.is_sampling and not at_once:
        _state.clock.time_is_up = True
    else:
        _state.measuring.cancel()


@call
def set_hidden(hidden: bool) -> None:
    _state.clock.set_hidden(hidden)


@call
def run_json() -> str:
    """The current run as the text of a run file."""
    return current_run().model_dump_json(indent=1) + "\n"


@call
def open_run(data: bytes) -> dict[str, Any]:
    """Validates a run file, and makes it the current run."""
    from .. import analysis

    if _state.measuring:
        raise UsageError("a run is under way; stop it first")
    opened = _state.run = analysis.described(parse_run(data))
    return {**describe_device(opened.platform), "rows": rows_of(opened)}


@call
def headlines() -> list[dict[str, Any]]:
    """The current run's main figures. `index` is a place in its results, and in their ranks."""
    from .. import analysis  # Not needed for the first result.

    finished = current_run()
    return [
        {
            "name": headline.name,
            "text": headline.text,
            "benchmark": headline.result.benchmark,
            "index": finished.results.index(headline.result),
        }
        for headline in analysis.headlines(finished)
    ]


@call
def charts(width: int = 720) -> list[dict[str, Any]]:
    """The current run's plots, as Vega-Lite specs."""
    from .. import analysis

    return [
        {"title": chart.title, "benchmark": chart.benchmark, "spec": chart.spec(width)}
        for chart in analysis.charts(current_run())
    ]


@call
def upload_request() -> dict[str, Any]:
    """The request that shares the current run, once its body has passed the server's own model.

    Asking again gives the same request, so a retry keeps the secret that deletes the run.
    """
    from uwgpu_api_types import http

    shared = current_run()
    secret = _state.secrets.setdefault(shared.id, http.new_secret())
    try:
        request = http.upload_request(shared, secret)
    except http.NotShareable as error:
        raise UsageError(str(error)) from None
    http.Upload.model_validate_json(request.body or "")
    return {"id": shared.id, "secret": secret, "request": request}
