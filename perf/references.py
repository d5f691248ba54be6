"""The card's own ceilings through PyTorch, in the units of the benchmarks that they stand beside.

They are timed as µwgpu times: back-to-back calls in batches of 10 ms, and the best batch counts.
"""

import math
import time
from functools import partial

import torch

torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True


def seconds(call) -> float:
    def batch(calls: int) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(calls):
            call()
        end.record()
        end.synchronize()
        time.sleep(0.002)
        return start.elapsed_time(end) / 1e3 / calls

    batch(2)
    calls = math.ceil(0.011 / batch(3))
    return min(batch(calls) for _ in range(5))


def _random_words(n: int) -> torch.Tensor:
    return torch.randint(-(2**31), 2**31 - 1, (n,), device="cuda", dtype=torch.int32)


def thrust_sort(n: int) -> float:
    """Keys a second of CUDA's own sort of u32, through Thrust, less the time to restore them."""
    import cupy

    unsorted = _random_words(n)
    words = torch.empty_like(unsorted)
    keys = cupy.asarray(words).view(cupy.uint32)  # The same memory.
    restore = partial(words.copy_, unsorted)

    def restore_and_sort() -> None:
        restore()
        keys.sort()

    return n / (seconds(restore_and_sort) - seconds(restore))


def references() -> dict[str, float]:
    n = 2**28
    a = torch.rand(n, device="cuda")
    b = torch.empty_like(a)
    rates = {
        "torch.sum": 4 * n / seconds(a.sum),
        "copy_": 8 * n / seconds(lambda: b.copy_(a)),
        "fill_": 4 * n / seconds(lambda: b.fill_(1.5)),
    }
    for power in (25, 28):
        rates[f"torch.cumsum 2^{power}"] = 2**power / seconds(counterpart("scan", n=2**power))
    for side in (1000, 1024, 2049, 3001, 4096):
        rates[f"cuBLAS {side}"] = 2 * side**3 / seconds(counterpart("matmul", n=side))
    rates["cuDNN"] = 18 * 8192**2 / seconds(counterpart("convolution", n=8192, kernel=3))
    rates["torch.softmax"] = 8 * n / seconds(counterpart("softmax", rows=2**16, columns=2**12))
    rates["torch.argmax"] = 4 * n / seconds(counterpart("argmax", rows=2**13, columns=2**15))
    pinned = torch.empty(2**24, pin_memory=True)
    rates["pinned copy"] = 2**26 / seconds(lambda: pinned.copy_(a[: 2**24], non_blocking=True))
    rates["Thrust"] = thrust_sort(2**24)
    rates["torch.sort"] = 2**24 / seconds(counterpart("sort", n=2**24))
    rates["torch.histc"] = n / seconds(counterpart("histogram", n=n))
    narrow = counterpart("softmax", rows=500_000, columns=200)
    rates["torch.softmax 200"] = 8 * 500_000 * 200 / seconds(narrow)
    return rates


def counterpart(name: str, **sizes: int):
    """PyTorch's call for a benchmark at any size."""

    def random(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.rand(shape, device="cuda", dtype=dtype) * 2 - 1

    n = sizes.get("n", 0)
    match name:
        case "buffer-to-buffer":
            return partial(random(sizes["size"] // 4).copy_, random(sizes["size"] // 4))
        case "reduction":
            return random(n).sum
        case "scan":
            return partial(torch.cumsum, random(n), 0, out=random(n))
        case "sort":
            # PyTorch always sorts the indices along, and has no unsigned keys.
            return partial(torch.sort, _random_words(n), stable=True)
        case "histogram":
            return partial(torch.histc, random(n), 256, -1, 1)
        case "matmul":
            return partial(torch.mm, random(n, n), random(n, n), out=random(n, n))
        case "convolution":
            side = sizes["kernel"]
            image, kernel = random(1, 1, n, n), random(1, 1, side, side)
            return partial(torch.conv2d, image, kernel, padding=side // 2)
        case "softmax" | "argmax":
            return partial(getattr(torch, name), random(sizes["rows"], sizes["columns"]), 1)
        case "matvec-f16":
            weights = random(sizes["rows"], sizes["columns"], dtype=torch.half)
            return partial(torch.mv, weights, random(sizes["columns"], dtype=torch.half))
    raise KeyError(name)
