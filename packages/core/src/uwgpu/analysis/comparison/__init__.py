"""Two runs side by side: a verdict for each pair of results, and what fails a gate."""

from .gate import Failure
from .pairs import Pair
from .ranges import Ratio, Verdict
from .rounds import compare_rounds
from .runs import Comparison, compare

__all__ = ["Comparison", "Failure", "Pair", "Ratio", "Verdict", "compare", "compare_rounds"]
