"""The examples, and the code in the docs, run as a user runs them."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from support.cli import results, uwgpu
from support.machine import ROOT, program
from uwgpu import Results

EXAMPLES = ROOT / "examples"
PARTICLES = EXAMPLES / "engine" / "particles.py"


def replace(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


def test_the_examples_are_right_at_odd_sizes(each_adapter):
    files = EXAMPLES / "saxpy.py", EXAMPLES / "transpose" / "transpose.py", PARTICLES
    found = results(
        *files, "-p", "n=77", "-p", "variant=tiled,naive", "--quick", "--adapter", each_adapter
    )
    assert [r["benchmark"] for r in found] == ["saxpy", "transpose", "transpose", "particles"]
    assert {r["status"] for r in found} == {"ok"}


def test_each_examples_check_sees_a_broken_kernel(adapter, tmp_path):
    copy = Path(shutil.copytree(EXAMPLES, tmp_path / "examples"))
    replace(copy / "saxpy.py", "a * x[i] + y[i];", "a * x[i];")
    replace(copy / "transpose" / "tiled.wgsl", "group.yx", "group.xy")
    replace(copy / "engine" / "particles.wgsl", "particle.life -= frame.dt;", "")
    replace(copy / "plugin" / "uwgpu_popcount" / "popcount.wgsl", "countOneBits", "firstLeadingBit")
    files = [file for file in copy.rglob("*.py") if "features" not in file.parts]
    found = results(*files, "-p", "n=77", "--quick", "--adapter", adapter, status=1)
    assert [r["status"] for r in found] == ["wrong"] * 4


def test_an_engines_shader_runs_unedited_with_a_time_for_each_pass(adapter, tmp_path):
    arguments = "-w", "32", "-w", "256", "--passes", "--quick", "--adapter", adapter
    table = uwgpu("run", PARTICLES, *arguments, "--json", tmp_path / "run.json").stdout
    run = Results.load(tmp_path / "run.json")
    assert [r.status for r in run.results] == ["ok", "ok"]
    assert list(run.shaders.values()) == [PARTICLES.with_suffix(".wgsl").read_text("utf-8")]
    assert re.findall(r"pass (\w+)", table) == ["cull", "prepare", "integrate"] * 2


def test_an_engines_shader_runs_in_a_browser(tmp_path):
    arguments = "-w", "32", "-w", "256", "--quick", "--browser", program("chromium")
    uwgpu("run", PARTICLES, *arguments, "--json", tmp_path / "run.json")
    run = Results.load(tmp_path / "run.json")
    assert run.platform.host == "browser"
    assert [(r.status, r.params["workgroup"]) for r in run.results] == [("ok", 32), ("ok", 256)]


def blocks(page, language=r"\w+"):
    """Each fenced block of a page: the name to save it as, its language and its text."""
    pattern = rf"(?:`([\w.]+)`:\n\n)?```({language})\n(.*?)```"
    return re.findall(pattern, (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_docs_show_the_examples_as_they_are():
    final = {name: text for name, _, text in blocks("tutorial.md") if name}
    assert len(final) == 3
    for name, text in final.items():
        assert (EXAMPLES / "transpose" / name).read_text(encoding="utf-8").endswith(text)
    ((_, _, saxpy),) = blocks("writing-a-kernel.md", "python")
    assert (EXAMPLES / "saxpy.py").read_text(encoding="utf-8").endswith(saxpy)


def test_the_tutorial_works_as_written(adapter, tmp_path):
    program("chromium")
    said = ""
    for name, language, text in blocks("tutorial.md"):
        if name:
            (tmp_path / name).write_text(text, encoding="utf-8")
        for line in text.splitlines() if language == "sh" else ():
            command, *words = shlex.split(line)
            if command == "git":
                identity = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
                subprocess.run([program("git"), *identity, *words], cwd=tmp_path, check=True)
                continue
            if words[0] in ("run", "tune", "gate") and "--browser" not in words:
                words += ["--quick", "--adapter", adapter]
            if words[0] == "tune":
                words += ["--trials", "3", "--samples", "2", "--quick"]
            said += uwgpu(*words, cwd=tmp_path).stdout
    assert [r.status for r in Results.load(tmp_path / "sweep.json").results] == ["ok"] * 11
    assert "Best transpose" in said and "of the memory roof" in said
    assert "The fallback for transpose n=1024" in said
    assert "function lookup" in (tmp_path / "transpose.ts").read_text(encoding="utf-8")
    assert "Transpose by shape" in (tmp_path / "sweep.html").read_text(encoding="utf-8")
    (native,), (browser,) = (
        Results.load(tmp_path / f).results for f in ("native.json", "chromium.json")
    )
    assert browser.status == "ok" and browser.settings == native.settings


def test_the_python_apis_page_works_as_written(adapter, tmp_path):
    code = "\n".join(text for _, _, text in blocks("python-api.md", "python"))
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, errors="replace"
    )
    assert done.returncode == 0, done.stderr
    assert "index 32768: expected" in done.stdout
    assert [r.status for r in Results.load(tmp_path / "base.json").results] == ["ok"] * 3
    assert re.search(r"^by_row \d.*\noverall \d", done.stdout, re.MULTILINE)
