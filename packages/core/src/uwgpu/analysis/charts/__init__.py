"""Charts of runs, as Vega-Lite specifications.

`plots` chooses the charts, `placement` puts results on one, `series` sorts them into lines and
panels, and `vega` draws the resulting figure at a given width.
"""

from .plots import Chart, charts

__all__ = ["Chart", "charts"]
