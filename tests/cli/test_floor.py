"""`--fail-under` in small parts of a second, and in an author's own unit."""

import pytest

from uwgpu import Benchmark, UsageError, format_value
from uwgpu_cli.live.floor import Floor


def read(text, unit):
    return Floor.parse(text, [Benchmark(lambda device: [], "own", unit, {})]).limit


@pytest.mark.parametrize("unit", ["s", "B/s", "OP/s", "element/s", "token/s", "kernel/s", "Ray/s"])
def test_every_value_that_is_shown_reads_back(unit):
    for power in range(-12, 3) if unit == "s" else range(17):
        assert read(format_value(5 * 10.0**power, unit), unit) == pytest.approx(5 * 10.0**power)


def test_a_prefix_stands_apart_from_a_word():
    assert format_value(113e3, "token/s") == "113 k token/s"
    assert read("113k tokens/s", "token/s") == 113e3
    assert read("500ps", "s") == 5e-10


@pytest.mark.parametrize(
    ("text", "unit"), [("5Gs", "s"), ("5 ks", "s"), ("100Mbps", "B/s"), ("5 frame/s", "token/s")]
)
def test_what_could_be_misread_is_refused(text, unit):
    with pytest.raises(UsageError, match="--fail-under"):
        read(text, unit)
