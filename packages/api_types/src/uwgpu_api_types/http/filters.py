"""Query strings: which results a question is about."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlencode

from pydantic import Field, ValidationInfo, field_validator

from ..base import Key, Label, Model, Name
from ..platforms import DeviceClass

Assignment = Annotated[str, Field(pattern=r"^[^=]+=.+$", max_length=300)]
Labels = Annotated[list[Label], Field(max_length=200)]
Host = Literal["native", "browser"]


def _listed(given: object) -> object:
    """One value, or none, as a list."""
    if given is None:
        return []
    return [given] if isinstance(given, str) else given


class Query(Model):
    """A model that lives in a query string."""

    @classmethod
    def from_query(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """Reads decoded pairs. An empty value, as a form sends for "any", counts as absent."""
        given: dict[str, list[str]] = {}
        for key, value in pairs:
            if value or key not in cls.model_fields:
                given.setdefault(key, []).append(value)
        # A repeated key stays a list, which a field of one value refuses.
        return cls.model_validate({k: v if len(v) > 1 else v[0] for k, v in given.items()})

    def to_query(self) -> str:
        fields: dict[str, Any] = self.model_dump(exclude_defaults=True)
        return urlencode({k: "true" if v is True else v for k, v in fields.items()}, doseq=True)


class PlatformFilters(Query):
    """Narrows by where results were measured. A repeated filter takes any of its values.

    Case does not count.
    """

    device_class: list[DeviceClass] = Field(
        [], max_length=3, description="Tablets count as phones."
    )
    vendor: Labels = []
    device: Labels = Field([], description="The model, or a name such as `Apple GPU on iOS`.")
    backend: Labels = []
    os: Labels = []
    browser: Labels = Field([], description="`Firefox`, or `Firefox 153`.")
    host: list[Host] = Field([], max_length=2)

    _one_or_more = field_validator("vendor", "device", "backend", "os", "browser", mode="before")(
        _listed
    )

    @field_validator("device_class", "host", mode="before")
    @classmethod
    def _in_any_case(cls, given: object, info: ValidationInfo) -> object:
        allowed, listed = (
            get_args(Host if info.field_name == "host" else DeviceClass),
            _listed(given),
        )
        if not isinstance(listed, list):
            return listed
        words = list(dict.fromkeys(str(word).lower() for word in listed))
        if not set(words) <= set(allowed):
            raise ValueError(f"it must be one of {', '.join(allowed)}")
        return words


class Filters(PlatformFilters):
    """Narrows the results by where and how they were measured."""

    software: bool = Field(False, description="Also count software adapters.")
    quick: bool = Field(False, description="Also count `--quick` runs.")
    small: bool = Field(False, description="Also count peak bandwidths from under 128 MiB.")
    unchecked: bool = Field(False, description="Count unchecked shaders instead of checked ones.")


class BenchmarkFilters(Filters):
    """Narrows the results of one benchmark."""

    version: int | None = Field(
        None, ge=1, le=1_000_000, description="The kernel's version. Default: the current one."
    )
    param: list[Assignment] = Field(
        [], max_length=200, description="An axis and its value, as `size=1GiB`. Repeatable."
    )

    _one_or_more_params = field_validator("param", mode="before")(_listed)


class StatsQuery(BenchmarkFilters):
    limit: int = Field(500, ge=1, le=2_000, description="The most rows in each list.")


class RankQuery(BenchmarkFilters):
    """An axis that `param` does not name is at its default."""

    value: float = Field(gt=0, le=1e40, description="In the benchmark's unit.")


class RecommendationQuery(BenchmarkFilters):
    axis: list[Key] = Field(
        [], max_length=32, description="Several are decided together. Default: the tuning axes."
    )

    _one_or_more_axes = field_validator("axis", mode="before")(_listed)


class ExportQuery(BenchmarkFilters):
    """Everything that is stored, less what a given filter rules out."""

    benchmark: Name | None = None
    ranked: bool = Field(False, description="Only what the statistics count under these filters.")


class RecentQuery(PlatformFilters):
    limit: int = Field(20, ge=1, le=200)
    offset: int = Field(0, ge=0, le=2**31, description="How many newer runs to pass over.")
