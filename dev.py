"""Runs µwgpu from a clone, after setting up whatever is missing. It needs only Python.

python dev.py run matmul    any arguments of `uwgpu`
python dev.py test          the tests; further arguments go to pytest
python dev.py setup         only the system packages that the tests need
python dev.py lint          ruff, mypy and import-linter
python dev.py wine          the programs and FXC under Wine; further arguments go to pytest
python dev.py hatch ...     any arguments of Hatch, such as `run serve`
"""

import ast
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OWN_HATCH = ROOT / ".hatch" / "tool"
HATCH_VERSION = (1, 18)

# Debian's names. A program whose command is on the PATH is left alone, wherever it came from.
SOFTWARE_ADAPTER = ["libvulkan1", "mesa-vulkan-drivers"]
TEST_LIBRARIES = [*SOFTWARE_ADAPTER, "libegl1", "libegl-mesa0", "libgl1-mesa-dri"]
WINE_PACKAGES = ["binutils-mingw-w64-x86-64", "wine", "wine64", "xauth", "xvfb"]
TEST_PROGRAMS = {
    "chromium": "chromium",
    "firefox-esr": "firefox-esr",
    "git": "git",
    "nix-bin": "nix",
    "node-typescript": "tsc",
    "npm": "npm",
    "postgresql": "postgres",
    "procps": "ps",
    "rustc": "rustc",
}


def say(message):
    print(f"dev.py: {message}", file=sys.stderr, flush=True)


def output(*command):
    """What a command prints, even if it fails."""
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def step(*command):
    """Runs a step of the set-up. Standard output is kept for the command that was asked for."""
    subprocess.run(command, stdout=sys.stderr, check=True)


def absent(packages):
    """Those that apt has not installed; none on a system without apt."""
    if not (shutil.which("apt-get") and shutil.which("dpkg-query")):
        return []
    listing = output("dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n", *packages)
    return [name for name in packages if f"{name} installed" not in listing.splitlines()]


def apt_install(packages, purpose):
    """Failure is not fatal here: whatever needs the packages says so, or is skipped."""
    if not packages:
        return
    say(f"installing with apt, {purpose}: {' '.join(packages)}")
    sudo = ["sudo"] if os.geteuid() else []
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    try:
        subprocess.run([*apt, "update"], stdout=sys.stderr)
        # One name that this distribution lacks would stop all the others.
        offered = [name for name in packages if output("apt-cache", "madison", name)]
        if lacking := [name for name in packages if name not in offered]:
            say(f"apt does not offer {' '.join(lacking)}")
        step(*apt, "install", "--yes", "--no-install-recommends", *offered)
    except (OSError, subprocess.CalledProcessError):
        say(f"that failed; as root, run: apt-get install {' '.join(packages)}")


def find_hatch():
    """The Hatch on the PATH if it knows workspaces; otherwise one inside this clone."""
    own = OWN_HATCH / ("Scripts" if os.name == "nt" else "bin")
    for found in filter(None, [shutil.which("hatch", path=own), shutil.which("hatch")]):
        try:
            version = re.findall(r"\d+", output(found, "--version"))
        except OSError:  # Its Python has gone, or the clone has moved.
            continue
        if tuple(map(int, version)) >= HATCH_VERSION:
            return found
    if not importlib.util.find_spec("ensurepip"):
        apt_install(absent(["python3-venv"]), "to make environments")
    say(f"installing Hatch into {OWN_HATCH}")
    step(sys.executable, "-m", "venv", "--clear", OWN_HATCH)
    wanted = "hatch>={}.{}".format(*HATCH_VERSION)
    step(own / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", wanted)
    return shutil.which("hatch", path=own)


def uwgpu(hatch, arguments):
    """The command that runs `uwgpu` in the caller's folder, as `hatch run` would not."""
    ask = [hatch, "run", "python", "-c", "import sys; print(ascii(sys.executable))"]
    answer = subprocess.run(ask, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    program = [ast.literal_eval(answer.splitlines()[-1]), "-P", "-m", "uwgpu_cli"]
    missing = absent(SOFTWARE_ADAPTER) if arguments[0] in ("run", "devices") else []
    if missing and not output(*program, "devices"):
        apt_install(missing, "as there is no GPU adapter")
    return [*program, *arguments]


def hand_over(command):
    """Ends as the command ends, and leaves Ctrl-C to it."""
    if os.name == "posix":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.run(command).returncode)


def main(arguments):
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("dev.py: µwgpu needs Python 3.11 or newer")
    task, *rest = arguments
    if task in ("test", "setup"):
        programs = [name for name, command in TEST_PROGRAMS.items() if not shutil.which(command)]
        apt_install(absent(TEST_LIBRARIES + programs), "for the tests")
    if task == "setup":
        return
    if task == "wine":
        apt_install(absent([*WINE_PACKAGES, *SOFTWARE_ADAPTER]), "to run Windows programs")
        task, rest = "hatch", ["run", "python", "tools/wine/run.py", *rest]
    hatch = find_hatch()
    if task not in ("test", "lint", "hatch"):
        hand_over(uwgpu(hatch, arguments))
    os.chdir(ROOT)
    hand_over([hatch, *rest] if task == "hatch" else [hatch, "run", f"check:{task}", *rest])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(f"dev.py: the set-up stopped, as this failed: {' '.join(map(str, error.cmd))}")
    except KeyboardInterrupt:
        sys.exit(130)
