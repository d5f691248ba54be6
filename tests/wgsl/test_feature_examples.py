"""The example of each feature, run as a user runs it."""

from support.cli import results
from support.machine import ROOT, program

FILES = sorted((ROOT / "examples" / "features").rglob("*.py"))
BRIEFLY = "--quick", "--samples", "1"


def test_every_example_is_verified_natively(adapter):
    found = results(*FILES, *BRIEFLY, "--sweep", "--adapter", adapter)
    assert [r["status"] for r in found] == ["ok"] * (len(FILES) + 1)


def test_the_preprocessor_and_the_resources_work_in_a_browser():
    found = results(*FILES, *BRIEFLY, "--browser", program("chromium"))
    statuses = {r["benchmark"]: r["status"] for r in found}
    assert statuses.pop("float-atomics") == "skipped"
    assert list(statuses.values()) == ["ok"] * (len(FILES) - 1)
