"""Filters as the address of a page holds them, and the addresses of other pages."""

from collections.abc import Iterable
from typing import TypeVar
from urllib.parse import urlencode

from flask import request
from pydantic import ValidationError

from uwgpu_api_types.http import Query

from ..errors import Invalid

Q = TypeVar("Q", bound=Query)

SWITCHES = ("software", "quick", "small", "unchecked")
"""The filters that say which results count, and not where they were measured."""


def read_filters(model: type[Q]) -> Q:
    """The address's filters. Other keys are the page's own, or what a shared link picked up."""
    pairs = [pair for pair in request.args.items(multi=True) if pair[0] in model.model_fields]
    try:
        return model.from_query(pairs)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        given = "” and “".join(value[:60] for value in request.args.getlist(name)[:3])
        raise Invalid(f"“{name}” cannot be “{given}”") from None


def link(path: str, filters: Query, **changes: object) -> str:
    """An address with these filters. A change that is no filter is added as a key of its own."""
    fields = {key: changes.pop(key) for key in list(changes) if key in type(filters).model_fields}
    parts = filters.model_copy(update=fields).to_query(), urlencode(changes, doseq=True)
    return f"{path}?{'&'.join(filter(None, parts))}".rstrip("?")


def here(**changes: object) -> str:
    """This page's address with some keys changed. An empty list takes its key away."""
    kept = [pair for pair in request.args.items(multi=True) if pair[0] not in changes]
    return _on_first_page(kept, changes.items())


def without(key: str, value: str) -> str:
    """This page's address, less one value of one filter."""
    return _on_first_page((p for p in request.args.items(multi=True) if p != (key, value)), ())


def _on_first_page(kept: Iterable[tuple[str, str]], added: Iterable[tuple[str, object]]) -> str:
    pairs = [*(pair for pair in kept if pair[0] != "page"), *added]
    return f"{request.path}?{urlencode(pairs, doseq=True)}".rstrip("?")


def device_page(name: str) -> str:
    """The name is in the query, as a path could not hold every name: `..` is one."""
    return f"/device?{urlencode({'name': name})}"
