import itertools
import json

import pytest

from support.server import make_result, make_run
from uwgpu_api_types import Run, RunFileError, files, parse_run
from uwgpu_api_types.bounded_json import fits_in_memory

RUN = Run.model_validate(make_run(device="µ™ 😀"))
TEXT = RUN.model_dump_json(indent=1)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    assert parse_run(f"{TEXT}\n".replace("\n", newline).encode(encoding)) == RUN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_anywhere_gets_a_message(encoding):
    data = TEXT.encode(encoding)
    for length in range(len(data)):
        with pytest.raises(RunFileError):
            parse_run(data[:length])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (" \r\n", "empty"),
        (TEXT[:200], "truncated"),
        ("benchmark,value\n", "not JSON"),
        (b"\x89PNG\r\n\x1a\n", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('{"benchmarks": []}', "not a µwgpu run"),
        ("[1]", "not a µwgpu run"),
        ('{"schema_version": 99, "new": 1}', "newer release"),
        ('{"schema_version": 1}', "platform: Field required"),
        (json.dumps(make_run()).replace("1.01", "NaN"), r"results\.0\.samples\.0"),
    ],
    ids=range(10),
)
def test_the_message_names_the_cause(data, cause):
    with pytest.raises(RunFileError, match=cause):
        parse_run(data)


def test_too_large_a_file_is_not_parsed(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", len(TEXT) - 1)
    with pytest.raises(RunFileError, match="larger than the limit"):
        parse_run(TEXT)


def test_the_densest_saved_run_within_the_size_limit_is_within_the_memory_limit():
    """A browser's rounded clocks give the shortest numbers. Host times are differences of two."""
    readings = [round(60 + 0.0103 * count, 4) for count in range(1001)]
    host_times = [end - start for start, end in itertools.pairwise(readings)]
    result = make_result(samples=[0.01] * 1000, cpu_samples=host_times)
    text = json.dumps(make_run(*[result] * 10), indent=1)
    assert fits_in_memory(text, files.MAX_FILE_FOOTPRINT * len(text) // files.MAX_FILE_BYTES)
