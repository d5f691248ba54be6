import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from support import machine

machine.expose_swiftshader()
os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())  # Mesa is noisy without it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle threads would spin on the other core.

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def adapter():
    """One real adapter, as a value for `--adapter`."""
    return machine.any_adapter()


@pytest.fixture(scope="session", params=machine.SOFTWARE_ADAPTERS)
def each_adapter(request):
    """lavapipe, SwiftShader and OpenGL llvmpipe in turn."""
    return machine.adapter_index(request.param)
