"""Compiles every built-in with FXC, as wgpu does on Direct3D 12. Nothing is executed.

Wine's Direct3D 12 cannot run these shaders, but it makes their pipelines. Times are CPU time, so a
busy machine changes them little.
"""

import time
from contextlib import closing, suppress

import pytest

from uwgpu import Capabilities, Options, Skip
from uwgpu.backends.native.backend import NativeBackend
from uwgpu.backends.protocol import Kernel
from uwgpu.blocking import complete
from uwgpu.catalog import selection
from uwgpu.errors import DeviceError
from uwgpu.execution.admission import admit, admit_sizes
from uwgpu.execution.linking import Program
from uwgpu.wgsl.emulation import emulated_on

MOST_SECONDS = 5
DEFAULT_SUITE = selection.select()
POINTS = selection.select(["all"])


@pytest.fixture(scope="module")
def backend():
    with closing(NativeBackend(Options(adapter="D3D12"))) as opened:
        yield opened


def kernels_of(benchmark, values, device):
    """Those of every candidate that the device would take."""
    with suppress(Skip):
        for workload in benchmark.build(device, values):
            with suppress(Skip):
                admit_sizes(workload, device)
                program = Program(workload)
                admit(program, device)
                yield from (call.kernel for call in program.calls.values())


def seconds_to_compile(kernel, backend):
    kinds = {slot.kind for slots in kernel.groups for slot in slots}
    if "storageTexture" in kinds:
        pytest.skip("Wine's Direct3D 12 has no storage textures, so FXC is not reached")
    start = time.process_time()
    try:
        complete(backend.compile(kernel))
    except DeviceError as error:
        # Wine refuses wgpu's heap of samplers, once FXC has finished. FXC's own errors name it.
        if not ("sampler" in kinds and str(error).startswith("Internal error: Call failed")):
            raise
    return time.process_time() - start


def test_the_compiler_is_microsofts_and_is_recorded(backend):
    """Wine has a compiler of its own, which does not know this error."""
    assert backend.platform.compiler == "naga and FXC"
    racing = """var<workgroup> last: u32;
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32) { last = i; }"""
    with pytest.raises(Exception, match="X3695"):
        complete(backend.compile(Kernel(racing, "main", (), ())))


@pytest.mark.parametrize("name", dict.fromkeys(point.benchmark.name for point in POINTS))
def test_a_built_in_compiles_and_a_default_one_does_so_quickly(name, backend):
    platform = backend.platform
    device = Capabilities(
        frozenset(platform.features),
        platform.limits,
        "discrete",
        emulated=emulated_on(platform),
        compiler=platform.compiler,
    )
    seconds = {}

    def seconds_for(point):
        """All the candidates count, at the first and the last size that calibration may try."""
        benchmark = point.benchmark
        sizes = benchmark.smallest(point.params), benchmark.largest(point.params)
        kernels = {kernel for values in sizes for kernel in kernels_of(benchmark, values, device)}
        for kernel in kernels - seconds.keys():
            seconds[kernel] = seconds_to_compile(kernel, backend)
        return sum(seconds[kernel] for kernel in kernels)

    slowest = max(seconds_for(point) for point in POINTS if point.benchmark.name == name)
    if not seconds:
        pytest.skip("it has no shader that Direct3D 12 with FXC would be given")
    print(f"{name}: {len(seconds)} shaders in {sum(seconds.values()):.2f} s, at most {slowest:.2f}")
    for point in DEFAULT_SUITE:
        if point.benchmark.name == name:
            assert seconds_for(point) <= MOST_SECONDS, point.params
