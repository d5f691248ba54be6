import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.server import make_result, make_run
from uwgpu_api_types import SCHEMA_VERSION, Run, Work
from uwgpu_api_types.http import Upload


def upgraded(*results, **platform):
    return Run.model_validate(make_run(*results, **platform) | {"schema_version": 1})


def test_resolved_keeps_only_what_was_chosen():
    resolved = {"size": 64, "flop": 600, "intensity": 0.25, "subgroup_size": 32}
    run = upgraded(make_result(resolved=resolved))
    (result,) = run.results
    assert (result.resolved, result.observed) == ({"size": 64}, {"subgroup_size": 32})
    assert (result.work, run.schema_version) == (Work(flop=600, bytes=2400), SCHEMA_VERSION)


@pytest.mark.parametrize(
    ("platform", "implementation", "device_class"),
    [
        ({}, "wgpu", "desktop"),
        ({"host": "browser", "browser": "Chrome 156", "os": "Android"}, "dawn", "phone"),
        ({"host": "browser", "browser": "Firefox 153", "os": "iOS"}, "webkit", "phone"),
        ({"host": "browser", "os": ""}, "", "unknown"),
    ],
)
def test_a_platform_gains_what_follows_from_it(platform, implementation, device_class):
    found = upgraded(**platform).platform
    assert (found.implementation, found.device_class) == (implementation, device_class)


def test_an_upload_without_a_version_is_of_format_1():
    body = make_run(make_result(resolved={"flop": 5}))
    del body["schema_version"]
    assert Upload.model_validate(body).results[0].work == Work(flop=5)


VALUES = st.dictionaries(
    st.sampled_from(["flop", "intensity", "subgroup_size", "n"]),
    st.booleans() | st.integers(-(2**53), 2**53) | st.floats(-(2.0**53), 2.0**53) | st.just("7"),
)


@given(VALUES, VALUES)
def test_any_format_1_result_is_read_and_keeps_every_value(params, resolved):
    run = upgraded(make_result(1, "own", params, resolved=resolved))
    (result,) = run.results
    found = result.resolved | result.observed
    if result.work:
        found["flop"] = result.work.flop
    if result.work and result.work.bytes:
        found["intensity"] = pytest.approx(result.work.intensity, rel=1e-15)
    assert found == resolved
    assert Run.model_validate(run.model_dump() | {"schema_version": 1}) == run
