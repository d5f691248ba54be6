"""Query strings: which results a question is about."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlencode

from pydantic import Field, field_validator

from ..base import Key, Label, Model, Name

Assignment = Annotated[str, Field(pattern=r"^[^=]+=.+$", max_length=300)]


class Query(Model):
    """A model that lives in a query string."""

    @classmethod
    def from_query(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """Reads decoded pairs. An empty value, as a form sends for "any", counts as absent."""
        given: dict[str, list[str]] = {}
        for key, value in pairs:
            if value or key not in cls.model_fields:
                given.setdefault(key, []).append(value)
        # A repeated key stays a list, which only `param` accepts.
        return cls.model_validate(
            {k: v if k == "param" or len(v) > 1 else v[0] for k, v in given.items()}
        )

    def to_query(self) -> str:
        fields: dict[str, Any] = self.model_dump(exclude_defaults=True)
        return urlencode({k: "true" if v is True else v for k, v in fields.items()}, doseq=True)


class Filters(Query):
    """Narrows the results by where and how they were measured. Case does not count."""

    vendor: Label | None = None
    device: Label | None = Field(None, description="The model, or vendor and architecture.")
    backend: Label | None = None
    os: Label | None = None
    browser: Label | None = Field(None, description="`Firefox`, or `Firefox 153`.")
    host: Literal["native", "browser"] | None = None
    software: bool = Field(False, description="Also count software adapters.")
    quick: bool = Field(False, description="Also count `--quick` runs.")
    small: bool = Field(False, description="Also count peak bandwidths from under 128 MiB.")
    unchecked: bool = Field(False, description="Count unchecked shaders instead of checked ones.")

    @field_validator("host", mode="before")
    @classmethod
    def _in_any_case(cls, given: object) -> object:
        return given.lower() if isinstance(given, str) else given


class BenchmarkFilters(Filters):
    """Narrows the results of one benchmark."""

    version: int | None = Field(
        None, ge=1, le=1_000_000, description="The kernel's version. Default: the current one."
    )
    param: list[Assignment] = Field(
        [], max_length=32, description="An axis and its value, as `size=1GiB`. Repeatable."
    )


class StatsQuery(BenchmarkFilters):
    limit: int = Field(500, ge=1, le=2_000, description="The most rows in each list.")


class RankQuery(BenchmarkFilters):
    """An axis that `param` does not name is at its default."""

    value: float = Field(gt=0, le=1e40, description="In the benchmark's unit.")


class RecommendationQuery(BenchmarkFilters):
    axis: Key = "workgroup"


class ExportQuery(BenchmarkFilters):
    """Everything that is stored, less what a given filter rules out."""

    benchmark: Name | None = None
    ranked: bool = Field(False, description="Only what the statistics count under these filters.")


class RecentQuery(Query):
    limit: int = Field(20, ge=1, le=200)
