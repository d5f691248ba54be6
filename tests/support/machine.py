"""What this machine has. A test that needs more is skipped, except in CI, where it fails."""

import functools
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

SOFTWARE_ADAPTERS = {
    "lavapipe": ("Vulkan", "llvmpipe"),
    "swiftshader": ("Vulkan", "SwiftShader"),
    "opengl": ("OpenGL", "llvmpipe"),
}


def absent(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI allows no skip: {reason}")
    pytest.skip(reason)


def program(name):
    """The path of a program that the test needs."""
    return shutil.which(name) or absent(f"{name} is not installed")


def matrix_driver():
    """The Vulkan manifest of a lavapipe that has subgroup matrices, which `.ci/run` installs."""
    manifest = os.environ.get("UWGPU_TEST_MATRIX_DRIVER")
    return manifest or absent("set UWGPU_TEST_MATRIX_DRIVER to what .ci/matrix-driver prints")


def expose_swiftshader():
    """Adds Chromium's Vulkan driver to those that this process and its children see."""
    for manifest in Path("/usr/lib").glob("chromium*/vk_swiftshader_icd.json"):
        os.environ.setdefault("VK_ADD_DRIVER_FILES", str(manifest))


@functools.cache
def _adapters():
    from uwgpu import NoAdapter
    from uwgpu.backends.native.backend import adapters

    try:
        return adapters()
    except NoAdapter:
        return []


def adapter_index(name):
    """The value of `--adapter` for one of SOFTWARE_ADAPTERS."""
    backend, device = SOFTWARE_ADAPTERS[name]
    for index, adapter in enumerate(_adapters()):
        if adapter.backend == backend and device in adapter.device:
            return str(index)
    return absent(f"the {name} adapter is not installed")


def any_adapter():
    """lavapipe where it exists, as it has the most features; otherwise the preferred adapter."""
    if any(a.backend == "Vulkan" and "llvmpipe" in a.device for a in _adapters()):
        return adapter_index("lavapipe")
    return "0" if _adapters() else absent("there is no adapter")
