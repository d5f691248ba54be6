import pytest

from support import browser, machine


@pytest.fixture
def where(request, adapter):
    """The keywords of `uwgpu.run` for the host that a test names through `indirect`."""
    if request.param == "chromium":
        return {"browser": browser.program("chromium")}
    if request.param == "dawn":
        machine.program("node")
        return {"dawn": True}
    return {"isolated": request.param == "isolated", "adapter": adapter}
