"""What is made of the things that browsers say of themselves."""

import pytest

from uwgpu import MiB, Options
from uwgpu.backends.browser import platform as browser_platform
from uwgpu.backends.browser.platform import AdapterInfo, Navigator

BLINK = "Mozilla/5.0 ({}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36"
WEBKIT = "Mozilla/5.0 ({}) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/26.1 Safari/605.1.15"
WINDOWS, LINUX, MAC = (
    "Windows NT 10.0; Win64; x64",
    "X11; Linux x86_64",
    "Macintosh; Intel Mac OS X",
)
CHROME = Navigator(BLINK.format(WINDOWS), ("Chromium", "Google Chrome"), touch_points=10)
CHROMIUM = Navigator(BLINK.format(LINUX), ("Chromium",))
EDGE = Navigator(BLINK.format(WINDOWS) + " Edg/155.0.0.0", ("Chromium", "Microsoft Edge"))
FIREFOX = Navigator(f"Mozilla/5.0 ({LINUX}; rv:153.0) Gecko/20100101 Firefox/153.0")
SAFARI = Navigator(WEBKIT.format(MAC))
IPAD = Navigator(WEBKIT.format(MAC), touch_points=5)
IPHONE = Navigator(BLINK.format("iPhone; like Mac OS X").replace("Chrome", "CriOS"))
ANDROID = Navigator(BLINK.format("Linux; Android 10; K"))
TABLET = Navigator(BLINK.format(LINUX), touch_points=5)
JETSON = Navigator(BLINK.format(LINUX), processor="Linux aarch64")
APPLE = AdapterInfo("apple", "apple", "apple")


def describe(navigator, info):
    return browser_platform.describe(navigator, info, [], {})


@pytest.mark.parametrize(
    ("navigator", "info", "expected"),
    [
        (CHROME, AdapterInfo("nvidia", "ampere"), ("Chrome 156", "Windows", "discrete")),
        (JETSON, AdapterInfo("nvidia", "ampere"), ("Chrome 156", "Linux", "unknown")),
        (EDGE, AdapterInfo("amd", "rdna-3"), ("Edge 155", "Windows", "unknown")),
        (EDGE, AdapterInfo("microsoft", "warp"), ("Edge 155", "Windows", "software")),
        (CHROMIUM, AdapterInfo("amd", type="discrete GPU"), ("Chromium 156", "Linux", "discrete")),
        (CHROMIUM, AdapterInfo("google", "swiftshader"), ("Chromium 156", "Linux", "software")),
        (FIREFOX, AdapterInfo(), ("Firefox 153", "Linux", "unknown")),
        (FIREFOX, AdapterInfo(fallback=True), ("Firefox 153", "Linux", "software")),
        (SAFARI, APPLE, ("Safari 26", "macOS", "integrated")),
        (IPAD, APPLE, ("Safari 26", "iOS", "integrated")),
        (IPHONE, APPLE, ("Chrome 156", "iOS", "integrated")),
        (ANDROID, AdapterInfo("arm", "valhall"), ("Chrome 156", "Android", "integrated")),
        (TABLET, AdapterInfo("qualcomm"), ("Chrome 156", "Android", "integrated")),
        (Navigator("curl"), AdapterInfo(), (None, "", "unknown")),
    ],
)
def test_browser_system_and_kind_of_gpu(navigator, info, expected):
    platform = describe(navigator, info)
    assert (platform.browser, platform.os, platform.adapter_type) == expected
    assert platform.device == ""
    is_phone = platform.os in ("Android", "iOS")
    assert (Options().memory_budget(platform) == 256 * MiB) == is_phone


def test_a_revealed_model_is_kept():
    platform = describe(CHROMIUM, AdapterInfo("nvidia", "hopper", "NVIDIA H100", backend="vulkan"))
    assert (platform.name, platform.backend) == ("NVIDIA H100", "Vulkan")


@pytest.mark.parametrize(
    ("navigator", "without_webgpu", "without_adapter"),
    [
        (CHROMIUM, "chrome://flags/#enable-unsafe-webgpu", "chrome://flags/#enable-vulkan"),
        (EDGE, "edge://flags", "edge://gpu"),
        (FIREFOX, "dom.webgpu.enabled", "gfx.webgpu.ignore-blocklist"),
        (IPHONE, "iOS 26", "Update the system"),
        (Navigator(""), "Try a current", "Try a current"),
    ],
)
def test_advice_suits_the_browser(navigator, without_webgpu, without_adapter):
    assert without_webgpu in browser_platform.no_webgpu(navigator)
    assert without_adapter in browser_platform.no_adapter(navigator)
