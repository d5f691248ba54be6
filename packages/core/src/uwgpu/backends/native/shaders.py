"""Makes standard WGSL into what wgpu-native must be given to run it as the standard says."""

import re

from ...wgsl.module import parse
from ...wgsl.syntax import Struct
from ...wgsl.zeroing import with_zeroed_workgroup_memory
from ..protocol import Kernel
from .features import IMPLICIT

_SUBGROUP_ID = re.compile(
    r"@builtin\s*\(\s*subgroup_(?:invocation_)?id\s*\)\s*(\w+)\s*:\s*u32\s*,?"
)


def for_naga(kernel: Kernel) -> str:
    """A kernel's shader, with every line in its place."""
    wgsl = kernel.wgsl
    if "align" in wgsl:
        wgsl = _with_stated_alignments(wgsl)
    if kernel.zero_workgroup_memory:
        wgsl = with_zeroed_workgroup_memory(wgsl, kernel.entry, dict(kernel.constants))
    if "subgroup_" in wgsl:
        wgsl = _without_unused_subgroup_ids(wgsl, kernel.entry)
    if not any(name in wgsl for name in IMPLICIT):
        return wgsl  # A `Compile` step times this call, so a shader is not parsed without need.
    # Directives come first in a shader, so the additions have not moved them.
    for directive in reversed(parse(kernel.wgsl).directives):
        kept = [name for name in directive.names if name not in IMPLICIT]
        text = f"{directive.keyword} {', '.join(kept)};" if kept else ""
        line_breaks = "\n" * wgsl.count("\n", directive.offset, directive.end)
        wgsl = "".join([wgsl[: directive.offset], text, line_breaks, wgsl[directive.end :]])
    return wgsl


def _without_unused_subgroup_ids(wgsl: str, entry: str) -> str:
    """naga refuses them in a workgroup with rows, and onnxruntime declares one in every kernel."""
    from ...wgsl.tokens import without_comments

    function, bare = parse(wgsl).entry_function(entry), without_comments(wgsl)
    for found in _SUBGROUP_ID.finditer(bare, function.parameters_offset, function.body_offset):
        if not re.search(rf"\b{found[1]}\b", bare[function.body_offset :]):
            blanks = re.sub(r"\S", " ", found[0])
            wgsl = wgsl[: found.start()] + blanks + wgsl[found.end() :]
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
