import gc
import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from support import machine

machine.expose_swiftshader()
os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())  # Mesa is noisy without it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle threads would spin on the other core.

_LARGE_PAGES = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=33554432"
    ":glibc.malloc.trim_threshold=268435456"
)
"""Spares the processes of pytest itself most of their page faults."""
os.environ.pop("GLIBC_TUNABLES", None)  # The programs that they start run as they do for a user.

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    os.environ["GLIBC_TUNABLES"] = _LARGE_PAGES


def pytest_collection_finish():
    gc.freeze()  # Every later collection would look through all the modules and tests again.


@pytest.fixture(scope="session")
def adapter():
    """One real adapter, as a value for `--adapter`."""
    return machine.any_adapter()


@pytest.fixture(scope="session", params=machine.SOFTWARE_ADAPTERS)
def each_adapter(request):
    """lavapipe, SwiftShader and OpenGL llvmpipe in turn."""
    return machine.adapter_index(request.param)
