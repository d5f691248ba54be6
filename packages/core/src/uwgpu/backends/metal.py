"""What Metal cannot take, by the reports in wgpu's tracker. No Mac has been tried."""

from uwgpu_api_types import Platform

LONGEST_SUBMIT = 0.2
"""macOS may kill a command buffer after a few hundred milliseconds."""

MOST_PASSES = 512
"""In one command buffer, and outstanding in the queue. A run of copies counts as a pass.

The device is lost at about 1,364, and the harness may record one buffer while another is queued.
"""


def is_metal(platform: Platform) -> bool:
    """A browser does not name its backend, but Apple's systems have no other."""
    return platform.backend == "Metal" or platform.os in ("macOS", "iOS")
