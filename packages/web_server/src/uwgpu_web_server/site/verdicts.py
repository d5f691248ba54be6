"""The comparison of two runs as the page shows it, in which every failure counts."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from uwgpu.analysis import Comparison, Pair
from uwgpu_api_types import Result

_FAILURES = ("wrong", "error")
_UNCHANGED = ("same", "unclear")


class Row(NamedTuple):
    """One point. It has a `pair` unless only one run has it, where it failed."""

    base: Result | None
    new: Result | None
    pair: Pair | None
    labels: list[tuple[str, str]]
    """Its verdict or its failures, each as a state and its words: `wrong`, `wrong in B`."""

    @property
    def result(self) -> Result:
        either = self.base or self.new
        assert either
        return either

    @property
    def changed(self) -> bool:
        if not (self.base and self.new and self.pair) or self.base.status != self.new.status:
            return True
        return bool(self.base.value) and self.pair.verdict not in _UNCHANGED


@dataclass(frozen=True)
class Verdicts:
    """The rows of a comparison, whose runs are called `base` and `new` on the page."""

    comparison: Comparison
    base: str
    new: str

    @property
    def rows(self) -> list[Row]:
        compared = self.comparison
        rows = [self._row(pair.base, pair.new, pair) for pair in compared.pairs]
        rows += [self._row(r, None, None) for r in compared.only_base if r.status in _FAILURES]
        rows += [self._row(None, r, None) for r in compared.only_new if r.status in _FAILURES]
        return rows

    @property
    def counts(self) -> dict[tuple[str, str], int]:
        counts = Counter[tuple[str, str]](
            {(verdict, verdict): 0 for verdict in self.comparison.counts}
        )
        counts.update(label for row in self.rows for label in row.labels)
        return dict(counts)

    @property
    def left_out(self) -> tuple[int, int]:
        """How many results of each run have neither a partner nor a row."""
        base, new = (
            sum(result.status not in _FAILURES for result in results)
            for results in (self.comparison.only_base, self.comparison.only_new)
        )
        return base, new

    def worded(self, difference: str) -> str:
        """A difference with the page's names for the sides, and options for flags."""
        for side, name in (("BASE", self.base), ("NEW", self.new)):
            difference = difference.replace(f"only in {side}", f"only in {name}")
            if difference.startswith(f"{side} was"):
                difference = difference.replace(side, name, 1)
        return difference.removeprefix("--").replace(" -> ", " → ")

    def _row(self, base: Result | None, new: Result | None, pair: Pair | None) -> Row:
        if pair and pair.verdict:
            return Row(base, new, pair, [(pair.verdict, pair.verdict)])
        labels: list[tuple[str, str]] = [
            (result.status, f"{result.status} in {name}")
            for name, result in ((self.base, base), (self.new, new))
            if result and result.value is None
        ]
        return Row(base, new, pair, labels or [("unclear", "not comparable")])
