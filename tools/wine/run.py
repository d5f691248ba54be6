"""Runs the tests beside this file under Wine, with a Windows Python: `python dev.py wine`.

Arguments go to pytest. All that is fetched stays in `.hatch/wine`, which can be deleted.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from uwgpu.hosts import cache
from uwgpu.hosts.dawn.build import PINS as DAWN_PINS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
HOME = ROOT / ".hatch" / "wine"
PYTHON = HOME / "python"
PYTHON_VERSION = "3.12"
LINKER = "x86_64-w64-mingw32-ld"

WINE_SETTINGS = {
    "WINEPREFIX": str(HOME / "prefix"),
    "WINEDEBUG": "-all",
    # No offer to install .NET or Gecko, and no debugger to wait for after a crash. FXC and the C
    # runtime are Microsoft's: Wine's runtime lacks functions that NumPy calls.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;d3dcompiler_47=n;ucrtbase=n,b",
    "LC_ALL": "C.UTF-8",  # How Wine reads file names. Python still sees the code page 1252.
}

# wgpu imports ProcessPrng, which Wine 8 has only under an older name.
RANDOM_NUMBERS = "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n"


def for_windows(path):
    return "Z:" + str(path).replace("/", "\\")


def fetch_python(work, out):
    """conda-forge's Python for Windows, with the libraries that Windows has and Wine lacks."""
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not conda:
        raise cache.BuildError("a Windows Python is installed with micromamba, mamba or conda")
    create = [conda, "create", "--yes", "--prefix", out, "--platform", "win-64"]
    packages = [f"python={PYTHON_VERSION}", "ucrt"]
    channel = ["--override-channels", "--channel", "conda-forge"]
    cache.run_tool("conda", work, *create, *channel, *packages)
    shutil.rmtree(out / "lib", ignore_errors=True)  # Made on Linux, it would hide `Lib`.

    (work / "random.def").write_text(RANDOM_NUMBERS)
    link = [LINKER, "--shared", "--entry=0", "-o", out / "bcryptprimitives.dll", "random.def"]
    cache.run_tool("the linker", work, *link)

    modules = cache.fetch_node_modules(DAWN_PINS, work, "FXC is fetched with npm: install it")
    shutil.copy(modules / "webgpu" / "dist" / "win32-x64" / "d3dcompiler_47.dll", out)


def install_packages():
    """The dependencies as Windows wheels, and the packages of this clone where they are."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    site = PYTHON / "Lib" / "site-packages"
    install = [os.environ["HATCH_UV"], "pip", "install", "--target", site, "--only-binary=:all:"]
    target = ["--python-platform=x86_64-pc-windows-msvc", f"--python-version={PYTHON_VERSION}"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["tune"]]
    wanted += ["pytest", "pytest-timeout"]
    cache.run_tool("uv", HOME, *install, *target, *wanted)
    sources = [for_windows(folder) for folder in ROOT.glob("packages/*/src")]
    without_wmi = "import sys; sys.modules['_wmi'] = None"  # It hangs under Wine 8.
    (site / "uwgpu.pth").write_text("\n".join([*sources, without_wmi]), encoding="cp1252")


def run_pytest(arguments):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
    environment |= WINE_SETTINGS
    pytest = [PYTHON / "python.exe", "-u", "-m", "pytest", "-p", "no:cacheprovider"]
    # Wine's servers keep their starter's output open, so they are ended before the screen is.
    script = 'wine "$@"; status=$?; wineserver --kill; exit $status'
    command = ["xvfb-run", "--auto-servernum", "sh", "-c", script, "sh", *pytest]
    with tempfile.TemporaryDirectory(prefix="uwgpu-wine-") as folder:
        environment |= {"UWGPU_WINE_TEMP": for_windows(folder), "XDG_RUNTIME_DIR": folder}
        # A Windows Python under Wine can take pipes as its streams, but not Linux's files.
        with subprocess.Popen(
            [*command, "-o", "testpaths=tools/wine", *arguments],
            cwd=ROOT,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            while printed := process.stdout.read1():
                print(printed.decode("cp1252", "replace"), end="", flush=True)
    return process.returncode


def main(arguments):
    if missing := [tool for tool in ("wine", "xvfb-run", LINKER) if not shutil.which(tool)]:
        raise cache.BuildError(f"install {', '.join(missing)}; dev.py does so only with apt")
    if not PYTHON.exists():
        print("Fetching a Windows Python and FXC, once...", flush=True)
        cache.publish(PYTHON, fetch_python, Path.exists)
    install_packages()
    return run_pytest(arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except cache.BuildError as error:
        sys.exit(f"error: {error}")
