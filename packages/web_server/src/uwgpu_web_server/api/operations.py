"""An operation is declared once: that reads its request, writes its reply and documents it."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import IO, Any, TypeVar

from flask import Blueprint, Response, request
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from uwgpu_api_types import Model
from uwgpu_api_types.footprint import fits_in_memory
from uwgpu_api_types.http import MAX_BODY_FOOTPRINT, MAX_BODY_VALUES, Query

from ..errors import Invalid
from .problems import HttpRefusal, invalid

Q = TypeVar("Q", bound=Query)
M = TypeVar("M", bound=Model)
View = TypeVar("View", bound=Callable[..., Any])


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
        if text.count(",") > MAX_BODY_VALUES or not fits_in_memory(text, MAX_BODY_FOOTPRINT):
            raise HttpRefusal(413, "it holds more values than one run may have", "body")
        return model.model_validate(from_json(text))
    except ValidationError as error:
        raise invalid(error) from None
    except ValueError as error:
        raise HttpRefusal(400, f"it is not JSON in UTF-8: {error}", "body") from None


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    name: str
    description: str
    query: type[Query] | None
    body: type[Model] | None
    reply: Any
    """A type that is sent as JSON, a media type, or None."""
    statuses: Mapping[int, str]
    headers: Mapping[str, Mapping[str, object]]
    bearer: bool


@dataclass
class Operations:
    blueprint: Blueprint
    declared: list[Operation] = field(default_factory=list)

    def __call__(
        self,
        route: str,
        reply: Any = None,
        statuses: Mapping[int, str] = {200: "The answer."},
        headers: Mapping[str, Mapping[str, object]] = {},
        bearer: bool = False,
        reads: type[Model] | None = None,
    ) -> Callable[[View], View]:
        """Decorates a view, whose arguments `query` and `body` are read as their annotations.

        It returns a Response, or a value of the type `reply`: its return annotation by default.
        `reads` is the body of a view that calls `read_body` itself.
        """
        method, path = route.split()

        def register(view: View) -> View:
            hints = inspect.get_annotations(view)
            query, body, returned = hints.get("query"), hints.get("body", reads), hints["return"]
            adapter = None if returned is Response else TypeAdapter(returned)

            def respond(**arguments: object) -> Response:
                read = read_query(query or Query)
                arguments |= {"query": read} if query else {}
                answer: Any = view(**arguments)
                if adapter:
                    return Response(adapter.dump_json(answer), mimetype="application/json")
                response: Response = answer
                return response

            name, description = view.__name__, inspect.getdoc(view) or ""
            rule = re.sub(r"\{(\w+)\}", r"<\1>", path)
            self.blueprint.add_url_rule(rule, name, respond, methods=[method])
            sent = returned if adapter else reply
            self.declared.append(
                Operation(
                    method, path, name, description, query, body, sent, statuses, headers, bearer
                )
            )
            return view

        return register
