"""Asking where values rank, without sharing the run that they come from."""

from typing import Annotated

from pydantic import Field

from ..base import Model, Name, Values
from ..result import Status
from ..run import Run
from .filters import Filters
from .uploads import API, JSON_HEADERS, MAX_UPLOAD_RESULTS, Request


class Entry(Model):
    """As much of a result as it takes to place it."""

    benchmark: Name
    version: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    params: Values = {}
    resolved: Values = {}
    quick: bool = False
    unchecked: bool = False
    status: Status = "ok"
    amount: Annotated[float, Field(ge=1e-9, le=1e24)] | None = None
    value: Annotated[float, Field(ge=0, le=1e40)] | None


class Entries(Model):
    """Values to be placed. The server stores nothing of them."""

    software: bool = False
    """Whether a software adapter measured them."""
    entries: Annotated[list[Entry], Field(max_length=MAX_UPLOAD_RESULTS, fail_fast=True)]

    @classmethod
    def of(cls, run: Run) -> "Entries":
        return cls(
            software=run.platform.adapter_type == "software",
            entries=[Entry.model_validate(result, from_attributes=True) for result in run.results],
        )


class Rank(Model):
    """A value among other runs' results with the same benchmark, version and parameters."""

    position: int | None = None
    """1 is the fastest; equal values share a position. Null if the value is not ranked."""
    out_of: int | None = None
    """The others, and this one."""
    beats: float | None = None
    """The share of the others that are slower, from 0 to 1. Null if there is no other."""
    reason: str | None = None
    """Why the value is not ranked."""


class Ranks(Model):
    ranks: list[Rank]
    """One for each result or entry, in their order."""


def ranks_request(run: Run, filters: Filters | None = None) -> Request:
    """Asks for a run's ranks. Sends its values and parameters, but no id, platform or samples."""
    query = filters.to_query() if filters else ""
    path = f"{API}/ranks?{query}" if query else f"{API}/ranks"
    return Request("POST", path, dict(JSON_HEADERS), Entries.of(run).model_dump_json())
