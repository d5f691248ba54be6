"""Which of a user's files travel to a browser."""

import pytest

from support import browser
from support.cli import uwgpu
from uwgpu import UsageError
from uwgpu.hosts.web_build import references
from uwgpu.hosts.web_build.payload import Payload
from uwgpu_api_types import parse_run

MAIN = '''
"""Reads nothing from secrets.json."""
import helper, secrets
from tools.shapes import square
HERE = Path(__file__).parent
wgsl = [
    Path(__file__).with_suffix(".wgsl"),
    shaders("tiled.wgsl"),
    [shaders(f"scan_{variant}.wgsl") for variant in ("fast", "slow")],
    HERE / "../common/math.wgsl",
]
data = np.load(HERE / "data" / "weights.npy"), ".env", "../outside.txt", "link.txt", "data", "key"
inline = """
#include "inline.tmpl"
"""
ported = preprocess(HERE / "ported.tmpl", include=[HERE.parent / "ggml"])
if __name__ == "__main__":
    open("token.txt")
'''
NEEDED = {
    "kernels/main.py": MAIN,
    "kernels/main.wgsl": "",
    "kernels/helper.py": "import main\nopen('table.csv')",
    "kernels/table.csv": "",
    "kernels/tools/__init__.py": "",
    "kernels/tools/shapes.py": "from . import sizes",
    "kernels/tools/sizes.py": "",
    "kernels/tiled.wgsl": "\ufeff#include tile.wgsl\r\n",
    "kernels/tile.wgsl": "",
    "kernels/scan_fast.wgsl": "",
    "kernels/scan_slow.wgsl": "",
    "kernels/data/weights.npy": "",
    "common/math.wgsl": "",
    "kernels/inline.tmpl": "",
    "kernels/ported.tmpl": '#include <types.h> // Shared.\n#include ".env"',
    "ggml/types.h": '  # include "deep/more.tmpl"\r\n',
    "ggml/deep/more.tmpl": "",
}
UNRELATED = [
    "outside.txt",
    "ggml/unused.tmpl",
    *(f"kernels/{name}" for name in (".env", "secrets.json", "token.txt", "settings.py")),
    *(f"kernels/{name}" for name in ("secrets.py", "key")),
    *(f"kernels/{name}" for name in ("scan_private.wgsl", "data/customers.csv", "tools/keys.py")),
]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def test_what_a_file_names_travels_and_nothing_else(tmp_path):
    write(tmp_path, NEEDED | dict.fromkeys(UNRELATED, "PRIVATE-MARK"))
    (tmp_path / "kernels/link.txt").symlink_to(tmp_path / "outside.txt")
    payload = Payload.of([tmp_path / "kernels/main.py"])
    assert sorted(payload.published) == sorted(NEEDED)
    assert payload.files == ["/uwgpu/files/0/kernels/main.py"]
    assert not any(b"PRIVATE-MARK" in data for data in payload.contents.values())
    assert not any(tmp_path.name in name for name in payload.contents)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("open('big.bin')", "too much for a browser"),
        ("def (", "main.py, line 1"),
        (None, "cannot read"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, source, message):
    with (tmp_path / "big.bin").open("wb") as big:
        big.truncate(references.MAX_BYTES + 1)
    write(tmp_path, {"main.py": source} if source else {})
    with pytest.raises(UsageError, match=message):
        Payload.of([tmp_path / "main.py"])


def test_an_installed_plug_in_runs_in_the_browser(tmp_path):
    declared = "[uwgpu.benchmarks]\ncounting = counting_plug_in.kernels"
    kernels = """if True:
        from pathlib import Path
        import uwgpu

        @uwgpu.benchmark(unit="s")
        def counting(device):
            raise uwgpu.Skip(Path(__file__).with_name("reason.txt").read_text())
    """
    files = {"kernels.py": kernels, "__init__.py": "", "reason.txt": "read in the browser"}
    write(tmp_path / "counting_plug_in", files)
    write(tmp_path / "counting-1.dist-info", {"entry_points.txt": declared, "METADATA": "Name: c"})
    done = uwgpu(
        *("run", "counting", "--browser", browser.program("chromium"), "--json", "-"),
        env={"PYTHONPATH": str(tmp_path)},
        status=1,
    )
    (result,) = parse_run(done.stdout).results
    assert (result.benchmark, result.message) == ("counting", "read in the browser")


def test_an_import_that_a_browser_lacks_is_named(tmp_path):
    (tmp_path / "needy.py").write_text(
        "import uwgpu\nimport pytest\nneedy = uwgpu.benchmark('needy', unit='s')(lambda device: 0)"
    )
    with pytest.raises(
        UsageError, match=r"needy.py, line 2: .*'pytest'.*only the standard library"
    ):
        browser.events("chromium", tmp_path / "needy.py")
