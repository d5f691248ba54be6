"""A run: the one model for the saved file, the POST body and the browser."""

from datetime import UTC, datetime
from typing import Annotated, Self
from uuid import UUID, uuid4

from pydantic import AwareDatetime, Field, model_validator

from .base import Key, Model, Name, Text, at_most
from .context import Context
from .platforms import Platform
from .plots import Plot
from .result import Digest, Result
from .tuning import Rate, Tuning
from .upgrade import upgrade_platform, upgrade_result

SCHEMA_VERSION = 2
MAX_RESULTS = 20_000
MAX_WGSL = 4_000_000


class BenchmarkInfo(Model):
    """What a report needs to know of a benchmark."""

    group: Name
    description: Annotated[str, Field(max_length=20_000)] = ""
    counts: Text = ""
    """The counting rule."""
    byte_axes: Annotated[list[Key], at_most(32)] = []
    """The axes whose values are sizes in bytes."""
    plots: Annotated[list[Plot], at_most(32)] = []


class Run(Model):
    """Results measured together on one device."""

    schema_version: Annotated[int, Field(ge=1, le=SCHEMA_VERSION)] = SCHEMA_VERSION
    id: UUID = Field(default_factory=uuid4)
    created_at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    complete: bool = True
    """False if the run was interrupted, so that points which it planned have no result."""
    platform: Platform
    results: Annotated[list[Result], at_most(MAX_RESULTS)]
    benchmarks: Annotated[dict[Name, BenchmarkInfo], at_most(2_000)] = {}
    """Saved runs only."""
    shaders: Annotated[
        dict[Digest, Annotated[str, Field(max_length=MAX_WGSL)]], at_most(MAX_RESULTS)
    ] = {}
    """Each distinct executed WGSL text. Saved runs only."""
    context: Context | None = None
    """Saved runs only."""
    ceilings: Annotated[dict[Name, Rate], at_most(16)] = {}
    """The device's roofs, by their names: `memory` in B/s, others in FLOP/s. Saved runs only."""
    tuning: Annotated[list[Tuning], at_most(MAX_RESULTS)] = []
    """One search for each problem, whose finalists are the results. Saved runs only."""

    @model_validator(mode="after")
    def _upgrade(self) -> Self:
        """Format 1 is format 2 with fewer fields, so it is read as that and then filled in."""
        if self.schema_version == 1:
            upgrade_platform(self.platform)
            for result in self.results:
                upgrade_result(result)
            self.schema_version = SCHEMA_VERSION
        return self
