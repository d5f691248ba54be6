"""Made-up runs from the browsers and cards that people have, reported as each of them does."""

import math
import random

import uwgpu
from support.server import make_result, make_run
from uwgpu.backends.browser.platform import AdapterInfo, Navigator, describe

_WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/26.0"
_CHROME = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0"
_MAC_SAFARI = f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {_WEBKIT} Safari/605.1.15"
_APPLE = AdapterInfo("apple", "apple", "apple")


def _reported(user_agent, info, touch_points=0):
    navigator = Navigator(user_agent, touch_points=touch_points)
    return describe(navigator, info, ["timestamp-query"], {}).model_dump()


def android(vendor, architecture):
    agent = f"Mozilla/5.0 (Linux; Android 10; K) {_CHROME} Mobile Safari/537.36"
    return _reported(agent, AdapterInfo(vendor, architecture), 5)


def windows_chrome(vendor, architecture):
    agent = f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {_CHROME} Safari/537.36"
    return _reported(agent, AdapterInfo(vendor, architecture))


IPHONE = _reported(
    f"Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) {_WEBKIT} Mobile/15E148 Safari/604.1",
    _APPLE,
    5,
)
IPAD = _reported(_MAC_SAFARI, _APPLE, 5)
MAC = _reported(_MAC_SAFARI, _APPLE)
FIREFOX = _reported(
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:153.0) Gecko/20100101 Firefox/153.0",
    AdapterInfo(),
)
ADRENO = android("qualcomm", "adreno-7xx")
MALI = android("arm", "valhall")
RADEON = windows_chrome("amd", "rdna-3")

SIZES = [32, 64, 128, 256, 512, 1024]


def peaked(best, top, sizes=SIZES, limit=1024, benchmark="buffer-to-buffer"):
    """A sweep that loses a fifth for each doubling away from `best`, and skips above `limit`."""
    return [
        make_result(
            top * 0.8 ** abs(math.log2(size / best)) if size <= limit else None,
            benchmark,
            {"workgroup": size},
        )
        for size in sizes
    ]


def uneven_sweeps():
    """Phones that like 64 and desktops that like 256, with repeats, gaps and failures."""
    failing = peaked(256, 5e11)
    failing[-1] = make_result(None, params={"workgroup": 1024}, status="wrong", reason="mismatch")
    return [
        *(make_run(*peaked(64, 5e10 + repeat), **IPHONE) for repeat in range(4)),
        make_run(*peaked(64, 5e10, [64, 128]), **IPAD),
        make_run(*peaked(64, 4e10, limit=256), **ADRENO),
        make_run(*peaked(32, 3e10, [32, 64, 128]), **MALI),
        make_run(*peaked(256, 2e11), **MAC),
        make_run(*peaked(256, 3e11, [128, 256, 512]), **FIREFOX),
        make_run(*failing, **RADEON),
        make_run(*peaked(256, 9e11), device="Intel(R) Arc(TM) A770", vendor="intel"),
    ]


def fleet(devices, seed=0):
    """One to three runs of each of so many devices: the default suite, and some sweeps."""
    rng = random.Random(seed)
    platforms = [IPHONE, {"device": "NVIDIA GeForce RTX 4090"}, ADRENO, MAC, FIREFOX, MALI, RADEON]
    platforms += [android("img-tec", "rogue"), windows_chrome("intel", "gen-12lp")]
    for number in range(len(platforms), devices):
        if number % 3:
            platforms.append({"device": f"AMD Radeon RX {6000 + number * 10} XT", "vendor": "amd"})
        else:
            platforms.append(android("qualcomm", f"adreno-{400 + number}"))
    for platform in platforms[:devices]:
        is_phone = platform.get("device_class") == "phone"
        power = rng.uniform(0.03, 0.12) if is_phone else rng.uniform(0.2, 1.5)
        best = rng.choice([32, 64, 64, 128] if is_phone else [128, 256, 256, 512])
        for repeat in range(rng.randint(1, 3)):
            driver = {"driver": f"5{70 + repeat * 5}.20"} if platform["device"] else {}
            results = _suite(rng, power * (1 + repeat / 20), best, 256 if is_phone else 1024)
            yield make_run(*results, **platform | driver)


def _suite(rng, power, best, limit):
    typical = {"B/s": 7e11, "s": 1e-5 / power**2, "dispatch/s": 1e5, "element/s": 8e10}
    swept = ["buffer-to-buffer", "matmul"] if rng.random() < 0.8 else []
    results = []
    for point in [*uwgpu.select(), *(uwgpu.select(swept, sweep=True) if swept else [])]:
        benchmark, shape = point.benchmark, str(point.params.get("workgroup"))
        value = typical.get(benchmark.unit, 3e13) * power * rng.uniform(0.93, 1)
        if point.params.get("variant") == "naive":
            value /= 8
        if benchmark.name in swept and shape != "auto":
            threads = math.prod(map(int, shape.split("x")))
            value = value * 0.85 ** abs(math.log2(threads / best)) if threads <= limit else None
        results.append(make_result(value, benchmark.name, dict(point.params)))
    return list({(r["benchmark"], str(r["params"])): r for r in results}.values())
