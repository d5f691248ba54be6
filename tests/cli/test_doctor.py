"""`uwgpu doctor`, on a real adapter and on one whose faults are scripted."""

import getpass
import socket
from pathlib import Path

import uwgpu
from support import cli
from support.runs import result
from uwgpu.measurement.events import Finished, Opened
from uwgpu_cli.doctor.examination import Examination, awkward_points
from uwgpu_cli.doctor.report import write_report


def test_a_real_adapter_passes_and_its_report_names_nobody(adapter, tmp_path):
    cli.uwgpu("doctor", "--adapter", adapter, "--timeout", "300", cwd=tmp_path)
    report = (tmp_path / "uwgpu-doctor.md").read_text(encoding="utf-8")
    assert "ok: maxComputeWorkgroupStorageSize: works" in report
    assert "skipped (" in report
    for private in (str(tmp_path), str(Path.home()), socket.gethostname(), getpass.getuser()):
        assert private not in report.split()
    assert "/" + tmp_path.name not in report


def test_every_built_in_is_tried_at_sizes_that_are_no_power_of_two():
    points = awkward_points()
    built_in = {b for b in uwgpu.benchmarks().values() if b.group != "custom"}
    assert {point.benchmark for point in points} >= {
        b for b in built_in if "uwgpu_micro" in b.function.__module__
    }
    sizes = [p.params["n"] for p in points if p.benchmark.name in ("matmul", "scan", "sort")]
    assert sizes
    assert all(size % 2 for size in sizes)


class FaultyHost:
    """A card whose timestamps are 0.6 of the truth, and on which two benchmarks fail."""

    def measure(self, points, options):
        yield Opened(platform=uwgpu.Platform(host="native", device="Odd GPU"))
        for index, point in enumerate(points):
            name, timer = point.benchmark.name, "cpu" if options.timer == "cpu" else "gpu"
            seconds = 1e-5 * point.params.get("trips", 1) * (1 if timer == "cpu" else 0.6)
            outcome = result(seconds, name, dict(point.params), timer=timer)
            if name == "scan":
                outcome = point.without_rate("wrong", "mismatch", "index 5: expected 1, got 2")
            if name == "matmul":
                outcome = point.without_rate("error", "refused", r"C:\Users\alice\Shader@0x1: no")
            yield Finished(index=index, result=outcome)


def test_faults_are_reported_without_a_drivers_words():
    examination = Examination(FaultyHost(), None)
    list(examination.run())
    report = write_report(examination, "1.0", complete=True)
    assert "FAILED: timestamps of a dispatch: 1.20 ms; by the wall clock 2.00 ms" in report
    assert "ok: twice the work takes twice the time" in report
    assert "index 5: expected 1, got 2" in report
    assert "the device refused a shader or a command" in report
    assert "alice" not in report
