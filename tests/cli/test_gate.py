"""`uwgpu gate`, in real repositories."""

import subprocess

import pytest

from support.cli import refusal, uwgpu
from support.machine import program

SHADER = """
override STEP: u32;
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&out) { out[id.x] = id.x * STEP; }
}
"""
SLOW = "var v = f32(id.x); for (var k = 0; k < 3000; k++) { v = sin(v); } if v < 2 && id.x"
"""On a busy machine even the quick shader takes a time slice, some 5 ms. This takes many."""
KERNEL = """
from pathlib import Path

import uwgpu
from mylib import settings

@uwgpu.benchmark(unit="element/s", axes={"n": uwgpu.Auto(4096, 2**16), "step": settings.STEP})
def count(device, n, step):
    out = uwgpu.Output("u32", n)
    wgsl = Path("kernels/count.wgsl").read_text()
    dispatch = uwgpu.Dispatch(wgsl, [out], uwgpu.ceil_div(n, 64), constants={"STEP": step % 7})
    return uwgpu.Workload(dispatch, n, uwgpu.Expect(out, lambda _, i: i * step))
"""


def git(folder, *command):
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    allowed = "-c", "commit.gpgsign=false", "-c", "protocol.file.allow=always"
    command = [program("git"), *author, *allowed, *map(str, command)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder):
    for command in (["init"], ["add", "."], ["commit", "-m", "Base"]):
        git(folder, *command)


class Project:
    """A repository whose kernel opens its shader by a relative path, and imports a library."""

    def __init__(self, folder, adapter):
        self.folder, self.adapter = folder, adapter
        files = {
            "kernels/count.py": KERNEL,
            "kernels/count.wgsl": SHADER,
            "src/mylib/settings.py": "STEP = 2\n",
            ".gitattributes": "kernels export-ignore\n",
            ".gitignore": "__pycache__\n",
        }
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        commit(folder)
        # As an editable install does, this names the working tree.
        self.env = {"PYTHONPATH": str(folder / "src")}

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def gate(self, *more, status=0, targets=("kernels/count.py",)):
        # The machine may be busy, so the threshold is far from the outcome that is expected.
        threshold = "50" if status else "80"
        how = "--fail-over", threshold, "--budget", "1s", "--quick", "--watchdog", "60"
        where = () if "--dawn" in more else ("--adapter", self.adapter)
        arguments = "gate", "HEAD", *targets, *how, *where, *more
        return uwgpu(*arguments, status=status, cwd=self.folder, env=self.env)


@pytest.fixture
def project(adapter, tmp_path):
    return Project(tmp_path / "a project", adapter)


def test_an_unchanged_kernel_passes_and_the_repository_is_left_alone(project):
    done = project.gate("-p", "step=1,3", "--markdown")
    assert done.stdout.count("| count") == 2 and "passed" in done.stdout
    assert git(project.folder, "status", "--porcelain") == ""


def test_a_slower_shader_fails_though_its_path_is_relative_and_its_benchmark_has_moved(project):
    project.edit("kernels/count.wgsl", "if id.x", SLOW)
    git(project.folder, "mv", "kernels/count.py", "kernels/zählen 2.py")
    assert "% slower" in project.gate(status=1, targets=["kernels/zählen 2.py"]).stdout


def test_a_retuned_default_that_is_wrong_fails(project):
    project.edit("src/mylib/settings.py", "2", "9")
    assert "was ok, is now wrong" in project.gate(status=1).stdout


def test_a_changed_default_meets_the_old_one_at_the_old_size(project):
    project.edit("src/mylib/settings.py", "2", "3")
    project.edit("kernels/count.py", "uwgpu.Auto(4096, 2**16)", "uwgpu.Count(100, grows=True)")
    (row,) = [line for line in project.gate().stdout.splitlines() if line.startswith("count")]
    assert "x (" in row and "step=2" in row and "step" in row.partition("[")[2]
    assert "100" not in row.partition("step=2")[2]


def test_a_new_kernel_and_a_new_axis_are_checked_without_a_baseline(project):
    added = KERNEL.replace("def count", "def added").replace("settings.STEP}", '2, "more": 1}')
    (project.folder / "kernels/added.py").write_text(added.replace("n, step)", "n, step, more)"))
    both = "kernels/count.py", "kernels/added.py"
    assert "Only in NEW" in project.gate("-p", "more=4", targets=both).stdout
    alone = project.gate("-p", "step=9", targets=both[1:], status=1)
    assert "was absent, is now wrong" in alone.stdout
    assert "HEAD has none of these" in project.gate("--only", "add*", targets=both, status=2).stderr


def test_mending_a_wrong_baseline_passes_with_a_warning(project):
    project.edit("src/mylib/settings.py", "2", "9")
    commit(project.folder)
    project.edit("src/mylib/settings.py", "9", "2")
    assert "count has no rate at the revision" in project.gate().stderr


def test_a_plug_in_of_the_repository_is_gated_by_name(project):
    (project.folder / "kernels/count.py").rename(project.folder / "src/mylib/kernels.py")
    metadata = project.folder / "src/mylib-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: mylib\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[uwgpu.benchmarks]\nmine = mylib.kernels\n")
    commit(project.folder)
    project.edit("src/mylib/kernels.py", "step % 7", "step + 1")
    assert "was ok, is now wrong" in project.gate(targets=["count"], status=1).stdout


def test_a_submodules_shader_is_that_of_the_revision(project, tmp_path):
    library = tmp_path / "library"
    library.mkdir()
    (library / "count.wgsl").write_text(SHADER)
    commit(library)
    git(project.folder, "submodule", "add", library, "library")
    project.edit("kernels/count.py", "kernels/count.wgsl", "library/count.wgsl")
    commit(project.folder)
    project.edit("library/count.wgsl", "* STEP", "+ STEP")
    assert "was ok, is now wrong" in project.gate(status=1).stdout


def test_the_gate_runs_on_dawn(project):
    program("node")
    project.edit("kernels/count.py", "from mylib import settings", "")
    project.edit("kernels/count.py", "settings.STEP", "2")
    commit(project.folder)
    project.edit("kernels/count.wgsl", "if id.x", SLOW)
    assert "% slower" in project.gate("--dawn", status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere", "kernels/count.py"], "git knows no revision 'nowhere'"),
        (["kernels/count.py", "HEAD"], "comes before the targets"),
        (["HEAD", "matmul"], "both sides would measure the same code"),
        (["HEAD", "../outside.py"], "outside the repository"),
        (["HEAD", "absent.py"], "cannot read"),
        (["HEAD", "kernels/count.py", "-p", "stop=1"], "did you mean 'step'"),
        (["HEAD", "kernels/count.py", "--only", "cuont"], "no benchmark matches 'cuont'"),
        (["HEAD", "kernels/count.py", "--fail-over", "much"], "not a percentage"),
    ],
)
def test_bad_input_is_one_line(project, arguments, words):
    assert words in refusal("gate", *arguments, cwd=project.folder, env=project.env)


def test_outside_a_repository_it_says_so(tmp_path):
    assert "not a git repository" in refusal("gate", "HEAD", "a.py", cwd=tmp_path)
