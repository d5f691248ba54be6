"""Makes standard WGSL into what wgpu-native must be given to run it as the standard says."""

from ...wgsl.module import parse
from ...wgsl.syntax import Struct
from ...wgsl.zeroing import with_zeroed_workgroup_memory
from ..protocol import Kernel
from .features import IMPLICIT


def for_naga(kernel: Kernel) -> str:
    """A kernel's shader, with every line in its place."""
    wgsl = kernel.wgsl
    if "align" in wgsl:
        wgsl = _with_stated_alignments(wgsl)
    if kernel.zero_workgroup_memory:
        wgsl = with_zeroed_workgroup_memory(wgsl, kernel.entry, dict(kernel.constants))
    if not any(name in wgsl for name in IMPLICIT):
        return wgsl  # A `Compile` step times this call, so a shader is not parsed without need.
    # Directives come first in a shader, so the additions have not moved them.
    for directive in reversed(parse(kernel.wgsl).directives):
        kept = [name for name in directive.names if name not in IMPLICIT]
        text = f"{directive.keyword} {', '.join(kept)};" if kept else ""
        line_breaks = "\n" * wgsl.count("\n", directive.offset, directive.end)
        wgsl = "".join([wgsl[: directive.offset], text, line_breaks, wgsl[directive.end :]])
    return wgsl


def _with_stated_alignments(wgsl: str) -> str:
    """naga forgets that an `@align` inside a struct also aligns that struct inside another."""
    module = parse(wgsl)
    structs = [declared for declared in module.globals.values() if isinstance(declared, Struct)]
    members = [member for struct in structs for member in struct.members]
    if not any("align" in member.attributes for member in members):
        return wgsl
    for member in reversed(members):
        layout = module.layout_of(member)
        if layout.innermost.members and "align" not in member.attributes:
            wgsl = f"{wgsl[: member.offset]}@align({layout.align}) {wgsl[member.offset :]}"
    return wgsl
