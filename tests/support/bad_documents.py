"""Large bad documents, generated for every list, map and object that a model has."""

import json
import typing

from pydantic import BaseModel

from support.server import make_result, make_run
from uwgpu_api_types.bounded_json import fits_in_memory

_HOLE = "the place of the fault"


def full_run():
    """A valid run in which every list and map of models has an item."""
    result = make_result(
        passes=[{"name": "p", "seconds": 1}],
        work={},
        bound={"roof": "r", "share": 1},
        checked={"elements": 1, "of": 1, "iterations": 1},
        stats=dict.fromkeys(["min", "max", "mean", "median", "stddev", "ci95"], 1),
    )
    info = {"group": "g", "plots": [{"title": "t", "x": "x"}]}
    trial = {"config": {}, "status": "skipped"}
    tuning = {"benchmark": "b", "unit": "s", "problem": {}, "space": 1, "default": trial}
    tuning |= {"trials": [trial], "finalists": [trial | {"outcome": "tie"}]}
    return make_run(result) | {"benchmarks": {"b": info}, "context": {}, "tuning": [tuning]}


def containers(kind, document, path=()):
    """The path and the brackets of each container in a type. `document` must reach them all."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (list, dict):
        yield path, "[]" if origin is list else "{}"
        key = 0 if origin is list else next(iter(document or [None]))
        yield from containers(arguments[-1], document[key] if document else None, (*path, key))
    elif origin:
        for argument in arguments:
            yield from containers(argument, document, path)
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        assert document is not None, f"the sample document lacks {path}"
        yield path, "{}"
        for name, field in kind.model_fields.items():
            yield from containers(field.annotation, document.get(name), (*path, name))


def around(document, path):
    """The JSON of a document before and after the value at `path`."""
    root = holder = [json.loads(json.dumps(document))]
    *parents, last = 0, *path
    for key in parents:
        holder = holder[key]
    holder[last] = _HOLE
    return json.dumps(root[0]).split(json.dumps(_HOLE))


def filling(brackets, item, size, footprint=None):
    """A container of nearly `size` bytes of one item, or the largest within `footprint`."""

    def text(count):
        if brackets == "[]":
            return "[" + f"{item}," * count + f"{item}]"
        return "{" + ",".join(f'"k{i:06x}":{item}' for i in range(count)) + "}"

    # Both the length and the footprint grow in step with the count.
    sample, count = text(1000), int(0.98 * size / len(text(1000)) * 1000)
    while footprint and not fits_in_memory(sample, 0.98 * footprint / count * 1000):
        count = int(0.97 * count)
    return text(count)


def bad_documents(model, document, size):
    """Each container in turn, filled with `size` bytes of bad items."""
    fillings = {brackets: filling(brackets, "[]", size) for brackets in ("[]", "{}")}
    for path, brackets in containers(model, document):
        before, after = around(document, path)
        yield ".".join(map(str, path)), before + fillings[brackets] + after
