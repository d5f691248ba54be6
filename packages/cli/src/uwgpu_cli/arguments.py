"""Arguments that several commands share, and the flags that the fields of `Options` become."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import typer

from uwgpu import Options, UsageError
from uwgpu.catalog.axes import fold_name
from uwgpu.quantities import parse_number

Command = TypeVar("Command", bound=Callable[..., None])


Workgroups = Annotated[
    list[str] | None,
    typer.Option(
        "--workgroup",
        "-w",
        metavar="SHAPE",
        help="Workgroup shape, such as 256 or 16,16. Repeat it for several.",
    ),
]
Params = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        "-p",
        metavar="NAME=VALUES",
        help="An axis's values, such as size=1MiB,64MiB. Repeat it for several; lists multiply.",
    ),
]
Only = Annotated[
    list[str] | None,
    typer.Option(
        "--only",
        metavar="NAME|GLOB",
        help="Only this of the targets' benchmarks, as of a file's. Repeat it for several.",
    ),
]

Browser = Annotated[
    str | None,
    typer.Option(
        "--browser",
        metavar="NAME|PATH",
        help="Measure in chromium, chrome, edge, firefox or a path.",
    ),
]
Headed = Annotated[bool, typer.Option("--headed", help="Show the browser's window.")]
Dawn = Annotated[
    bool, typer.Option("--dawn", help="Measure on Dawn, Chromium's WebGPU, with no browser.")
]
Timeout = Annotated[
    float | None,
    typer.Option(
        "--timeout",
        metavar="N",
        help="Seconds without progress that mean a hang. Default: 60; 120 in a browser or on Dawn.",
    ),
]
Sweep = Annotated[
    bool, typer.Option("--sweep", help="Run the declared grid of each axis that is not given.")
]

Json = Annotated[
    str | None,
    typer.Option("--json", metavar="FILE|-", help="Save the run; '-' is standard output."),
]
Labels = Annotated[
    list[str] | None,
    typer.Option(
        "--label",
        metavar="KEY=VALUE",
        help="Note this in the saved run, for `history`. Repeat it for several.",
    ),
]

_METAVARS = {"adapter": "TEXT|INDEX", "memory": "SIZE"}


def option(name: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, metavar=metavar)


def read_params(params: Sequence[str] | None, workgroups: Sequence[str] | None) -> dict[str, Any]:
    """`-p` and `-w` as `uwgpu.select` takes them."""
    # All the values of a name are gathered under the user's first spelling of it.
    spellings: dict[str, str] = {}
    given: dict[str, list[str]] = {}
    for param in params or ():
        name, equals, values = (part.strip() for part in param.partition("="))
        if not (name and equals and values):
            raise UsageError(f"-p takes NAME=VALUES, such as size=64MiB, not {param[:80]!r}")
        name = spellings.setdefault(fold_name(name), name)
        given.setdefault(name, []).append(values)
    read: dict[str, Any] = {name: ",".join(values) for name, values in given.items()}
    workgroup = spellings.get("workgroup", "workgroup")
    texts = [*given.get(workgroup, ()), *(workgroups or ())]
    if workgroups or len(texts) > 1:
        read[workgroup] = [shape for text in texts for shape in _shapes(text)]
    return read


def _shapes(text: str) -> list[str]:
    """A comma parts the sides of one shape, unless an x does that: 8x8,16x16 is two shapes."""
    return text.split(",") if "x" in text.lower() else [text]


def read_labels(labels: Sequence[str] | None) -> dict[str, str]:
    read = {}
    for label in labels or ():
        key, equals, value = (part.strip() for part in label.partition("="))
        if not (key and equals):
            raise UsageError(f"--label takes KEY=VALUE, such as runner=lab-1, not {label[:80]!r}")
        read[key] = value
    return read


def read_number(text: str) -> Fraction:
    """A number in any form that `-p` takes, and within the range of a float."""
    if abs(number := parse_number(text)) > 10**30:
        raise UsageError(f"{text} is beyond 1e30")
    return number


def _is_number(name: str) -> bool:
    kind = Options.model_fields[name].annotation
    return any(member in (int, float) for member in (kind, *get_args(kind)))


def _flag(name: str) -> inspect.Parameter:
    """The parameter from which Typer makes an option's flag. Unless it is given, it is None."""
    field = Options.model_fields[name]
    flag, text = f"--{name.replace('_', '-')}", field.description
    kind: object
    if field.annotation is bool:
        kind = Annotated[bool | None, typer.Option(flag, help=text)]
    else:
        if field.default is not None:
            text = f"{text} Default: {field.default}."
        metavar = _METAVARS.get(name, "N")
        if get_origin(field.annotation) is Literal:
            metavar = "|".join(get_args(field.annotation))
        kind = Annotated[str | None, typer.Option(flag, help=text, metavar=metavar)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)


def with_option_flags(command: Command) -> Command:
    """Shows Typer a flag for each field of `Options`, in place of the command's `**flags`."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
    flags = [_flag(name) for name in Options.model_fields]
    vars(command)["__signature__"] = signature.replace(parameters=[*own, *flags])
    return command


def read_options(flags: Mapping[str, object]) -> Options:
    """Options from the flags that were given. Numbers may be written as anywhere else."""
    given = {name: value for name, value in flags.items() if value is not None}
    for name in filter(_is_number, given):
        try:
            given[name] = float(read_number(str(given[name])))
        except UsageError as error:
            raise UsageError(f"--{name.replace('_', '-')}: {error}") from None
    try:
        return Options.of(**given)
    except UsageError as error:
        raise UsageError(f"--{error}") from None
