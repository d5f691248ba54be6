"""Stand-ins that behave as wgpu on Metal is reported to."""

import contextlib
import dataclasses
import re
import time

import numpy as np
import pytest

import uwgpu
from support import machine
from support.device import bench, measure
from support.scripted import WGSL, Device, Encoder, busywork
from uwgpu import Clear, Copy, Dispatch, Expect, Input, Output, Random, Scratch, Workload
from uwgpu.backends.native import backend as native
from uwgpu.backends.native.queue import MetalQueue
from uwgpu.catalog.registry import is_built_in
from uwgpu.errors import DeviceLost
from uwgpu.execution.linking import Program

COPY_SECONDS = 1e-3


class MetalEncoder(Encoder):
    """Notes its passes, and which timestamps a pass with a dispatch in it writes."""

    passes = 0
    writes_begin = writes_end = False

    def begin_pass(self, begin_slot, end_slot):
        self.passes += 1
        self.wanted = begin_slot is not None, end_slot is not None
        if begin_slot is not None:
            self.slot = begin_slot

    def dispatch(self, x, y, z):
        super().dispatch(x, y, z)
        self.writes_begin |= self.wanted[0]
        self.writes_end |= self.wanted[1]

    def clear(self, buffer, offset, size):
        self.seconds += 1e-7

    def copy(self, source, start, target, offset, size):
        super().copy(source, start, target, offset, size)
        self.seconds += COPY_SECONDS * (size == 400)


class Metal(Device):
    def __init__(self, os="macOS", **script):
        super().__init__(os=os, **script)

    def encoder(self):
        return MetalEncoder(self)

    def submit(self, recorded):
        if recorded.passes > 1364 or recorded.seconds > 0.3:
            raise DeviceLost("the device was lost")
        old = self.slots.copy()
        super().submit(recorded)
        if recorded.slot is not None and not recorded.writes_begin:
            self.slots[recorded.slot] = old[recorded.slot]
        if recorded.slot is not None and not recorded.writes_end:
            self.slots[recorded.slot + 1] = old[recorded.slot + 1]


def single(workload):
    return uwgpu.Benchmark(lambda _: workload, "single", "s", {})


def copying():
    target = Output("u32", 100)
    return single(Workload(Copy(Input(Random("u32", 100)), target), 1, Expect(target, 0)))


@pytest.mark.parametrize("os", ["macOS", "iOS", "Linux"])
def test_a_copy_never_gets_the_stale_timestamps_of_earlier_work(os):
    # The earlier batch lasted 0.7 of the copy's, which the wall clock alone would let pass.
    earlier, copy = Metal(os, unit=0.84e-4).measure(busywork(), copying(), wave=1)
    assert (earlier.timer, copy.timer) == ("gpu", "cpu")
    assert copy.value == pytest.approx(COPY_SECONDS, 0.01)
    assert ("Metal has no timestamps" in copy.message) == (os != "Linux")


@pytest.mark.parametrize("options", [{}, {"sample_ms": 500}, {"timer": "cpu", "sample_ms": 200}])
def test_no_submit_is_long_enough_to_be_killed(options):
    work = busywork(n=uwgpu.Count(100, grows=True))
    short, long = Metal().measure(work, params={"n": [100, 60_000]}, **options)
    assert (short.status, long.status, long.reason) == ("ok", "skipped", "watchdog")


def alternating(times):
    out = Output("u32", 1)
    steps = [Clear(Scratch("u32", 1)), Dispatch(WGSL, [out], 1)] * times
    return single(Workload(steps, 1, Expect(out, 0)))


def test_a_batch_opens_few_enough_passes():
    batched, too_many = Metal(unit=1e-6).measure(alternating(1), alternating(2000))
    assert batched.status == "ok", batched.message
    assert (too_many.status, too_many.reason) == ("skipped", "limit")


class Driver:
    """Work is done after `polls` looks."""

    def __init__(self, polls):
        self.polls, self.left, self.outstanding, self.most = polls, 0, 0, 0

    def submit(self, passes):
        self.left = self.polls
        self.outstanding += passes + 1
        self.most = max(self.most, self.outstanding)

    def watch(self):
        return self.has_finished

    def has_finished(self):
        self.left -= 1
        if self.left <= 0:
            self.outstanding = 0
        return self.left <= 0


