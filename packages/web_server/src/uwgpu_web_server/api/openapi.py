"""The OpenAPI document, which SpecTree makes from the operations and their models."""

from collections.abc import Sequence
from typing import Any

from flask import Flask
from spectree import Response, SpecTree

from uwgpu_api_types.http import Problem

from .operations import Operation

_REFUSALS = (400, 401, 403, 404, 413, 415, 422, 431)
_ANY_OPERATION = {429: "Too many requests; see Retry-After.", 503: "Try again after Retry-After."}


def document(operations: Sequence[Operation]) -> dict[str, Any]:
    """Describes the operations on an app that serves nothing.

    SpecTree's own wrappers would read a whole body before its size is checked, and a whole export
    before it is sent.
    """
    tree = SpecTree(
        "flask",
        title="µwgpu results",
        version="1",
        mode="strict",
        annotations=False,
        validation_error_model=Problem,
        naming_strategy=lambda model: model.__name__,
        nested_naming_strategy=lambda _parent, child: child,
        security_schemes=[{"name": "bearer", "data": {"type": "http", "scheme": "bearer"}}],
    )
    app = Flask(__name__, static_folder=None)
    for operation in operations:
        describe = tree.validate(
            query=operation.query,
            json=operation.body,
            headers=operation.headers,
            resp=_replies(operation),
            security=operation.security,
            operation_id=operation.view.__name__,
        )
        app.route(operation.rule, methods=[operation.method])(describe(operation.view))
    tree.register(app)
    with app.app_context():
        described: dict[str, Any] = tree.spec
    return described


def _replies(operation: Operation) -> Response:
    meanings = dict.fromkeys(_REFUSALS, "Refused.") | _ANY_OPERATION | dict(operation.statuses)
    return Response(
        **{
            f"HTTP_{status}": (Problem if status >= 400 else operation.reply, meaning)
            for status, meaning in meanings.items()
        }
    )
