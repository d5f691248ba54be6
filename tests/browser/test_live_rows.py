"""The text of the live table's rows."""

import uwgpu
from support.runs import result, run
from uwgpu.measurement import events
from uwgpu.page.live import Table, rows_of


def test_a_live_row_reads_as_the_finished_run_does():
    (point,) = uwgpu.select(["matmul"])
    resolved = {"n": 256, "workgroup": "8x8"}
    measured = result(1, "matmul", dict(point.params), resolved=resolved)
    row = Table([point]).update(events.Finished(index=0, result=measured, shaders={}))
    assert row["parameters"] == "n=256 variant=tiled workgroup=8x8"
    assert row["parameters"] == rows_of(run(measured))[0]["parameters"]
