"""The text of the live table's rows."""

import pytest

import uwgpu
from support.runs import result, run
from uwgpu.measurement import events
from uwgpu.measurement.batching import outlasts
from uwgpu.page.keeping import PageCollector
from uwgpu.page.live import Table, rows_of, without_flags


def test_a_live_row_reads_as_the_finished_run_does():
    (point,) = uwgpu.select(["matmul"])
    resolved = {"n": 256, "workgroup": "8x8"}
    measured = result(1, "matmul", dict(point.params), resolved=resolved)
    row = Table([point]).update(events.Finished(index=0, result=measured, shaders={}))
    assert row["parameters"] == "n=256 variant=tiled workgroup=8x8"
    assert row["parameters"] == rows_of(run(measured))[0]["parameters"]


def test_a_figure_is_kept_as_unverified_until_its_point_ends_or_begins_anew():
    (point,) = uwgpu.select(["matmul"])
    collector = PageCollector([point], uwgpu.Options())
    sampled = events.Sampled(index=0, value=4, samples=1, verified=True, amount=8, seconds=2)
    for event in (events.Opened(platform=run().platform), sampled):
        collector.add(event)
    (kept,) = collector.run().results
    assert (kept.status, kept.value, collector.run().complete) == ("unverified", 4, False)

    # Its candidate has failed a check, and the next one takes its place.
    anew = events.Working(index=0, phase="warming")
    collector.add(anew)
    assert (collector.run().results, collector.backup(anew)["result"]) == ([], None)


def test_a_page_names_no_option_of_the_command_line():
    (point,) = uwgpu.select(["matmul"])
    skipped = point.without_rate("skipped", "watchdog", str(outlasts(3, 1)), False, False)
    assert rows_of(run(skipped))[0]["note"].endswith("over the watchdog limit of 1 s")
    with pytest.raises(uwgpu.UsageError) as refusal:
        uwgpu.select(["scan"], {"workgroup": ["8x8"]})
    assert without_flags(str(refusal.value)).endswith("give a shape such as 64")
