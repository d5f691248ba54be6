"""Matrix units and attention beside CUDA on one NVIDIA card, with each goal.

`python perf/matrix.py` needs PyTorch, CuPy and Node. The matrix units are reached through Dawn.
"""

import math

import cupy
import torch

import uwgpu
from ceilings import bound, row
from references import seconds

MMA_LOOP = r"""
extern "C" __global__ void loop(const unsigned* factors, float* out, int trips) {
    unsigned f[6];
    for (int i = 0; i < 6; i++) f[i] = factors[threadIdx.x * 6 + i];
    float c[16][4] = {};
    for (int trip = 0; trip < trips; trip++) {
        #pragma unroll
        for (int i = 0; i < 16; i++) {
            asm volatile(
                "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                : "+f"(c[i][0]), "+f"(c[i][1]), "+f"(c[i][2]), "+f"(c[i][3])
                : "r"(f[0]), "r"(f[1]), "r"(f[2]), "r"(f[3]), "r"(f[4]), "r"(f[5]));
        }
    }
    float sum = 0;
    for (int i = 0; i < 16; i++) sum += c[i][0] + c[i][1] + c[i][2] + c[i][3];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}"""


def mma_sync_rate(blocks: int = 132 * 64, threads: int = 128, trips: int = 1024) -> float:
    kernel = cupy.RawKernel(MMA_LOOP, "loop")
    factors = (cupy.random.randint(0, 32, threads * 12) / 8 - 2).astype(cupy.float16)
    out = cupy.empty(blocks * threads, cupy.float32)
    time = seconds(lambda: kernel((blocks,), (threads,), (factors, out, cupy.int32(trips))))
    return blocks * threads / 32 * trips * 16 * (2 * 16 * 8 * 16) / time


def cublas_rate(n: int, dtype: str) -> float:
    if dtype == "i8":
        a, b = (torch.randint(-128, 128, (n, n), dtype=torch.int8, device="cuda") for _ in "ab")
        return 2 * n**3 / seconds(lambda: torch._int_mm(a, b.T))
    a, b = (torch.rand(n, n, dtype=torch.float16, device="cuda") * 4 - 2 for _ in "ab")
    return 2 * n**3 / seconds(lambda: a @ b.T)


def pytorch_attention_rate(n: int, causal: bool) -> float:
    q, k, v = (torch.rand(1, 32, n, 128, dtype=torch.float16, device="cuda") for _ in "qkv")
    attend = torch.nn.functional.scaled_dot_product_attention
    pairs = n * (n + 1) / 2 if causal else n * n
    return 4 * 32 * 128 * pairs / seconds(lambda: attend(q, k, v, is_causal=causal))


def measure(*names: str, unchecked: bool = False, **params: object) -> list[uwgpu.Result]:
    results = uwgpu.run(*names, params=params, dawn=True, unchecked=unchecked).results
    for result in results:
        if result.status != "ok":
            raise SystemExit(f"{result.benchmark} is {result.status}: {result.message}")
    return results


def against(name: str, ours: float, peer: str, theirs: float, goal: float | None = None) -> None:
    """A row whose goal, if it has one, is a rate and not a ratio."""
    row(name, ours, peer, theirs, None, "FLOP/s")
    if goal:
        bound(name, ours / 1e12, goal / 1e12, math.inf, "TFLOP/s")


def main() -> None:
    print(torch.cuda.get_device_name())
    f16, i8, prefill = measure("flops-f16-matrix", "flops-i8-matrix", "prefill-q4")
    row("flops-f16-matrix", f16.value, "mma.sync", mma_sync_rate(), 0.95, "FLOP/s")
    row("flops-i8-matrix", i8.value, "our f16", f16.value, None, "OP/s")
    against("prefill-q4, 2048 by 4096", prefill.value, "cuBLAS f16", cublas_rate(4096, "f16"))
    sizes = [4096, 1000, 3000, 8192]
    for result in measure("matmul-matrix", n=sizes, dtype=["f16", "i8"]):
        n, dtype = result.params["n"], result.params["dtype"]
        goal = 300e12 if (n, dtype) == (4096, "f16") else None
        against(f"matmul-matrix {dtype} {n}", result.value, "cuBLAS", cublas_rate(n, dtype), goal)
    (result,) = measure("matmul-matrix", n=4096, unchecked=True)
    against(
        "matmul-matrix f16 4096 unchecked", result.value, "cuBLAS", cublas_rate(4096, "f16"), 380e12
    )
    points = {"n": [4096, 777], "variant": ["plain", "matrix"], "causal": [False, True]}
    for result in measure("attention", **points):
        n, variant, causal = (result.params[axis] for axis in points)
        goal = {"plain": 40e12, "matrix": 120e12}[variant] if n == 4096 and not causal else None
        name = f"attention {variant} {n}{' causal' if causal else ''}"
        against(name, result.value, "PyTorch", pytorch_attention_rate(n, causal), goal)


if __name__ == "__main__":
    main()
