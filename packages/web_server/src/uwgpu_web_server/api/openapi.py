"""The OpenAPI document, made from the operations and their models."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter

from uwgpu_api_types.http import Problem

from .operations import Operation

_PATH_SCHEMAS = {
    "id": {"type": "string", "format": "uuid"},
    "name": {"type": "string"},
}


def document(operations: Sequence[Operation]) -> dict[str, Any]:
    types = [Problem, *(t for o in operations for t in (o.body, o.reply))]
    references, definitions = TypeAdapter.json_schemas(
        [(t, "validation", TypeAdapter(t)) for t in types if t and not isinstance(t, str)],
        ref_template="#/components/schemas/{model}",
    )

    def content(kind: Any) -> dict[str, Any]:
        if isinstance(kind, str):
            return {"content": {kind: {}}}
        return {"content": {"application/json": {"schema": references[kind, "validation"]}}}

    paths: dict[str, dict[str, Any]] = {}
    for operation in operations:
        summary, _, description = operation.description.partition("\n\n")
        replies = {
            str(status): {"description": meaning} | (content(kind) if kind else {})
            for status, meaning in operation.statuses.items()
            for kind in [Problem if status >= 400 else operation.reply]
        }
        replies["4XX"] = {"description": "Refused. A 429 has Retry-After.", **content(Problem)}
        replies["503"] = {"description": "Try again after Retry-After.", **content(Problem)}
        described: dict[str, Any] = {
            "operationId": operation.name,
            "summary": summary,
            "description": description,
            "parameters": _parameters(operation),
            "requestBody": operation.body and {"required": True, **content(operation.body)},
            "responses": replies,
            "security": operation.bearer and [{"bearer": []}],
        }
        methods = paths.setdefault(operation.path, {})
        methods[operation.method.lower()] = {key: part for key, part in described.items() if part}
    return {
        "openapi": "3.1.0",
        "info": {"title": "µwgpu results", "version": "1"},
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _parameters(operation: Operation) -> list[dict[str, Any]]:
    def parameter(name: str, place: str, schema: Any, required: bool = False) -> dict[str, Any]:
        described = {"description": schema["description"]} if "description" in schema else {}
        return {"name": name, "in": place, "required": required, "schema": schema, **described}

    names = re.findall(r"\{(\w+)\}", operation.path)
    listed = [parameter(name, "path", _PATH_SCHEMAS[name], True) for name in names]
    listed += [parameter(name, "header", schema) for name, schema in operation.headers.items()]
    query = operation.query.model_json_schema() if operation.query else {}
    for name, schema in query.get("properties", {}).items():
        if "anyOf" in schema:  # A query string has no null: the key is left out instead.
            schema |= schema.pop("anyOf")[0]
            del schema["default"]
        listed.append(parameter(name, "query", schema, name in query.get("required", ())))
    return listed
