"""What a host's own slowness may and may not change in a run, under scripted timings."""

import uwgpu
from support.scripted import Device, busywork
from uwgpu.catalog.axes import Auto, Count


def awaited(device, n):
    work = busywork().function(device, n)
    return uwgpu.Workload([work.steps, uwgpu.Wait()], n, work.check)


AWAITED = uwgpu.Benchmark(awaited, "awaited", "OP/s", {"n": Count(Auto(4, 2**15))})


def test_a_slow_round_trip_is_not_taken_for_slow_work():
    (result,) = Device(unit=1e-6, poll=0.02).measure(AWAITED, params={"n": 60_000})
    assert (result.status, result.amount) == ("ok", 60_000)


def test_awaited_work_that_would_outlast_the_watchdog_is_still_never_submitted():
    device = Device(unit=1e-3, poll=0.02)
    (result,) = device.measure(AWAITED, params={"n": 60_000})
    assert (result.status, result.reason) == ("skipped", "watchdog")
    assert max(device.submits) < 1


def test_a_browser_compiles_few_points_ahead_at_first():
    class Parallel(Device):
        async def compile_together(self, kernels):
            return {}

    def results_between_compiles(host):
        device = Parallel()
        device.platform = device.platform.model_copy(update={"host": host})
        device.measure(*(busywork(f"work{k}") for k in range(30)), samples=1)
        kinds = "".join(e.kind[0] for e in device.events if e.kind in ("compiling", "finished"))
        return [len(part) for part in kinds.split("c")[1:]]

    assert results_between_compiles("native") == [30]
    assert results_between_compiles("browser") == [8, 16, 6]
