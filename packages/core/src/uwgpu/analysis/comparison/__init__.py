"""Two runs side by side: a verdict for each pair of results, and what fails a gate."""

from .pairs import Comparison, Failure, Pair, compare
from .ranges import Ratio, Verdict

__all__ = ["Comparison", "Failure", "Pair", "Ratio", "Verdict", "compare"]
