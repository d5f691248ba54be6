"""Uploads, downloads and waits do the same on every host, though each plays them in its own way."""

from pathlib import Path

import numpy as np
import pytest

import uwgpu
from support import browser
from support.device import bench
from uwgpu.blocking import complete
from uwgpu.execution.linking import Program

PACED = Path(__file__).with_name("paced.py")


def assert_as_expected(results):
    outcomes = {result.params["how"]: result for result in results}
    assert {how: result.status for how, result in outcomes.items()} == {
        **dict.fromkeys(("queue", "mapping", "creation", "compile", "stage"), "ok"),
        **dict.fromkeys(("half an upload", "early download", "early stage"), "wrong"),
        **dict.fromkeys(("bad shader", "long upload"), "error"),
    }
    assert "three" in outcomes["bad shader"].message
    assert outcomes["mapping"].timer == "cpu"


@pytest.mark.parametrize("where", ["isolated", "chromium", "dawn"], indirect=True)
def test_each_step_delivers_and_each_fault_shows(where):
    assert_as_expected(uwgpu.run(PACED, quick=True, watchdog=60, **where).results)


def test_the_same_in_firefox_which_polls():
    assert_as_expected(browser.results(browser.events("firefox", PACED)))


def test_an_unknown_way_to_upload_is_refused():
    with pytest.raises(uwgpu.UwgpuError, match="queue, mapping or creation, not 'mapped'"):
        uwgpu.Upload(uwgpu.Output("u32", 1), np.zeros(1, "u4"), by="mapped")


def test_no_shader_ever_writes_a_buffer_that_only_uploads_fill(adapter):
    """Dawn would then stage every later upload, even where memory is shared."""
    device, target = bench(adapter), uwgpu.Output("u32", 12_345)

    async def start(step):
        async with device.loaded(Program(uwgpu.Workload(step, 1))) as loaded:
            loaded.poison = 0x7B
            await loaded.prepare()
            assert (await loaded.read(target) == 0x7B7B7B7B).all()
            return loaded.handle(target)

    cleared = complete(start(uwgpu.Clear(target)))
    assert complete(start(uwgpu.Upload(target, np.zeros(1, "u4")))) is not cleared
    assert complete(start(uwgpu.Clear(target))) is cleared
