"""What a benchmark's page leads with: the value to ship, its evidence, and a heat map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from uwgpu import Benchmark
from uwgpu.catalog.axes import Choice, Size
from uwgpu_api_types import Value
from uwgpu_api_types.http import DeviceShares, Recommendation, Score

MAX_COLUMNS = 12
"""As many as a phone's screen holds."""
MAX_ROWS = 500
LEVELS = (97, 90, 75, 50)
"""The least percentage of each of the map's colours but the last."""

# Cells are made once, as a map has thousands, and none of them holds anyone's text.
_UNRATED = {
    None: '<td class="untried"><span class="unseen">not tried</span></td>',
    "skipped": '<td class="unrated" title="Skipped">–</td>',
    "failed": '<td class="unrated failed" title="Wrong or failed">✕</td>',
}
_RATED = [
    f'<td class="heat-{sum(percent < least for least in LEVELS)}">{percent}</td>'
    for percent in range(101)
]


def percent(share: float) -> int:
    """Rounded down, so that only a device's best reads 100."""
    return int(round(share * 100, 6))


def _cell(share: float | str | None, chosen: bool) -> str:
    cell = _UNRATED[share] if share is None or isinstance(share, str) else _RATED[percent(share)]
    return cell.replace('class="', 'class="chosen ', 1) if chosen else cell


def questions(benchmark: Benchmark) -> list[list[str]]:
    """The sets of axes that the page offers to decide. It opens with the first."""
    if benchmark.curve:
        return []
    tuned, axes = benchmark.tuning_axes, benchmark.axes
    choices = [n for n, axis in axes.items() if isinstance(axis, Choice) and axis.choices[1:]]
    swept = [n for n, a in axes.items() if a.sweep[1:] and not a.auto and not isinstance(a, Size)]
    singles = [[name] for name in dict.fromkeys([*(tuned or swept), *choices])]
    return [tuned, *singles] if len(tuned) > 1 else singles


@dataclass(frozen=True)
class Answer:
    """A recommendation as the page shows it."""

    benchmark: Benchmark
    recommendation: Recommendation
    columns: Sequence[int]
    """The places of the scores that the map shows."""

    @classmethod
    def of(cls, benchmark: Benchmark, recommendation: Recommendation, whole: bool) -> "Answer":
        """Unless the `whole` map is wanted, it has the values that come nearest to winning."""
        scores = recommendation.scores
        elected = [recommendation.recommended, *recommendation.by_class.values()]

        def merit(place: int) -> tuple[bool, float]:
            score = scores[place]
            return score.value in elected, (score.p10 or 0) * (1 - score.skipped) * score.devices

        best = sorted(range(len(scores)), key=merit, reverse=True)
        return cls(benchmark, recommendation, sorted(best if whole else best[:MAX_COLUMNS]))

    @property
    def scores(self) -> list[Score]:
        return [self.recommendation.scores[place] for place in self.columns]

    @property
    def chosen(self) -> Score:
        return self.recommendation.scores[self._chosen_place]

    @cached_property
    def _chosen_place(self) -> int:
        values: list[Value | None] = [score.value for score in self.recommendation.scores]
        return values.index(self.recommendation.recommended)

    @property
    def worst(self) -> tuple[DeviceShares, float]:
        """Of the voting devices that ran the chosen value, the one that it suits least."""
        place = self._chosen_place
        shares = [(row, row.shares[place]) for row in self.recommendation.by_device if row.voted]
        rated = [(row, share) for row, share in shares if isinstance(share, float | int)]
        return min(rated, key=lambda pair: pair[1])

    @property
    def failing(self) -> list[DeviceShares]:
        """The devices, voting or not, on which the chosen value never had a rate."""
        place = self._chosen_place
        return [row for row in self.recommendation.by_device if isinstance(row.shares[place], str)]

    @property
    def rows(self) -> list[DeviceShares]:
        return self.recommendation.by_device[:MAX_ROWS]

    def cells(self, shares: Sequence[float | str | None]) -> Markup:
        """A row of the map, from a share for each score."""
        return Markup("".join([_cell(shares[p], p == self._chosen_place) for p in self.columns]))

    def label(self, value: Value) -> str:
        axis = self.benchmark.axes.get(self.recommendation.axis)
        return axis.format(value) if axis else str(value)
