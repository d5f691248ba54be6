"""What a browser tells of itself and of its GPU, and what to do where it offers none."""

import platform as host
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from uwgpu_api_types import AdapterType, Platform
from uwgpu_api_types.base import MAX_LABEL
from uwgpu_api_types.platforms import device_class_of, implementation_of

# Each browser's user agent also names those below it.
_BROWSERS = {
    "Edge": r"Edg(?:A|iOS)?/(\d+)",
    "Opera": r"OPR/(\d+)",
    "Samsung Internet": r"SamsungBrowser/(\d+)",
    "Firefox": r"(?:Firefox|FxiOS)/(\d+)",
    "Chrome": r"(?:Chrome|CriOS)/(\d+)",
    "Safari": r"Version/(\d+).*Safari/",
}
_SYSTEMS = {
    "Android": "Android",
    "iOS": "iPhone|iPad|iPod",
    "ChromeOS": "CrOS",
    "Windows": "Windows",
    "macOS": "Macintosh",
    "Linux": "Linux",
}
_MOBILE_VENDORS = ("arm", "img-tec", "qualcomm", "samsung")
_SOFTWARE = re.compile(r"swiftshader|llvmpipe|lavapipe|\bwarp\b|basic render|software", re.I)
_TYPES: dict[str, AdapterType] = {
    "discrete GPU": "discrete",
    "integrated GPU": "integrated",
    "CPU": "software",
}
_COMPILERS = {"dawn": "Tint", "wgpu": "naga", "webkit": "WebKit"}
_BACKENDS = {
    "vulkan": "Vulkan",
    "metal": "Metal",
    "d3d11": "D3D11",
    "d3d12": "D3D12",
    "opengl": "OpenGL",
    "opengles": "OpenGL",
}
_NODE_SYSTEMS = {"linux": "Linux", "darwin": "macOS", "win32": "Windows"}


@dataclass(frozen=True)
class Navigator:
    """What is read of `navigator`. None of it is recorded as it stands."""

    user_agent: str
    brands: tuple[str, ...] = ()
    processor: str = ""
    """`navigator.platform`."""
    touch_points: int = 0

    @property
    def browser(self) -> str:
        """Name and major version."""
        for name, pattern in _BROWSERS.items():
            if found := re.search(pattern, self.user_agent):
                unbranded = "Chromium" in self.brands and "Google Chrome" not in self.brands
                return f"{'Chromium' if name == 'Chrome' and unbranded else name} {found[1]}"
        return ""

    @property
    def os(self) -> str:
        named = next((n for n, marks in _SYSTEMS.items() if re.search(marks, self.user_agent)), "")
        # An iPad calls itself a Mac, and no Mac has a touch screen.
        return "iOS" if named == "macOS" and self.touch_points else named


@dataclass(frozen=True)
class AdapterInfo:
    """`GPUAdapterInfo`. Chromium fills `type`, `backend` and `driver` only for developers."""

    vendor: str = ""
    architecture: str = ""
    description: str = ""
    type: str = ""
    backend: str = ""
    driver: str = ""
    fallback: bool = False


@dataclass(frozen=True)
class Node:
    """What is read of Node's `process`, where Dawn runs with no browser."""

    platform: str
    processor: str
    runtime: str


def backend_name(name: str) -> str:
    """Dawn's name of a graphics API, as wgpu spells it."""
    return _BACKENDS.get(name.lower(), name)[:MAX_LABEL]


def describe_node(
    node: Node, info: AdapterInfo, features: Iterable[str], limits: Mapping[str, int]
) -> Platform:
    os = _NODE_SYSTEMS.get(node.platform, node.platform)
    as_browser = describe(Navigator("", processor=node.processor), info, features, limits)
    different = {
        "host": "native",
        "os": os,
        "runtime": node.runtime,
        "implementation": "dawn",
        "compiler": _COMPILERS["dawn"],
        "device_class": device_class_of(os),
    }
    return as_browser.model_copy(update=different)


def describe(
    navigator: Navigator, info: AdapterInfo, features: Iterable[str], limits: Mapping[str, int]
) -> Platform:
    vendor, os = info.vendor.lower(), navigator.os
    if os == "Linux" and navigator.touch_points and vendor in _MOBILE_VENDORS:
        os = "Android"  # A tablet that asks for desktop sites.
    # Safari repeats the vendor in every field.
    model, architecture = (
        "" if text.lower() == vendor else text for text in (info.description, info.architecture)
    )
    implementation = implementation_of(navigator.browser, os)
    return Platform(
        host="browser",
        device=model[:MAX_LABEL],
        vendor=vendor[:MAX_LABEL],
        architecture=architecture[:MAX_LABEL],
        backend=backend_name(info.backend),
        adapter_type=_adapter_type(navigator, info, os),
        driver=info.driver[:MAX_LABEL],
        os=os,
        browser=navigator.browser[:MAX_LABEL] or None,
        runtime=f"Pyodide, Python {host.python_version()}",
        implementation=implementation,
        compiler=_COMPILERS.get(implementation, ""),
        device_class=device_class_of(os),
        features=sorted(features),
        limits=dict(limits),
    )


def _adapter_type(navigator: Navigator, info: AdapterInfo, os: str) -> AdapterType:
    vendor = info.vendor.lower()
    if info.fallback or _SOFTWARE.search(f"{info.architecture} {info.description}"):
        return "software"
    if info.type in _TYPES:
        return _TYPES[info.type]
    if os in ("Android", "iOS") or vendor in ("apple", *_MOBILE_VENDORS):
        return "integrated"
    # AMD and Intel make both kinds. NVIDIA's integrated GPUs sit beside Arm processors.
    on_arm = re.search("arm|aarch", navigator.processor, re.IGNORECASE)
    return "discrete" if vendor == "nvidia" and not on_arm else "unknown"


INSECURE_ORIGIN = (
    "Browsers offer WebGPU only to secure pages. Open this site over https://, or as "
    "http://localhost on the machine that serves it."
)


def no_webgpu(navigator: Navigator) -> str:
    return "This browser has no WebGPU, or has it turned off. " + _advice(
        navigator,
        webkit="Update to Safari 26 or iOS 26, or newer, and turn Lockdown Mode off for this site.",
        firefox="Update Firefox, or set dom.webgpu.enabled to true in about:config and restart it.",
        chromium="Update it, or enable {scheme}://flags/#enable-unsafe-webgpu and restart it.",
    )


def no_adapter(navigator: Navigator) -> str:
    vulkan = " and {scheme}://flags/#enable-vulkan" if navigator.os == "Linux" else ""
    return "This browser has WebGPU, but found no GPU or has blocked its driver. " + _advice(
        navigator,
        webkit="Update the system, and restart the browser.",
        firefox="Update the GPU's driver, or set gfx.webgpu.ignore-blocklist to true in "
        "about:config, and restart Firefox. about:support gives the reason.",
        chromium="Turn graphics acceleration on in its settings, or enable "
        f"{{scheme}}://flags/#enable-unsafe-webgpu{vulkan}, and restart it. "
        "{scheme}://gpu gives the reason.",
    )


def _advice(navigator: Navigator, webkit: str, firefox: str, chromium: str) -> str:
    name = navigator.browser.rpartition(" ")[0]
    if navigator.os == "iOS" or name == "Safari":
        return webkit
    if name == "Firefox":
        return firefox
    if name in ("Chrome", "Chromium", "Edge", "Opera"):
        return chromium.format(scheme=name.lower().replace("chromium", "chrome"))
    return "Try a current Chrome, Edge, Firefox or Safari."
