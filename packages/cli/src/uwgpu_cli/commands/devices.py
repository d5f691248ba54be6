"""`uwgpu devices`."""

import json
from typing import Annotated

import typer

from uwgpu.analysis.text import one_line, platform_details
from uwgpu.backends.native.backend import adapters

from ..terminal import console


def devices(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
) -> None:
    """List the adapters, with their backend, driver, features and limits.

    The first is the default. `run --adapter` takes an index, or text in a name or backend.
    """
    found = adapters()
    if as_json:
        listed = [{"index": index, **adapter.model_dump()} for index, adapter in enumerate(found)]
        print(json.dumps(listed, indent=1))
        return
    output = console()
    for index, adapter in enumerate(found):
        default = "" if index else ", the default"
        name = f"{one_line(adapter.name)} ({platform_details(adapter)})"
        output.print(f"{index}: {name}{default}", style="bold")
        output.print(f"   features: {' '.join(adapter.features)}")
        for name, limit in adapter.limits.items():
            output.print(f"   {name:34}{limit:>27,}")
        output.print()
