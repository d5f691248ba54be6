"""An operation is declared once: that reads its request, writes its reply and documents it."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import IO, Any, TypeVar

from flask import Blueprint, Response, request
from pydantic import BaseModel, TypeAdapter, ValidationError

from uwgpu_api_types import Model
from uwgpu_api_types.bounded_json import TooManyValues, parse_json
from uwgpu_api_types.http import MAX_BODY_FOOTPRINT, MAX_BODY_VALUES, Query

from ..errors import Invalid
from .problems import HttpRefusal, invalid

Q = TypeVar("Q", bound=Query)
M = TypeVar("M", bound=Model)
View = TypeVar("View", bound=Callable[..., Any])

_SMALL_BODY = 2**18
"""So short a body cannot take much memory, and goes to pydantic's quicker parser unchecked."""


def read_query(model: type[Q], *ignored: str) -> Q:
    """The current request's query string as a model. Refuses a key that neither knows."""
    for key in request.args.keys() - model.model_fields.keys() - set(ignored):
        known = ", ".join(model.model_fields).replace("param", "param=AXIS=VALUE") or "none"
        raise Invalid(f"unknown filter; this takes {known}", key[:64])
    try:
        return model.from_query(p for p in request.args.items(multi=True) if p[0] not in ignored)
    except ValidationError as error:
        raise invalid(error) from None


def body_reader(model: type[M]) -> Callable[[], M]:
    """A function that reads the current request's body as a model, from any thread."""
    # Another site's page cannot send this type without the server's consent.
    if not request.is_json:
        raise HttpRefusal(415, "it must be application/json", "Content-Type")
    return functools.partial(_read_body, request.stream, model)


def _read_body(stream: IO[bytes], model: type[M]) -> M:
    try:
        text = stream.read().decode("utf-8-sig")
        if len(text) <= _SMALL_BODY:
            return model.model_validate_json(text)
        if text.count(",") > MAX_BODY_VALUES:
            raise TooManyValues(f"it holds more than {MAX_BODY_VALUES:,} values")
        return model.model_validate(parse_json(text, MAX_BODY_FOOTPRINT))
    except ValidationError as error:
        raise invalid(error) from None
    except TooManyValues as error:
        raise HttpRefusal(413, str(error), "body") from None
    except (ValueError, RecursionError):
        raise HttpRefusal(400, "it is not JSON in UTF-8", "body") from None


@dataclass(frozen=True)
class Operation:
    """One method on one path, with all that the OpenAPI document says of it."""

    method: str
    rule: str
    view: Callable[..., Any]
    query: type[Query] | None
    headers: type[BaseModel] | None
    body: type[Model] | None
    reply: Any
    """The type that is sent as JSON, or None for a file or an empty reply."""
    statuses: Mapping[int, str]
    security: Any


@dataclass
class Operations:
    """A decorator that adds views to a blueprint, and remembers them for the document."""

    blueprint: Blueprint
    declared: list[Operation] = field(default_factory=list)

    def __call__(
        self,
        route: str,
        statuses: Mapping[int, str] = {200: "The answer."},
        *,
        headers: type[BaseModel] | None = None,
        body: type[Model] | None = None,
        reply: type[Model] | None = None,
        security: Any = None,
    ) -> Callable[[View], View]:
        """Decorates a view, for a route such as `GET /runs/<id>`.

        An argument `query` is read as the model that it is annotated with. What the view returns
        is sent as JSON, unless it is a Response; `reply` is then the model that this holds.
        `headers` and `body` are for the document: the view reads them itself.
        """
        method, rule = route.split()

        def register(view: View) -> View:
            hints = inspect.get_annotations(view)
            query, returned = hints.get("query"), hints["return"]
            adapter = None if returned is Response else TypeAdapter(returned)

            def respond(**arguments: object) -> Any:
                given = read_query(query or Query)
                answer = view(query=given, **arguments) if query else view(**arguments)
                if adapter:
                    return Response(adapter.dump_json(answer), mimetype="application/json")
                return answer

            self.blueprint.add_url_rule(rule, view.__name__, respond, methods=[method])
            sent = returned if adapter else reply
            self.declared.append(
                Operation(method, rule, view, query, headers, body, sent, statuses, security)
            )
            return view

        return register
