"""What a shader declares, and what one of its entry points needs in order to run."""

import functools
import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..capabilities import feature_for
from ..errors import WorkloadError
from .syntax import Declaration, Function, Name
from .types import Layout, TextureType, Type

if TYPE_CHECKING:
    from .evaluation import Evaluator

Address: TypeAlias = tuple[int, int]
"""A binding's group and number."""

Constants: TypeAlias = Mapping[Any, float]
"""Values for overrides, each under its name or its `@id`."""


@dataclass(frozen=True)
class Variable:
    """A module-scope variable that is not private to a thread."""

    name: str
    type: Type
    space: str
    """`storage`, `uniform`, `immediate` or `workgroup`; empty for a texture or a sampler."""
    writable: bool
    """Whether it is a binding that the shader may write."""
    address: Address | None


@dataclass(frozen=True)
class EntryPoint:
    """A compute entry point, under one setting of the shader's overrides."""

    name: str
    workgroup_size: tuple[int, int, int]
    variables: Sequence[Variable]
    """Those that it uses, itself or through the functions that it calls."""
    constants: tuple[tuple[str, float], ...]
    """The overrides that were set, under the keys that WebGPU wants: the `@id` if there is one."""

    def variables_in(self, space: str) -> list[Variable]:
        return [variable for variable in self.variables if variable.space == space]


class Module:
    """One parsed shader. Get it from `parse`, which keeps the recent ones."""

    def __init__(self, text: str) -> None:
        # Imported here, so that commands that link no shader start sooner.
        from .evaluation import Evaluator
        from .parser import Parser

        parser = Parser(text)
        self.directives, self.globals = parser.directives, parser.globals
        self._functions = {g.name: g for g in self.globals.values() if isinstance(g, Function)}
        self._evaluator_for = functools.partial(Evaluator, text, self.globals)
        self._evaluator = self._evaluator_for({})
        self._entry_points: dict[object, EntryPoint] = {}
        self.addresses: dict[str, Address] = {}
        """Where each variable that is a binding is bound."""
        for declared in self._declared("var"):
            if "binding" in declared.attributes:
                group, number = (self._attribute(declared, name) for name in ("group", "binding"))
                self.addresses[declared.name] = group, number
        self.immediates = [d.name for d in self._declared("var") if _space(d) == "immediate"]
        """The variables whose values are recorded with the dispatch."""

    @property
    def features(self) -> set[str]:
        """The features of the device that its directives ask for."""
        asked = (feature_for(d.keyword, name) for d in self.directives for name in d.names)
        return {feature for feature in asked if feature}

    @functools.cached_property
    def members_named(self) -> set[str]:
        """Every name that follows a `.` in a function."""
        return {name for function in self._functions.values() for name in function.members}

    def entry_point(self, name: str | None, constants: Constants) -> EntryPoint:
        """The compute entry point of this name, or else the only one."""
        key = name, repr(constants)
        if key not in self._entry_points:
            self._entry_points[key] = self._resolve(self.entry_function(name), constants)
        return self._entry_points[key]

    def entry_function(self, name: str | None) -> Function:
        entries = [f for f in self._functions.values() if "compute" in f.attributes]
        if not entries:
            raise WorkloadError("the shader has no @compute entry point")
        chosen = [function for function in entries if name in (None, function.name)]
        if len(chosen) != 1:
            raise WorkloadError(f"`entry` must name one of {', '.join(f.name for f in entries)}")
        return chosen[0]

    def layout_of(self, declared: Declaration) -> Layout:
        """The type of a parameter or a member, with aliases resolved."""
        with self._evaluator.within(declared):
            return self._evaluator.layout(declared.type)

    def _declared(self, keyword: str) -> list[Declaration]:
        declarations = (g for g in self.globals.values() if isinstance(g, Declaration))
        return [declared for declared in declarations if declared.keyword == keyword]

    def _attribute(self, declared: Declaration, name: str) -> int:
        with self._evaluator.within(declared):
            if not declared.attributes.get(name):
                raise ValueError(f"it has no @{name}")
            return self._evaluator.integer(declared.attributes[name][0])

    def _resolve(self, function: Function, constants: Constants) -> EntryPoint:
        keys = self._override_keys()
        values = _by_name(constants, keys)
        evaluator = self._evaluator_for(values)
        for declared in self._declared("override"):
            if declared.name in values:
                with evaluator.within(declared):
                    dtype = evaluator.override_type(declared)
                _check_override(declared.name, values[declared.name], dtype)
        with evaluator.within(function):
            written = function.attributes.get("workgroup_size", ())
            if not 1 <= len(written) <= 3:
                raise ValueError("it needs a @workgroup_size of one to three sides")
            x, y, z, *_ = [*(evaluator.integer(side, least=1) for side in written), 1, 1]
        reached = self._reached_from(function)
        variables = [
            self._variable(declared, evaluator)
            for declared in self._declared("var")
            if declared.name in reached and _space(declared) != "private"
        ]
        settings = tuple((keys[name], float(value)) for name, value in values.items())
        return EntryPoint(function.name, (x, y, z), variables, settings)

    def _override_keys(self) -> dict[str, str]:
        return {
            declared.name: str(self._attribute(declared, "id"))
            if "id" in declared.attributes
            else declared.name
            for declared in self._declared("override")
        }

    def _reached_from(self, function: Function) -> set[str]:
        reached: set[str] = set()
        waiting = [function]
        while waiting:
            new = waiting.pop().free_names - reached
            reached |= new
            waiting += [self._functions[name] for name in new if name in self._functions]
        return reached

    def _variable(self, declared: Declaration, evaluator: "Evaluator") -> Variable:
        space, address = _space(declared), self.addresses.get(declared.name)
        with evaluator.within(declared):
            type = evaluator.type(declared.type)
            if address is None and space not in ("workgroup", "immediate"):
                raise ValueError("it has no @group and @binding")
        if isinstance(type, TextureType):
            writable = type.access not in ("", "read-only")
        else:
            writable = Name("read_write") in declared.template
        return Variable(declared.name, type, space, writable, address)


def _space(variable: Declaration) -> str:
    first = variable.template[0] if variable.template else None
    return first.text if isinstance(first, Name) else ""


def _by_name(constants: Constants, keys: Mapping[str, str]) -> dict[str, float]:
    """The constants, each under its override's name. `keys` gives each name's pipeline key."""
    names = {key: name for name, key in keys.items()} | {name: name for name in keys}
    values: dict[str, float] = {}
    for key, value in constants.items():
        if str(key) not in names:
            known = f"only {', '.join(keys)}" if keys else "nor any other"
            raise WorkloadError(f"the shader has no override {key!r}, {known}")
        name = names[str(key)]
        if name in values:
            raise WorkloadError(f"the override {name} is given twice")
        if not isinstance(value, numbers.Real | np.bool_) or not math.isfinite(value):
            raise WorkloadError(f"the override {name} takes a number, not {value!r}")
        values[name] = float(value)
    return values


def _check_override(name: str, value: float, dtype: np.dtype[Any]) -> None:
    """WebGPU would silently drop the fraction of a value for an integer."""
    if dtype.kind in "iu" and (
        value % 1 or not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    ):
        raise WorkloadError(f"the override {name} is {dtype}, which cannot hold {value:g}")


parse = functools.lru_cache(maxsize=256)(Module)
