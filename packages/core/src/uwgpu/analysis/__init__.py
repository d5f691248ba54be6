"""What runs say: charts, comparisons and headline figures. Nothing here does I/O."""

from ..catalog.probes import Finding
from .charts import Chart, charts
from .comparison import Comparison, Failure, Pair, Ratio, Verdict, compare, compare_rounds
from .descriptions import described
from .headline import Headline, headline_benchmarks, headlines
from .portrait import portrait
from .text import caveats, describe_platform, in_order, label_runs, platform_facts

__all__ = [
    "Chart",
    "Comparison",
    "Failure",
    "Finding",
    "Headline",
    "Pair",
    "Ratio",
    "Verdict",
    "caveats",
    "charts",
    "compare",
    "compare_rounds",
    "describe_platform",
    "described",
    "headline_benchmarks",
    "headlines",
    "in_order",
    "label_runs",
    "platform_facts",
    "portrait",
]
