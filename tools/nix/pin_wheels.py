"""Writes wheels.json, from which flake.nix takes the Python dependencies.

Run it when pyproject.toml's change: `python dev.py hatch run python tools/nix/pin_wheels.py`.
"""

import json
import os
import subprocess
import tomllib
from pathlib import Path
from urllib.parse import unquote, urlsplit

HERE = Path(__file__).resolve().parent
PYTHON = "3.13"
SYSTEMS = {
    "x86_64-linux": "x86_64-manylinux_2_34",
    "aarch64-linux": "aarch64-manylinux_2_34",
    "aarch64-darwin": "aarch64-apple-darwin",
}
"""Each of Nix's systems, as uv names it."""
OLDEST_MACOS = "14.0"
"""That of nixpkgs."""


def wheels_for(platform):
    """The file name and the hash of one wheel of each package.

    The extras are all included, as nothing can be installed into a Nix package afterwards.
    """
    resolve = [os.environ["HATCH_UV"], "pip", "compile", "pyproject.toml", "--all-extras"]
    target = [f"--python-platform={platform}", f"--python-version={PYTHON}", "--only-binary=:all:"]
    lock = subprocess.check_output(
        [*resolve, *target, "--quiet", "--format=pylock.toml"],
        cwd=HERE.parents[1],
        env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
        encoding="utf-8",
    )
    wheels = [package["wheels"][0] for package in tomllib.loads(lock)["packages"]]
    return {file_name(wheel["url"]): wheel["hashes"]["sha256"] for wheel in wheels}


def file_name(url):
    return unquote(urlsplit(url).path.rpartition("/")[2])


if __name__ == "__main__":
    systems = {system: wheels_for(platform) for system, platform in SYSTEMS.items()}
    pins = json.dumps({"python": PYTHON, "systems": systems}, indent=2)
    (HERE / "wheels.json").write_text(pins + "\n", encoding="utf-8")
