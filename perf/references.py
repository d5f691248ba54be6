"""The card's own ceilings through PyTorch, in the units of the benchmarks that they stand beside.

They are timed as µwgpu times: back-to-back calls in batches of 10 ms, and the best batch counts.
"""

import math
import time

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
        x, y = a[: 2**power], b[: 2**power]
        rates[f"torch.cumsum 2^{power}"] = 2**power / seconds(
            lambda x=x, y=y: torch.cumsum(x, 0, out=y)
        )
    for side in (1000, 1024, 2049, 3001, 4096):
        x, y, z = (torch.rand(side, side, device="cuda") * 2 - 1 for _ in range(3))
        rates[f"cuBLAS {side}"] = 2 * side**3 / seconds(lambda x=x, y=y, z=z: torch.mm(x, y, out=z))
    image, kernel = a[: 8192**2].view(1, 1, 8192, 8192), torch.rand(1, 1, 3, 3, device="cuda")
    rates["cuDNN"] = 18 * 8192**2 / seconds(lambda: torch.conv2d(image, kernel, padding=1))
    rates["torch.softmax"] = 8 * n / seconds(lambda: torch.softmax(a.view(-1, 4096), 1))
    rates["torch.argmax"] = 4 * n / seconds(lambda: torch.argmax(a.view(-1, 32768), 1))
    return rates
