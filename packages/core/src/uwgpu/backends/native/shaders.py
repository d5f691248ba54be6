"""Makes standard WGSL into what wgpu-native must be given to run it as the standard says."""

from ...wgsl.module import parse
from ...wgsl.zeroing import with_zeroed_workgroup_memory
from ..protocol import Kernel
from .features import IMPLICIT


def for_naga(kernel: Kernel) -> str:
    """A kernel's shader, with every line in its place."""
    wgsl = kernel.wgsl
    if kernel.zero_workgroup_memory:
        wgsl = with_zeroed_workgroup_memory(wgsl, kernel.entry, dict(kernel.constants))
    if not any(name in wgsl for name in IMPLICIT):
        return wgsl  # A `Compile` step times this call, so a shader is not parsed without need.
    # Directives come first in a shader, so the zeroing has not moved them.
    for directive in reversed(parse(kernel.wgsl).directives):
        kept = [name for name in directive.names if name not in IMPLICIT]
        text = f"{directive.keyword} {', '.join(kept)};" if kept else ""
        line_breaks = "\n" * wgsl.count("\n", directive.offset, directive.end)
        wgsl = "".join([wgsl[: directive.offset], text, line_breaks, wgsl[directive.end :]])
    return wgsl
