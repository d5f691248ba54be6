"""`/search`: devices and benchmarks by a few words."""

import re

from flask import Blueprint, render_template, request

from ..rankings import Queries

_MOST_DEVICES = 60
_LONGEST = 200


def _squeezed(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.casefold())


def matches(words: str, text: str) -> bool:
    """Whether a text has every word, whatever the case and separators: `rtx4090`, `4090 nvidia`."""
    within = _squeezed(text) if words else ""
    return all(_squeezed(word) in within for word in words[:_LONGEST].split())


def add_routes(site: Blueprint, queries: Queries) -> None:
    @site.get("/search")
    def search() -> str:
        words = request.args.get("q", "").strip()[:_LONGEST]
        devices = [
            device
            for device in queries.known_devices()
            if words and matches(words, f"{device.name} {device.labels}")
        ]
        benchmarks = [
            benchmark
            for benchmark in queries.benchmarks.values()
            if words and matches(words, f"{benchmark.name} {benchmark.group} {benchmark.summary}")
        ]
        benchmarks.sort(key=lambda benchmark: not matches(words, benchmark.name))
        return render_template(
            "search.html",
            words=words,
            devices=devices[:_MOST_DEVICES],
            found=len(devices),
            benchmarks=benchmarks,
        )
