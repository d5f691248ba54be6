import uwgpu
from uwgpu.measurement.events import Compiling, Finished, Opened, Working
from uwgpu_cli.supervisor import Supervisor


def test_a_crash_while_compiling_ahead_is_blamed_only_on_the_shader_that_causes_it():
    def host(plan):
        """A driver that dies on the shader of `scan`, wherever it meets it."""
        yield Opened(platform=uwgpu.Platform(host="native"))
        if plan.options.compile_ahead:
            yield Compiling()
            raise uwgpu.UwgpuError("the driver aborted")
        for index, point in enumerate(plan.load()):
            yield Working(index=index, phase="calibrating")
            if point.benchmark.name == "scan":
                raise uwgpu.UwgpuError("the driver aborted")
            yield Finished(index=index, result=point.without_rate("skipped", "declined", "reached"))

    points = uwgpu.select(["matmul", "scan", "reduction"])
    events = Supervisor(points, uwgpu.Options(), []).events(host)
    statuses = [event.result.status for event in events if event.kind == "finished"]
    assert statuses == ["skipped", "error", "skipped"]
