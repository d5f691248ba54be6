"""`--remote`: a command runs once for each device that opens its link."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from uwgpu import UsageError, UwgpuError

from .arguments import option
from .saving import STANDARD_OUTPUT, check_writable
from .terminal import printable

_FLAGS = {
    "remote": Annotated[
        bool | None, option("--remote", "Print a link, and measure in the browser that opens it.")
    ],
    "devices": Annotated[
        int | None,
        option("--devices", "Let this many devices open it; each has a run. Default: 1.", "N"),
    ],
    "listen": Annotated[
        str | None,
        option("--listen", "The link's address. Default: this machine's.", "ADDRESS[:PORT]"),
    ],
}


def with_remote_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags above. Its own `remote` gets one device's seat, or None."""

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def wrapped(remote: bool | None, devices: int | None, listen: str | None, **given: Any) -> None:
        if remote:
            _run_on_each_device(command, 1 if devices is None else devices, listen, given)
        elif devices is not None or listen is not None:
            raise UsageError("--devices and --listen need --remote")
        else:
            command(**given)

    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name == "remote":
            parameters += [parameter.replace(name=n, annotation=a) for n, a in _FLAGS.items()]
        else:
            parameters.append(parameter)
    vars(wrapped)["__signature__"] = inspect.Signature(parameters)
    wrapped.__annotations__ = {}
    return wrapped


def _run_on_each_device(
    command: Callable[..., None], devices: int, listen: str | None, given: dict[str, Any]
) -> None:
    try:
        from uwgpu.hosts.remote.link import Link, LinkExpired
    except ModuleNotFoundError:
        raise UsageError(
            "--remote needs the `remote` extra: pip install cryptography segno"
        ) from None
    status = 0
    with closing(Link(command.__name__, devices, listen)) as link:
        for seat, own in zip(link.seats, _own_files(given.get("json"), devices), strict=True):
            try:
                command(**given | own, remote=seat)
            except typer.Exit as ended:
                status = max(status, ended.exit_code)
            except (UsageError, LinkExpired):
                raise
            except UwgpuError as error:  # One device's failure does not cost the others their run.
                print(f"error: {printable(str(error))}", file=sys.stderr)
                status = max(status, 1)
            seat.release()
    if status:
        raise typer.Exit(status)


def _own_files(json: str | None, devices: int) -> list[dict[str, str]]:
    """Each device's `--json`, if it needs one of its own: `run.json` gives `run-1.json`."""
    if json is None or devices == 1:
        return [{}] * devices
    if json == STANDARD_OUTPUT:
        raise UsageError("each device has a run of its own, so --json needs a file's name")
    check_writable(json)
    path = Path(json).absolute()
    return [{"json": str(path.with_stem(f"{path.stem}-{n + 1}"))} for n in range(devices)]
