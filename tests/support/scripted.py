"""A backend whose time is scripted, for timings and faults that no real adapter produces."""

from types import SimpleNamespace

import numpy as np

import uwgpu
from uwgpu.backends.actions import Send
from uwgpu.blocking import complete
from uwgpu.capabilities import DEFAULT_LIMITS
from uwgpu.measurement.clock import Clock
from uwgpu.results import Collector
from uwgpu_api_types.platforms import device_class_of

WGSL = """@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(1) fn work() { out[0] = 0u; }"""


def busywork(name="work", words=1, cold=False, **axes):
    """A benchmark of `n` workgroups (100 unless `n` is an axis), each one unit of work."""

    def build(device, n=100, **_):
        out = uwgpu.Output("u32", n * words)
        check = uwgpu.Expect(out, 0, at=[0])
        return uwgpu.Workload(uwgpu.Dispatch(WGSL, [out], n), n, check, cold=cold)

    return uwgpu.Benchmark(build, name, "OP/s", axes)


class Device(Clock):
    """Both the backend and its clock. Subclass it, or set attributes, to write a script."""

    unit = 1e-5
    """Seconds for one workgroup of `work`."""
    timestamp_period = 1.0
    step = 0
    """Timestamps are rounded down to multiples of this."""
    poll = 0
    """Completion is noticed only at multiples of this."""
    other_adapters = ()

    def __init__(self, adapter_type="integrated", timestamps=True, os="Linux", **script):
        self.platform = uwgpu.Platform(
            host="native",
            adapter_type=adapter_type,
            os=os,
            device_class=device_class_of(os),
            features=["timestamp-query"] * timestamps,
            limits=DEFAULT_LIMITS,
        )
        self.time = self.done = 0.0
        self.slots = np.zeros(128, np.uint64)
        self.submits, self.sleeps, self.grids = [], [], []
        self.opened = self.compiled = self.created = self.live = self.peak = 0
        vars(self).update(script)

    def slowness(self):
        """The factor on the time of the submit that is about to run."""
        return 1

    def span(self, seconds):
        """What the timestamps claim for a true span."""
        return seconds

    def duration(self, entry, grid, buffers):
        return {"work": self.unit * grid, "pulse": 2e-4}.get(entry, 1e-6)

    def measure(self, *benchmarks, params=None, sweep=False, **options):
        points = uwgpu.select(benchmarks, params, sweep=sweep)
        stream = uwgpu.measure(points, self.open, uwgpu.Options.of(**options), self)
        collector, self.events = Collector(points), []
        while event := complete(anext(stream, None)):
            collector.add(event)
            self.events.append(event)
        return collector.run().results

    def kinds(self, kind):
        return [event for event in self.events if event.kind == kind]

    def now(self):
        return self.time

    async def sleep(self, seconds):
        self.sleeps.append(seconds)
        self.time += seconds

    async def open(self, options):
        self.opened += 1
        self.live = 0
        return self

    async def create_buffer(self, size, usage):
        self.created += 1
        self.live += size
        self.peak = max(self.peak, self.live)
        return SimpleNamespace(size=size, data=None)

    def destroy(self, buffer):
        self.live -= buffer.size

    async def compile(self, kernel):
        self.compiled += 1
        return kernel.entry

    def write_buffer(self, buffer, data): ...

    def bind(self, pipeline, index, entries):
        return [handle for _, handle in entries.values()]

    def close(self): ...

    def encoder(self):
        return Encoder(self)

    def submit(self, recorded):
        start = max(self.time, self.done)
        self.entries = recorded.entries
        seconds = recorded.seconds * self.slowness() if recorded.seconds else 0
        self.done = start + seconds
        if "work" in recorded.entries:
            self.submits.append(seconds)
        if recorded.slot is not None:
            for slot, time in enumerate((start, start + self.span(seconds)), recorded.slot):
                stamp = time // self.step * self.step if self.step else time
                self.slots[slot] = round((1e3 + stamp) * 1e9 / self.timestamp_period)

    async def wait(self):
        self.time = max(self.time, self.done) + 1.00137e-4
        if self.poll:
            self.time += self.poll - self.time % self.poll

    def player(self, actions):
        async def play(repeats):
            for action in list(actions) * repeats:
                if isinstance(action, Send):
                    action.record(encoder := self.encoder())
                    self.submit(encoder)
                else:
                    await self.wait()

        return play

    async def read(self, buffer, into):
        await self.wait()
        into[:] = 0 if buffer.data is None else buffer.data.view(np.uint8)[: into.size]


class Encoder:
    def __init__(self, device):
        self.device, self.seconds, self.slot, self.entries = device, 0.0, None, set()

    def begin_pass(self, begin_slot, end_slot):
        self.slot = begin_slot

    def set_pipeline(self, entry):
        self.entry = entry
        self.entries.add(entry)

    def dispatch(self, x, y, z):
        self.seconds += self.device.duration(self.entry, x * y * z, self.buffers)
        if self.entry == "work":
            self.device.grids.append(x * y * z)

    def resolve_timestamps(self, count, target):
        target.data = self.device.slots.copy()

    def copy(self, source, start, target, offset, size):
        target.data = source.data

    def set_group(self, index, group):
        self.buffers = group

    def end_pass(self): ...

    def finish(self):
        return self
