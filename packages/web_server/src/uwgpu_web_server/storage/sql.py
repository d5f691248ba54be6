"""Pieces of SQL that many statements share."""

import json
import re
from collections.abc import Mapping


def literal(text: object) -> str:
    """A string for the statements that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def from_json(argument: str, columns: object) -> str:
    """A table from an argument that holds a JSON array of objects: the quickest way in.

    A key that an object lacks is null.
    """
    # Through `unnest`, or the planner would parse the text as a constant, several times slower.
    rows = f"unnest(from_json(text, {literal(json.dumps([columns]))}), max_depth := 2)"
    return f"(SELECT {rows} FROM (SELECT unnest([{argument}]) AS text))"


def mentioned(sql: str, arguments: Mapping[str, object]) -> dict[str, object]:
    """Those of the arguments that a statement names, as DuckDB refuses any others."""
    return {name: arguments[name] for name in re.findall(r"\$(\w+)", sql)}
