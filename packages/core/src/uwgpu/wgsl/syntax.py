"""The syntax tree of a shader's declarations. An `offset` is a position in the shader's text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(eq=False, repr=False)
class Literal:
    text: str


@dataclass
class Name:
    """An identifier with its template list, if it has one. Types are written this way too."""

    text: str
    template: Sequence["Expression"] = ()


@dataclass(eq=False, repr=False)
class Call:
    callee: Name
    arguments: Sequence["Expression"]


@dataclass(eq=False, repr=False)
class Unary:
    operator: str
    operand: "Expression"


@dataclass(eq=False, repr=False)
class Binary:
    operator: str
    left: "Expression"
    right: "Expression"


@dataclass(eq=False, repr=False)
class Access:
    """`base[index]`, or `base.member` where `key` is the member's name."""

    base: "Expression"
    key: "Expression | str"


Expression: TypeAlias = Literal | Name | Call | Unary | Binary | Access
Attributes: TypeAlias = Mapping[str, Sequence[Expression]]


@dataclass(eq=False, repr=False)
class Declaration:
    """A `var`, `const`, `override` or `alias`, a struct's member, or a function's parameter."""

    keyword: str
    name: str
    offset: int
    attributes: Attributes
    type: Name | None
    initializer: Expression | None = None
    template: Sequence[Expression] = ()
    """The address space and access mode of a `var`."""


@dataclass(eq=False, repr=False)
class Struct:
    name: str
    offset: int
    members: Sequence[Declaration]


@dataclass(eq=False, repr=False)
class Function:
    name: str
    offset: int
    attributes: Attributes
    parameters: Sequence[Declaration]
    parameters_offset: int
    """Just after the `(` that opens the parameters."""
    body_offset: int
    """Just after the `{` that opens the body."""
    free_names: set[str]
    """The names that the body uses and that no parameter or local declaration hides."""
    members: set[str]
    """The names that follow a `.` in the body."""


@dataclass(eq=False, repr=False)
class Directive:
    """An `enable` or `requires`, which spans the text from `offset` up to `end`."""

    keyword: str
    names: Sequence[str]
    offset: int
    end: int


Global: TypeAlias = Declaration | Struct | Function
