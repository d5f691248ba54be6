"""Filters as the address of a page holds them."""

from typing import TypeVar
from urllib.parse import urlencode

from flask import request

from uwgpu_api_types.http import Query

from ..api.operations import read_query

Q = TypeVar("Q", bound=Query)


def read_filters(model: type[Q]) -> Q:
    """The address's filters. Other keys are the page's own, or what a shared link picked up."""
    return read_query(model, *(key for key in request.args if key not in model.model_fields))


def link(path: str, filters: Query, **changes: object) -> str:
    """An address with these filters. A change that is no filter is added as a key of its own."""
    fields = {key: changes.pop(key) for key in list(changes) if key in type(filters).model_fields}
    parts = filters.model_copy(update=fields).to_query(), urlencode(changes)
    return f"{path}?{'&'.join(filter(None, parts))}".rstrip("?")
