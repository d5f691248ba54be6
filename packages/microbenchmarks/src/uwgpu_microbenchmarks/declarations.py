"""How the collection is presented: its groups, its headline figures and the device's portrait."""

from uwgpu.catalog.declarations import Group, HeadlineFigure, MemoryPeak, Roof, declare
from uwgpu.catalog.probes import Probe

from .architecture import portrait

declare(
    Group("memory", "Memory", "Bandwidth of buffers, textures and transfers"),
    Group("compute", "Compute", "Arithmetic peaks, from f32 to int8"),
    Group("algorithms", "Algorithms", "Matmul, convolution, reduction, scan, sort and histogram"),
    Group("ml", "ML", "The kernels of language-model inference"),
    Group("matrix", "Matrix units", "Peaks and products on subgroup matrices"),
    Group("dispatch", "Dispatch", "What it costs to launch work"),
    Group(
        "techniques",
        "Techniques",
        "Which of several ways to write a kernel wins on this device",
        in_headlines=False,
    ),
    Group(
        "architecture",
        "Architecture",
        "Caches, subgroups and the roofline; takes longer",
        in_headlines=False,
    ),
)

declare(
    HeadlineFigure("Copy bandwidth", ["buffer-to-buffer"]),
    HeadlineFigure("Read bandwidth", ["read-bandwidth"]),
    HeadlineFigure("f32 peak", [f"flops-f32-{s}" for s in ("scalar", "vec4", "mat4", "matvec")]),
    HeadlineFigure("f16 peak", [f"flops-f16-{s}" for s in ("vec4", "scalar", "mat4", "matvec")]),
    HeadlineFigure("int8 dot product", ["flops-i8-dp4a", "flops-i8-matvec-dp4a"]),
    HeadlineFigure("f32 matmul", ["matmul"]),
    HeadlineFigure("4-bit matvec", ["matvec-q4"]),
    HeadlineFigure("Dispatch overhead", ["dispatch-overhead"]),
)

declare(
    MemoryPeak("read-bandwidth"),
    MemoryPeak("write-bandwidth"),
    MemoryPeak("buffer-to-buffer"),
    MemoryPeak("gather"),
    MemoryPeak("scatter"),
    MemoryPeak("strided-read"),
    MemoryPeak("membw-per-thread"),
    MemoryPeak("membw-grid-stride"),
    MemoryPeak("buffer-to-texture"),
    MemoryPeak("texture-to-texture"),
    MemoryPeak("copy-command"),
)

declare(
    Roof("memory", ["read-bandwidth", "buffer-to-buffer"]),
    Roof("f32", ["flops-f32-scalar", "flops-f32-vec4"]),
    Roof("f16", ["flops-f16-vec4"], enable="f16"),
    Roof("matrix", ["flops-f16-matrix"], enable="chromium_experimental_subgroup_matrix"),
)

declare(
    Probe("Cache levels", ["cache-bandwidth", "memory-latency"], portrait.read_caches),
    Probe("Subgroup size", ["subgroup-ops"], portrait.read_subgroups),
    Probe("Bank conflict", ["bank-conflicts"], portrait.read_bank_conflicts),
    Probe("Divergence", ["branch-divergence"], portrait.read_divergence),
    Probe("Contended atomic", ["atomics"], portrait.read_contention),
    Probe("Roofline ridge", ["roofline"], portrait.read_ridge),
)
