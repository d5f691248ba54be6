"""Parses a shader's directives and declarations.

A function's body is read only for its scopes, which tell what it uses of the module. Its
statements are the compiler's to judge, so new kinds of statement need no change here.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from . import dialects
from .syntax import (
    Access,
    Attributes,
    Binary,
    Call,
    Declaration,
    Directive,
    Expression,
    Function,
    Global,
    Literal,
    Name,
    Struct,
    Unary,
)
from .tokens import CLOSE, END, OPEN, ParseError, tokenize

T = TypeVar("T")

# WGSL demands brackets wherever this order would matter beyond arithmetic and comparison.
_OPERATORS_BY_PRECEDENCE = ("||", "&&", "| ^ &", "< > <= >= == !=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(_OPERATORS_BY_PRECEDENCE, 1)
    for operator in operators.split()
}
_SPELLING = {OPEN: "`<`", CLOSE: "`>`", END: END}
_NEVER_IN_A_BODY = frozenset({"fn", "#", "$", END})


class Parser:
    """A recursive-descent parser over one shader. Its result is `directives` and `globals`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens, self._offsets = tokenize(text)
        self._position = 0
        self.directives: list[Directive] = []
        self.globals: dict[str, Global] = {}
        try:
            while self._token != END:
                self._top_level()
        except RecursionError:
            raise self._error("this is nested too deeply") from None

    @property
    def _token(self) -> str:
        return self._tokens[self._position]

    @property
    def _offset(self) -> int:
        return self._offsets[self._position]

    def _error(self, problem: str) -> ParseError:
        return ParseError(problem, self._text, self._offset)

    def _unexpected(self, wanted: str) -> ParseError:
        token = self._token
        if token in ("#", "$", "import"):
            rest = self._text[self._offset :]
            if advice := dialects.advice(rest):
                return self._error(advice)
        return self._error(f"expected {wanted}, found {_SPELLING.get(token, f'`{token[:40]}`')}")

    def _accept(self, token: str) -> bool:
        found = self._tokens[self._position] == token
        if found:
            self._position += 1
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(_SPELLING.get(token, f"`{token}`"))

    def _identifier(self) -> str:
        token = self._token
        if not token.isidentifier():
            raise self._unexpected("a name")
        self._position += 1
        return token

    def _list(self, item: Callable[[], T], close: str) -> list[T]:
        """Items with commas between them, and perhaps after the last, up to a closing token."""
        items = []
        while not self._accept(close):
            items.append(item())
            if not self._accept(","):
                self._expect(close)
                break
        return items

    def _top_level(self) -> None:
        attributes = self._attributes()
        keyword, offset = self._token, self._offset
        if self._accept("enable") or self._accept("requires"):
            names = self._list(self._identifier, ";")
            end = self._offsets[self._position - 1] + 1
            self.directives.append(Directive(keyword, names, offset, end))
        elif self._accept("const_assert") or keyword == "diagnostic":
            self._expression()
            self._expect(";")
        elif self._accept("struct"):
            name = self._identifier()
            self._expect("{")
            self._declare(Struct(name, offset, self._list(self._typed_name, "}")))
        elif self._accept("fn"):
            self._declare(self._function(attributes))
        elif keyword in ("var", "const", "override", "alias"):
            self._declare(self._declaration(attributes))
        elif not self._accept(";"):
            raise self._unexpected("a declaration")

    def _declare(self, declared: Global) -> None:
        if self.globals.setdefault(declared.name, declared) is not declared:
            raise ParseError(f"{declared.name} is declared twice", self._text, declared.offset)

    def _attributes(self) -> Attributes:
        attributes = {}
        while self._accept("@"):
            if self._token == "if":
                raise self._error(dialects.WESL)
            name = self._identifier()
            attributes[name] = self._list(self._expression, ")") if self._accept("(") else []
        return attributes

    def _declaration(self, attributes: Attributes) -> Declaration:
        offset = self._offset
        keyword = self._name()
        declared = Declaration(keyword.text, self._identifier(), offset, attributes, None)
        declared.template = keyword.template
        if keyword.text == "alias":
            self._expect("=")
            declared.type = self._name()
        else:
            declared.type = self._name() if self._accept(":") else None
            declared.initializer = self._expression() if self._accept("=") else None
        self._expect(";")
        return declared

    def _typed_name(self) -> Declaration:
        """A struct's member or a function's parameter."""
        attributes = self._attributes()
        offset, name = self._offset, self._identifier()
        self._expect(":")
        return Declaration("", name, offset, attributes, self._name())

    def _function(self, attributes: Attributes) -> Function:
        offset, name = self._offset, self._identifier()
        parameters_offset = self._offset + 1
        self._expect("(")
        parameters = self._list(self._typed_name, ")")
        if self._accept("->"):
            self._attributes()
            self._name()
        self._attributes()
        body_offset = self._offset + 1
        self._expect("{")
        used = self._body(name, [parameter.name for parameter in parameters])
        return Function(name, offset, attributes, parameters, parameters_offset, body_offset, *used)

    def _body(self, function: str, parameters: Sequence[str]) -> tuple[set[str], set[str]]:
        """Reads up to the body's `}`. Returns its free names, and the members that it names."""
        tokens, position = self._tokens, self._position
        free: set[str] = set()
        members: set[str] = set()
        scopes = [("{", list(parameters))]  # What opened each scope, and the names declared in it.
        visible = Counter(parameters)
        declaring = ""  # A name comes into scope only at the end of its declaration.
        while scopes:
            token = tokens[position]
            if token in _NEVER_IN_A_BODY:
                self._position = position
                raise self._unexpected(f"the `}}` that ends {function}")
            position += 1
            if token in ("{", "for"):
                scopes.append((token, []))
            elif token == "}":
                visible.subtract(scopes.pop()[1])
                if scopes and scopes[-1][0] == "for":  # Its header's scope ends with its body.
                    visible.subtract(scopes.pop()[1])
            elif token == ";" and declaring:
                scopes[-1][1].append(declaring)
                visible[declaring] += 1
                declaring = ""
            elif token in ("let", "var", "const", "@"):
                self._position = position - 1
                if token == "@":
                    self._attributes()
                else:
                    self._name()
                    declaring = self._identifier()
                position = self._position
            elif token == "." and tokens[position].isidentifier():
                members.add(tokens[position])
                position += 1
            elif not visible.get(token):
                free.add(token)
        self._position = position
        return {token for token in free if token.isidentifier()}, members

    def _name(self) -> Name:
        text = self._identifier()
        return Name(text, self._list(self._expression, CLOSE) if self._accept(OPEN) else ())

    def _expression(self, weakest: int = 1) -> Expression:
        """An expression whose operators, outside brackets, have at least this precedence."""
        left = self._operand()
        while _PRECEDENCE.get(operator := self._token, 0) >= weakest:
            self._position += 1
            left = Binary(operator, left, self._expression(_PRECEDENCE[operator] + 1))
        return left

    def _operand(self) -> Expression:
        token = self._token
        operand: Expression
        if token in ("-", "!", "~", "*", "&"):
            self._position += 1
            return Unary(token, self._operand())
        if token in ("true", "false") or token.removeprefix(".")[:1].isdecimal():
            self._position += 1
            operand = Literal(token)
        elif token.isidentifier():
            operand = name = self._name()
            if self._accept("("):
                operand = Call(name, self._list(self._expression, ")"))
        elif self._accept("("):
            operand = self._expression()
            self._expect(")")
        else:
            raise self._unexpected("an expression")
        while self._token in (".", "["):
            if self._accept("."):
                operand = Access(operand, self._identifier())
            else:
                self._expect("[")
                operand = Access(operand, self._expression())
                self._expect("]")
        return operand
