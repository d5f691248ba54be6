"""Writes configurations as a table that an application ships: JSON, TypeScript or Rust."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib import resources
from typing import NamedTuple

from uwgpu_api_types import Platform, Value

FORMATS = ("json", "ts", "rs")
_ENTRIES = "/* entries */"
"""Where the entries go in `table.ts` and `table.rs`."""


class Adapter(NamedTuple):
    """What a look-up holds an application's adapter against. What is not known is empty."""

    name: str = ""
    vendor: str = ""
    architecture: str = ""
    backend: str = ""

    @classmethod
    def of(cls, platform: Platform) -> "Adapter":
        return cls(platform.device, platform.vendor, platform.architecture, platform.backend)


@dataclass(frozen=True)
class Entry:
    """The configuration for one problem on one device; with no device, the fallback."""

    benchmark: str
    device: str | None
    problem: Mapping[str, Value]
    config: Mapping[str, Value]
    value: float
    """In the benchmark's unit. A fallback's is that on the device where it does worst."""
    adapter: Adapter | None = None
    """By default the device is looked up by its name alone."""
    not_measured_on: Sequence[str] = ()


def write_table(entries: Sequence[Entry], format: str) -> str:
    """The text of a file in one of `FORMATS`. TypeScript and Rust come with a look-up."""
    if format == "json":
        return json.dumps(list(map(_as_json, entries)), indent=1, ensure_ascii=False) + "\n"
    if len({entry.device for entry in entries}) == 1 and entries[0].device is not None:
        # One device's winners are all that there is to fall back on.
        entries = [*entries, *(replace(entry, device=None, adapter=None) for entry in entries)]
    lines = map(_as_typescript if format == "ts" else _as_rust, entries)
    frame = resources.files(__package__).joinpath(f"table.{format}").read_text(encoding="utf-8")
    head, _, tail = frame.partition(_ENTRIES)
    indent = head.rpartition("\n")[2]
    return head + f"\n{indent}".join(f"{line}," for line in lines) + tail


def _as_json(entry: Entry) -> dict[str, object]:
    fields = asdict(entry)
    del fields["adapter"]
    if not entry.not_measured_on:
        del fields["not_measured_on"]
    return fields


def _adapter(entry: Entry) -> Adapter:
    return entry.adapter or Adapter(entry.device or "")


def _as_typescript(entry: Entry) -> str:
    fields = asdict(entry) | {"adapter": _adapter(entry)._asdict()}
    fields["notMeasuredOn"] = fields.pop("not_measured_on")
    return json.dumps(fields)


def _as_rust(entry: Entry) -> str:
    adapter = ", ".join(f"{k}: {_rust_text(v)}" for k, v in _adapter(entry)._asdict().items())
    fields = {
        "benchmark": _rust_text(entry.benchmark),
        "device": "None" if entry.device is None else f"Some({_rust_text(entry.device)})",
        "adapter": f"Adapter {{ {adapter} }}",
        "problem": _rust_settings(entry.problem),
        "config": _rust_settings(entry.config),
        "value": repr(float(entry.value)),
        "not_measured_on": f"&[{', '.join(map(_rust_text, entry.not_measured_on))}]",
    }
    return f"Entry {{ {', '.join(f'{name}: {code}' for name, code in fields.items())} }}"


def _rust_settings(settings: Mapping[str, Value]) -> str:
    pairs = [f"({_rust_text(name)}, Value::{_rust_value(v)})" for name, v in settings.items()]
    return f"&[{', '.join(pairs)}]"


def _rust_value(value: Value) -> str:
    if isinstance(value, str):
        return f"Text({_rust_text(value)})"
    if isinstance(value, bool):
        return f"Bool({str(value).lower()})"
    return f"Int({value})" if isinstance(value, int) else f"Float({value!r})"


def _rust_text(text: str) -> str:
    """A string literal in which only plain ASCII stands for itself."""
    parts = [c if " " <= c <= "~" and c not in '"\\' else f"\\u{{{ord(c):x}}}" for c in text]
    return f'"{"".join(parts)}"'
