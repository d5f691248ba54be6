"""Where a run was measured."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Key, Label, Model, at_most

AdapterType = Literal["discrete", "integrated", "software", "unknown"]
Implementation = Literal["wgpu", "dawn", "webkit", ""]
DeviceClass = Literal["phone", "desktop", "unknown"]

_DEVICE_CLASSES: dict[str, DeviceClass] = {
    "Android": "phone",
    "iOS": "phone",
    "ChromeOS": "desktop",
    "Linux": "desktop",
    "macOS": "desktop",
    "Windows": "desktop",
}


def device_class_of(os: str) -> DeviceClass:
    """The class of device that runs an operating system. A tablet counts as a phone."""
    return _DEVICE_CLASSES.get(os, "unknown")


def implementation_of(browser: str | None, os: str) -> Implementation:
    """Whose WebGPU a browser has, such as `dawn` for `Edge 156`. With no browser it is wgpu."""
    if browser is None:
        return "wgpu"
    # Every browser on iOS is WebKit, whatever its name.
    if os == "iOS" or browser.startswith("Safari"):
        return "webkit"
    if browser.startswith("Firefox"):
        return "wgpu"
    return "dawn" if browser.startswith(("Chrom", "Edge", "Opera", "Samsung")) else ""


class Platform(Model):
    """Where a run was measured. What the host does not reveal is the empty string."""

    host: Literal["native", "browser"]
    device: Label = ""
    vendor: Label = ""
    architecture: Label = ""
    backend: Label = ""
    adapter_type: AdapterType = "unknown"
    driver: Label = ""
    os: Label = ""
    browser: Label | None = None
    """Name and major version, such as `Firefox 153`."""
    runtime: Label = ""
    implementation: Implementation = ""
    """Whose WebGPU it is."""
    compiler: Label = ""
    """What translates WGSL for the driver, such as `naga` or `Tint`."""
    device_class: DeviceClass = "unknown"
    features: Annotated[list[Label], at_most(128)] = []
    limits: Annotated[dict[Key, Annotated[int, Field(ge=0, lt=2**64)]], at_most(64)] = {}

    @property
    def name(self) -> str:
        """The model, or as much as a browser that hides the model tells."""
        return self.device or f"{self.vendor} {self.architecture}".strip() or "unknown GPU"
