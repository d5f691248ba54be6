"""Python functions that a page calls by name, with JSON in and out. Runs in the worker."""

import asyncio
import importlib
import inspect
import json
import os
import traceback
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import to_json

from uwgpu_api_types import RunFileError, first_problem

from ..catalog import registry
from ..errors import UsageError, UwgpuError

Function = TypeVar("Function", bound=Callable[..., Any])

_CALLS: dict[str, Callable[..., Any]] = {}
unloaded: list[str] = []
"""Why each of the users' files that did not load failed."""


def call(function: Function) -> Function:
    """Offers a function to pages. It may be async, or an async generator, whose items stream."""
    _CALLS[function.__name__] = function
    return function


@call
def start(modules: list[str], files: list[str]) -> None:
    for module in modules:
        importlib.import_module(module)
    for file in files:
        os.chdir(Path(file).parent)
        try:
            registry.load_file(file)
        except UsageError as error:
            unloaded.append(explain_loading(error))  # The built-in benchmarks must still run.


def explain_loading(error: UsageError) -> str:
    """Why a user's benchmark, which loads natively, may not load here."""
    return (
        f"{error} (in a browser or on Dawn, which have only the standard library, NumPy and "
        "pydantic, and the files that a benchmark imports or names in its strings)"
    )


async def dispatch(name: str, arguments: str, data: Any, emit: Callable[[str], None]) -> str:
    """Makes a call, and answers with its value or its error. `data` is a `Uint8Array`, if any."""
    try:
        keywords = json.loads(arguments) | ({"data": data.to_bytes()} if data is not None else {})
        value = _CALLS[name](**keywords)
        if inspect.isasyncgen(value):
            async with aclosing(value):
                async for item in value:
                    emit(to_json(item).decode())
            value = None
        elif inspect.isawaitable(value):
            value = await value
        return to_json({"value": value}).decode()
    except asyncio.CancelledError:
        return "{}"
    except Exception as error:
        return json.dumps({"error": {"name": type(error).__name__, "message": _message(error)}})


def _message(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return ": ".join(filter(None, first_problem(error)))
    if isinstance(error, UwgpuError | RunFileError):
        return str(error)
    return "".join(traceback.format_exception(error))