def test_a_wait_neither_blocks_nor_sleeps(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("slept"))
    driver = Driver(1000)
    queue = MetalQueue(driver.submit, driver.watch, 15)
    queue.submit(1, 1)
    queue.wait()
    assert (driver.left, queue.is_stuck) == (0, False)


def test_submits_that_nobody_waits_for_do_not_pile_up():
    driver = Driver(3)
    queue = MetalQueue(driver.submit, driver.watch, 15)
    for _ in range(5000):
        queue.submit(2, 2)
    assert 400 < driver.most <= 512


def as_metal(monkeypatch):
    """Makes a real adapter pass for Metal, so that the backend takes that way."""
    describe = native._describe
    changes = {"backend": "Metal"}
    monkeypatch.setattr(native, "_describe", lambda *a: describe(*a).model_copy(update=changes))


def test_the_polling_wait_gives_right_results_on_a_real_device(monkeypatch):
    adapter = machine.adapter_index("swiftshader")  # An old lavapipe deadlocks when so polled.
    as_metal(monkeypatch)
    poll = native.calls.poll
    monkeypatch.setattr(native.calls, "poll", lambda device, block: poll(device, False))
    names = "submit-latency", "copy-command", "download", "reduction"
    run = uwgpu.run(*names, adapter=adapter, quick=True)
    assert [result.status for result in run.results] == ["ok"] * 4
    # A wait that returned early would give the wall clock a rate that no processor has.
    assert run.results[1].value < 1e12


def test_a_wait_that_never_ends_is_an_error_in_the_library_too(adapter, monkeypatch):
    as_metal(monkeypatch)
    monkeypatch.setattr(native, "_PATIENCE", 0.05)
    monkeypatch.setattr(native.calls, "watch_queue", lambda device: lambda: False)
    (result,) = uwgpu.run("reduction", adapter=adapter, quick=True).results
    assert (result.status, result.reason) == ("error", "hang")


@pytest.mark.parametrize("on_metal", [False, True])
def test_a_dispatch_that_did_nothing_is_explained(adapter, monkeypatch, on_metal):
    if on_metal:
        as_metal(monkeypatch)
    out = Output("u32", 1)
    ignored = Dispatch(WGSL, [out], indirect=np.zeros(3, np.uint32))
    result = measure(adapter, Workload(ignored, 1, Expect(out, 7)))
    assert (result.status, result.reason) == ("wrong", "unwritten")
    assert "wrote nothing at all" in result.message
    assert ("try a smaller workgroup" in result.message) == on_metal


@pytest.mark.parametrize(
    ("device", "vendor"),
    [("Apple M2 Pro", "apple"), ("AMD Radeon Pro 5500M", "amd"), ("Intel(R) Iris(TM)", "intel")],
)
def test_the_vendor_comes_from_the_name(device, vendor):
    assert native._vendor({"vendor_id": 0, "vendor": "", "device": device}) == vendor


def built_in_programs(adapter):
    """The candidates of each built-in point that a card with large limits would be given."""
    device = dataclasses.replace(bench(adapter).capabilities, adapter_type="integrated")
    for point in uwgpu.select(["all"], quick=True):
        values = point.benchmark.smallest(point.params)
        if "columns" in values:
            values["columns"] = 2**16  # Long rows are where more threads would be welcome.
        if is_built_in(point.benchmark):
            with contextlib.suppress(uwgpu.Skip):
                yield (
                    point.benchmark.name,
                    list(map(Program, point.benchmark.build(device, values))),
                )


def test_no_built_in_depends_on_many_threads_or_on_a_plain_shared_scalar(adapter):
    candidates = list(built_in_programs(adapter))
    assert len(candidates) > 100
    for name, programs in candidates:
        for call in programs[0].calls.values():
            assert np.prod(call.entry.workgroup_size) <= 256, name
        for call in (call for program in programs for call in program.calls.values()):
            assert not re.search(r"var<workgroup> \w+: ([uif]32|bool|T);", call.kernel.wgsl), name
