import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from uwgpu.catalog import registry

KERNELS = Path(__file__).with_name("kernels.py")


@pytest.fixture(scope="session")
def kernels():
    """What kernels.py defines, and `alone`, which writes a file with only one of its benchmarks."""
    with registry.fresh():
        defined = runpy.run_path(KERNELS)

    def alone(name, folder):
        head, *parts = KERNELS.read_text(encoding="utf-8").split("@uwgpu.benchmark")
        (own,) = [part for part in parts if f"def {name}(" in part]
        file = folder / f"{name}.py"
        file.write_text(f"{head}FAULTS = {defined['FAULTS']}\n@uwgpu.benchmark{own}", "utf-8")
        return file

    return SimpleNamespace(**defined, alone=alone)
