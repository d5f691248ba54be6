"""Sending a run to a server, and what the server answers."""

import secrets
from dataclasses import dataclass
from typing import Annotated, Self
from uuid import UUID

from pydantic import AwareDatetime, ConfigDict, Field, JsonValue, ValidationError, model_validator
from pydantic_core import to_json

from ..base import Model, at_most
from ..result import Result, derive_value
from ..run import SCHEMA_VERSION, Run
from .public import public_fields

API = "/api/v1"
MAX_BODY_BYTES = 16 * 2**20
MAX_BODY_FOOTPRINT = 192 * 2**20
"""Of a body once it is parsed. The most results that a run may have come to some 130 MiB."""
MAX_BODY_VALUES = 2_500_000
"""More samples than `MAX_BODY_BYTES` hold as a timer gives them, with five digits or more."""
MAX_UPLOAD_RESULTS = 10_000
SECRET_HEADER = "Delete-Secret"
SECRET_PATTERN = r"^[A-Za-z0-9_-]{32,128}$"
RETRY_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
"""After one of these, or no answer at all, the same request may be sent again."""


_EXAMPLE: JsonValue = {
    "schema_version": SCHEMA_VERSION,
    "id": "3f0c1c1e-5b0a-4c57-9d55-0c6f5d1b7a10",
    "created_at": "2027-01-01T12:00:00Z",
    "platform": {"host": "native", "device": "Example GPU", "adapter_type": "discrete"},
    "results": [
        {
            "benchmark": "my-copy",
            "params": {"size": "auto", "workgroup": 256},
            "resolved": {"size": 2**30},
            "status": "ok",
            "unit": "B/s",
            "amount": 2**31,
            "samples": [0.0051, 0.005, 0.0052],
            "timer": "gpu",
        }
    ],
}


class UploadedResult(Result):
    """A result without `stats`, which would be a third of the work of reading an upload."""

    @model_validator(mode="after")
    def _derive(self) -> Self:
        if self.status == "ok" and self.samples and self.amount and self.timer:
            value = derive_value(self.unit, self.amount, min(self.samples))
            self.__dict__.update(value=value, stats=None)
            return self
        return super()._derive()  # type: ignore[operator, no-any-return]


class Upload(Run):
    """A run as a server takes it. What only a saved run has, such as messages, is dropped."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    schema_version: Annotated[int, Field(ge=1, le=SCHEMA_VERSION)] = 1
    id: UUID
    created_at: AwareDatetime
    results: Annotated[  # type: ignore[assignment]
        list[UploadedResult], Field(min_length=1), at_most(MAX_UPLOAD_RESULTS)
    ]


class Unranked(Model):
    """Results that are stored, but are not in the default rankings."""

    reason: str
    results: list[int]
    """Their places in the run's `results`."""


class Receipt(Model):
    """The run is committed."""

    id: UUID
    url: str
    """The run's page, relative to the server."""
    secret: Annotated[str, Field(pattern=SECRET_PATTERN)] | None
    """Deletes the run. A repeat gets it only if it sent the same `Delete-Secret` as the first."""
    results: int
    ranked: int
    unranked: list[Unranked]


class Problem(Model):
    """The body of every error."""

    error: str
    field: str | None = None
    """The field, filter or header at fault, such as `results.3.samples.0`."""

    def __str__(self) -> str:
        return f"{self.field}: {self.error}" if self.field else self.error

    @classmethod
    def read(cls, status: int, body: bytes | str) -> "Problem":
        """The problem in an error reply, which a proxy may have written instead of the server."""
        try:
            return cls.model_validate_json(body)
        except ValidationError:
            return cls(error=f"the server answered with status {status}")


@dataclass(frozen=True)
class Request:
    """What `fetch` or `urllib` needs. The path is relative to the server."""

    method: str
    path: str
    headers: dict[str, str]
    body: str | None = None


JSON_HEADERS = {"Content-Type": "application/json"}


def new_secret() -> str:
    return secrets.token_hex(16)


class NotShareable(ValueError):
    """A run is not to be sent. The message says why."""


def upload_request(run: Run, secret: str) -> Request:
    """Shares the public fields of a run, or raises `NotShareable`.

    Keep `secret` before sending, and send the same one on every retry: the run can then be
    deleted even if the first reply never arrives.
    """
    if all(result.value is None for result in run.results):
        raise NotShareable("no result of the run has a rate")
    if len(run.results) > MAX_UPLOAD_RESULTS:
        raise NotShareable(f"a server takes at most {MAX_UPLOAD_RESULTS:,} results in one run")
    body = to_json(public_fields(run))
    if len(body) > MAX_BODY_BYTES:
        raise NotShareable(f"a server takes at most {MAX_BODY_BYTES >> 20} MiB of one run")
    return Request("POST", f"{API}/runs", {**JSON_HEADERS, SECRET_HEADER: secret}, body.decode())


def delete_request(run_id: UUID | str, secret: str) -> Request:
    return Request("DELETE", f"{API}/runs/{run_id}", {"Authorization": f"Bearer {secret}"})


def run_page(run_id: UUID | str) -> str:
    return f"/runs/{run_id}"
