"""Failures that no real driver produces on request, from a scripted worker."""

import pytest

import uwgpu
from uwgpu.catalog.plan import Plan, PlanLoader
from uwgpu.hosts.protocol import WorkerFailed
from uwgpu.hosts.supervisor import Luggage, Supervisor
from uwgpu.measurement.events import Compiling, Finished, Opened, Working

POINTS = uwgpu.select(["matmul", "scan", "reduction"])


class Scripted:
    """A worker whose driver dies on the shader of `scan`, wherever it meets it."""

    name, paused = "the script", False

    def __init__(self, device="GPU"):
        self.device, self.dead = device, False

    def send(self, plan):
        self.events = self.measure(Plan.model_validate_json(plan))

    def measure(self, plan):
        if self.dead:
            raise WorkerFailed("it was killed")
        points = PlanLoader().load(plan)
        yield Opened(platform=uwgpu.Platform(host="native", device=self.device))
        if plan.options.compile_ahead and any(p.benchmark.name == "scan" for p in points):
            yield Compiling()
            raise WorkerFailed("the driver aborted")
        for index, point in enumerate(points):
            yield Working(index=index, phase="calibrating")
            if point.benchmark.name == "scan":
                raise WorkerFailed("the driver aborted")
            yield Finished(index=index, result=point.without_rate("skipped", "declined", "reached"))

    def receive(self, seconds):
        event = next(self.events, None)
        return {"event": event.model_dump_json()} if event else {"done": True}

    def close(self):
        pass


def reasons(host, points, **options):
    events = host.measure(points, uwgpu.Options(**options))
    return [event.result.reason for event in events if event.kind == "finished"]


def supervising(*workers):
    return Supervisor(iter(workers).__next__, Luggage(), 60, print)


def test_a_crash_while_compiling_ahead_is_blamed_only_on_the_shader_that_causes_it():
    host = supervising(Scripted(), Scripted(), Scripted())
    assert reasons(host, POINTS) == ["declined", "crash", "declined"]


def test_a_restart_on_another_device_measures_nothing_more():
    host = supervising(Scripted(), Scripted("software"))
    assert reasons(host, POINTS, compile_ahead=0) == ["declined", "crash", "device-lost"]


def test_a_death_between_batches_costs_no_result():
    first = Scripted()
    host = supervising(first, Scripted())
    assert reasons(host, POINTS[:1]) == ["declined"]
    first.dead = True
    assert reasons(host, POINTS[:1]) == ["declined"]


def test_a_worker_that_never_opens_a_device_is_not_started_again():
    stillborn = Scripted()
    stillborn.dead = True
    with pytest.raises(WorkerFailed, match="killed"):
        reasons(supervising(stillborn), POINTS)
