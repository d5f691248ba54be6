"""Plots as a benchmark declares them."""

from typing import Annotated, Literal

from .base import Key, Label, Model, Name, Values, at_most


class Plot(Model):
    """A chart of results, named by what goes on each channel.

    A channel is an axis of the benchmark, a key of `resolved`, or one of these:

    - `benchmark`: the benchmark's name
    - `value`: the headline figure, by the result's timer
    - `cpu_value`: the same figure by the CPU clock
    - `gpu_time`, `cpu_time`: the best seconds an iteration by each clock
    - `overhead`: `cpu_time` less `gpu_time`
    """

    title: Label
    x: Key
    y: Key = "value"
    series: Key | None = None
    facet: Key | None = None
    mark: Literal["line", "point", "bar"] = "line"
    log_x: bool = False
    log_y: bool = False
    also: Annotated[list[Name], at_most(8)] = []
    """Other benchmarks whose results are drawn in the same way."""
    landmarks: Annotated[list[Name], at_most(16)] = []
    """Other benchmarks whose best results are marked as labelled points."""
    where: Values = {}
    """Keeps only results with these parameters, among those that have the axis."""
