"""Reading a saved run."""

import json
import re

from pydantic import ValidationError

from .bounded_json import TooManyValues, parse_json
from .run import SCHEMA_VERSION, Run

MAX_FILE_BYTES = 256 * 2**20
MAX_FILE_FOOTPRINT = 640 * 2**20
"""Of a file once it is parsed: some 16 million samples, more than a saved run of that size has."""


class RunFileError(ValueError):
    """The data is not a run that this release can read. The message names the cause."""


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The field and the complaint of a validation error's first problem."""
    problem = error.errors(include_url=False, include_input=False)[0]
    field = ".".join(str(part)[:64] for part in problem["loc"])
    return field, problem["msg"].removeprefix("Value error, ")


def parse_run(data: bytes | str) -> Run:
    """A run from JSON in UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    if len(data) > MAX_FILE_BYTES:
        raise RunFileError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        # Each form replaces the one before, as any of them may be a quarter of the memory.
        data = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
        document = _document_in(data)
        del data
    except UnicodeDecodeError:
        raise RunFileError("it is not JSON text, or it is truncated within a character") from None
    except MemoryError:
        raise RunFileError("there is not enough memory to read it") from None
    if not isinstance(document, dict) or "schema_version" not in document:
        raise RunFileError("it is JSON, but not a µwgpu run: it has no schema_version")
    version = document["schema_version"]
    if isinstance(version, int) and version > SCHEMA_VERSION:
        raise RunFileError(
            f"it comes from a newer release (format {version}; this one reads up to "
            f"{SCHEMA_VERSION}): upgrade µwgpu"
        )
    try:
        return Run.model_validate(document)
    except ValidationError as error:
        field, complaint = first_problem(error)
        raise RunFileError(f"it is not a valid run: {field}: {complaint}") from None


def _document_in(text: str) -> object:
    try:
        return parse_json(text, MAX_FILE_FOOTPRINT)
    except TooManyValues as error:
        raise RunFileError(str(error)) from None
    except json.JSONDecodeError as error:
        raise RunFileError(_why_not_json(error)) from None
    except (ValueError, RecursionError):
        raise RunFileError("it is not a µwgpu run: it is not JSON that can be read") from None


def _why_not_json(error: json.JSONDecodeError) -> str:
    first = re.search(r"\S", error.doc)
    if not first:
        return "it is empty"
    if first[0] != "{":
        return "it is not a µwgpu run: it is not JSON"
    return f"it is truncated or damaged at line {error.lineno}, column {error.colno}"
