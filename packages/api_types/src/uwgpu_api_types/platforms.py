"""Where a run was measured."""

import re
from typing import Annotated, Literal

from pydantic import Field

from .base import MAX_LABEL, Key, Label, Model, at_most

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

# WebGPU gives vendors and architectures in lower case, with hyphens for spaces.
_SPELLINGS = {
    "12hp": "12HP",
    "12lp": "12LP",
    "2hpg": "2HPG",
    "2lpg": "2LPG",
    "3lpg": "3LPG",
    "amd": "AMD",
    "gcn": "GCN",
    "img": "Imagination",
    "lpg": "LPG",
    "nvidia": "NVIDIA",
    "rdna": "RDNA",
    "swiftshader": "SwiftShader",
    "tec": "",
    "warp": "WARP",
}
_TRADEMARK = re.compile(r" ?\((R|TM)\)|[®™]", re.IGNORECASE)


def model_name(reported: str) -> str:
    """A driver's name of a GPU without its trademark signs: `Intel Iris Xe Graphics`."""
    return _TRADEMARK.sub("", reported) or reported


def spelled(reported: str) -> str:
    """A vendor or an architecture as people write it: `AMD`, `RDNA 3`."""
    words = re.split(r"[-\s]+", reported)
    usual = (_SPELLINGS.get(word.lower(), word[:1].upper() + word[1:]) for word in words)
    return " ".join(filter(None, usual))


def hidden_model_name(vendor: str, architecture: str, os: str) -> str:
    """What to call a GPU whose model is not revealed: `AMD RDNA 3 on Windows`, `Apple GPU on iOS`.

    The operating system is part of the name, as an iPhone and a Mac report the same vendor.
    """
    name = f"{spelled(vendor) or 'Unknown'} {spelled(architecture) or 'GPU'}"
    return (f"{name} on {os}" if os else name)[:MAX_LABEL]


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
        if self.device:
            return model_name(self.device)
        return hidden_model_name(self.vendor, self.architecture, self.os)
