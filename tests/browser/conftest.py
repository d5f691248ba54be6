import pytest

import uwgpu
from uwgpu.catalog.definition import DEFINED


@pytest.fixture(autouse=True)
def forget_loaded_files():
    """A file's benchmarks would otherwise join the default suite of later tests."""
    before = uwgpu.benchmarks()
    yield
    for name in DEFINED.keys() - before.keys():
        del DEFINED[name]
