"""Transfers that need no shader: to the device, from it, and within it."""

import numpy as np

import uwgpu
from uwgpu import Auto, Capabilities, Expect, GiB, KiB, MiB, Size, Workload, powers_of_two

BY_SIZE = uwgpu.Plot(title="By size", x="size", log_x=True)
_BLOCK = 262_139
"""Words after which uploaded data repeats: a prime, so that a misplaced part shows."""


def _size(limit: int) -> dict[str, Size]:
    sweep = powers_of_two(4 * KiB, 64 * MiB, 4)
    return {"size": Size(Auto(256 * KiB, limit), sweep=sweep, quick=sweep[:5], help="bytes")}


def _upload(device: Capabilities, size: int, by: str) -> Workload:
    if size > min(device.memory, device.limits["maxBufferSize"]):
        raise uwgpu.Skip("the size is beyond maxBufferSize or the memory budget (--memory)")
    data = np.resize(uwgpu.scramble(np.arange(min(size // 4, _BLOCK)), 1), size // 4)
    target = uwgpu.Output("u32", size // 4)
    steps: list[uwgpu.Step] = [uwgpu.Upload(target, data, by=by), uwgpu.Wait()]
    return Workload(steps, amount=size, check=Expect(target, lambda _, i: data[i]))


@uwgpu.benchmark(
    unit="B/s", group="memory", axes=_size(64 * MiB), counts="The bytes sent.", plots=[BY_SIZE]
)
def upload(device: Capabilities, size: int) -> Workload:
    """Host to device by `writeBuffer`, until the data has arrived. Wall clock."""
    return _upload(device, size, "queue")


@uwgpu.benchmark(
    unit="B/s",
    group="memory",
    axes={**_size(64 * MiB), "variant": uwgpu.Choice("mapping", "creation")},
    counts="The bytes sent.",
    plots=[uwgpu.Plot(title="By size", x="size", series="variant", log_x=True)],
    in_default_suite=False,
)
def upload_mapped(device: Capabilities, size: int, variant: str) -> Workload:
    """Host to device: a mapped buffer is filled and copied, until the data has arrived. Wall clock.

    `mapping` maps the same buffer each time, and `creation` makes one that is mapped at creation.
    The copy is not timed alone: a mappable buffer may lie on the card, as wgpu's does, and its
    copy then crosses no bus.
    """
    return _upload(device, size, variant)


@uwgpu.benchmark(
    unit="B/s", group="memory", axes=_size(64 * MiB), counts="The bytes received.", plots=[BY_SIZE]
)
def download(device: Capabilities, size: int) -> Workload:
    """Device to host: a copy to a mappable buffer, the mapping, and the copy out. Wall clock."""
    source = uwgpu.Input(uwgpu.Random("u32", size // 4))
    check = Expect(source, lambda initial, i: initial(source, i))
    return Workload(uwgpu.Download(source), amount=size, check=check)


@uwgpu.benchmark(
    unit="B/s",
    group="memory",
    axes=_size(64 * MiB),
    counts="The bytes copied, once.",
    plots=[BY_SIZE],
    in_default_suite=False,
)
def download_copy(device: Capabilities, size: int) -> Workload:
    """Only the device's part of `download`: the copy to a buffer that the host can map.

    That buffer is in the host's memory, so on a discrete card this is the rate of the bus.
    """
    source = uwgpu.Input(uwgpu.Random("u32", size // 4))
    check = Expect(source, lambda initial, i: initial(source, i))
    return Workload(uwgpu.Stage(source), amount=size, check=check, cold=False)


@uwgpu.benchmark(
    unit="B/s",
    group="memory",
    axes=_size(GiB),
    counts="The bytes read plus the bytes written: twice the size.",
    plots=[BY_SIZE],
)
def copy_command(device: Capabilities, size: int) -> Workload:
    """`copyBufferToBuffer`: the driver's own copy."""
    source = uwgpu.Input(uwgpu.Random("u32", size // 4))
    target = uwgpu.Output("u32", size // 4)
    check = Expect(target, lambda initial, i: initial(source, i))
    return Workload(uwgpu.Copy(source, target), amount=2 * size, check=check)
