"""What runs say: charts, comparisons and headline figures. Pure, and free of I/O."""

from .headline import Headline, headlines
from .labels import describe_platform, label_runs, platform_facts
from .plots import Chart, charts

__all__ = [
    "Chart",
    "Headline",
    "charts",
    "describe_platform",
    "headlines",
    "label_runs",
    "platform_facts",
]
