"""What runs say: charts, comparisons and headline figures. Pure, and free of I/O."""

from .comparison import Comparison, Failure, Pair, compare
from .declarations import described
from .headline import Headline, headlines
from .labels import describe_platform, label_runs, platform_facts
from .plots import Chart, charts
from .portrait import Finding, portrait
from .ranges import Ratio, Verdict

__all__ = [
    "Chart",
    "Comparison",
    "Failure",
    "Finding",
    "Headline",
    "Pair",
    "Ratio",
    "Verdict",
    "charts",
    "compare",
    "describe_platform",
    "described",
    "headlines",
    "label_runs",
    "platform_facts",
    "portrait",
]
