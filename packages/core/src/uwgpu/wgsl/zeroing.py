"""Adds code that zeroes workgroup memory, for a host that does not do as WGSL promises.

All the threads of a workgroup share the work, as they do under Dawn. The additions stand on the
entry point's own lines and after the last line, so a compiler's line numbers stay right.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..quantities import ceil_div
from .module import Constants, Module, parse
from .syntax import Declaration, Function, Name, Struct
from .types import Layout

_FUNCTION = "uwgpu_zero_workgroup_memory"
_THREAD = "uwgpu_thread"
_INDEX = "uwgpu_index"
_MOST_UNROLLED = 16
"""wgpu gives every loop a counter of its own, so a few trips are cheaper written out."""


class _Leaf(NamedTuple):
    """A scalar, vector, matrix or atomic, in every element of the arrays around it."""

    path: str
    """How to reach it, with `{}` for each array index: `tile[{}].sums[{}]`."""
    counts: tuple[int, ...]
    layout: Layout


def with_zeroed_workgroup_memory(wgsl: str, entry: str, constants: Constants) -> str:
    """The shader, with its entry point first zeroing the workgroup variables that it uses."""
    module = parse(wgsl)
    entry_point = module.entry_point(entry, constants)
    threads = math.prod(entry_point.workgroup_size)
    stores = [
        statement
        for variable in entry_point.variables_in("workgroup")
        if isinstance(variable.type, Layout)
        for leaf in _leaves(variable.name, (), variable.type)
        for statement in _zero(leaf, threads)
    ]
    if not stores:
        return wgsl
    function = module.entry_function(entry)
    thread = _thread_index(function, module)
    parameter = "" if thread else f"@builtin(local_invocation_index) {_THREAD}: u32, "
    return "".join(
        [
            wgsl[: function.parameters_offset],
            parameter,
            wgsl[function.parameters_offset : function.body_offset],
            f" {_FUNCTION}({thread or _THREAD}); ",
            wgsl[function.body_offset :],
            f"\nfn {_FUNCTION}({_THREAD}: u32) {{\n",
            *(f"    {statement}\n" for statement in stores),
            "    workgroupBarrier();\n}\n",
        ]
    )


def _thread_index(function: Function, module: Module) -> str | None:
    """An expression for `local_invocation_index`, if the entry point already receives it."""
    for parameter in function.parameters:
        if _is_thread_index(parameter):
            return parameter.name
        declared = module.globals.get(module.layout_of(parameter).name)
        for member in declared.members if isinstance(declared, Struct) else ():
            if _is_thread_index(member):
                return f"{parameter.name}.{member.name}"
    return None


def _is_thread_index(declared: Declaration) -> bool:
    return Name("local_invocation_index") in declared.attributes.get("builtin", ())


def _leaves(path: str, counts: tuple[int, ...], layout: Layout) -> Iterator[_Leaf]:
    if layout.kind == "array" and layout.element:
        yield from _leaves(path + "[{}]", (*counts, layout.count), layout.element)
    elif layout.members:
        for name, member in layout.members.items():
            yield from _leaves(f"{path}.{name}", counts, member.layout)
    else:
        yield _Leaf(path, counts, layout)


def _zero(leaf: _Leaf, threads: int) -> Sequence[str]:
    """Statements by which neighbouring threads zero neighbouring copies of a leaf."""
    total = math.prod(leaf.counts)
    indices = [
        f"{_INDEX} / {math.prod(leaf.counts[depth + 1 :])}u % {count}u"
        for depth, count in enumerate(leaf.counts)
    ]
    place = leaf.path.format(*indices)
    store = f"{place} = {leaf.layout.name}();"
    if leaf.layout.kind == "atomic":
        store = f"atomicStore(&{place}, {min(leaf.layout.scalars)}());"
    if ceil_div(total, threads) > _MOST_UNROLLED:
        header = f"var {_INDEX} = {_THREAD}; {_INDEX} < {total}u; {_INDEX} += {threads}u"
        return [f"for ({header}) {{ {store} }}"]
    return [
        f"{{ let {_INDEX} = {_THREAD} + {first}u; if {_INDEX} < {total}u {{ {store} }} }}"
        for first in range(0, total, threads)
    ]
