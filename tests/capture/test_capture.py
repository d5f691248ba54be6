"""`uwgpu capture` on real pages in Chromium, and the replays of what it writes."""

import re
import shutil
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest

import uwgpu
from support import browser, cli, machine
from uwgpu.hosts.browser.folder_server import serving_folder
from uwgpu.hosts.cache import fetch_node_modules

PAGES = Path(__file__).with_name("pages")
QUICKLY = ("--quick", "--watchdog", "60")
KERNELS = (
    *("overlap", "scale", "plan", "indirect", "drift", "tunable", "shrink", "load"),
    *("up-import-os-abort-2j", "in-worker"),
)


def capture(page, folder, *flags, **more):
    program = browser.program("chromium")
    return cli.uwgpu("capture", page, "-o", folder, "--browser", program, *flags, **more)


def statuses(folder, *flags, **more):
    results = cli.results(folder / "captured.py", *QUICKLY, *flags, **more)
    return {result["benchmark"].removeprefix("captured."): result["status"] for result in results}


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """The folder of a page with a kernel for each feature, and the finished command."""
    folder = tmp_path_factory.mktemp("capture") / "new" / "folder"
    return folder, capture(PAGES / "everything.html", folder)


@pytest.fixture
def copy(everything, tmp_path):
    return shutil.copytree(everything[0], tmp_path / "copy")


def test_the_page_is_undisturbed_and_the_profile_has_each_kernel_by_its_share(everything):
    _, done = everything
    assert "warning" not in done.stderr
    assert "1 render passes" in done.stdout
    assert "1 dispatches of no workgroups" in done.stdout
    assert "\x1b" not in done.stdout
    rows = re.findall(r"captured\.(\S+) +(\d+) .* ([\d.]+)% +(\w+)", done.stdout)
    expected = {name: ("3" if name == "scale" else "1", "ok") for name in KERNELS}
    assert {name: (calls, status) for name, calls, _, status in rows} == expected
    shares = [float(row[2]) for row in rows]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(100, abs=1)


def test_every_kernel_and_the_sequence_replay_on_another_compiler(everything, adapter):
    assert statuses(everything[0], "--adapter", adapter) == dict.fromkeys(
        [*KERNELS, "sequence"], "ok"
    )


def test_the_script_reads_as_the_page_does(everything):
    folder, _ = everything
    script = (folder / "captured.py").read_text()
    assert '"z": x.range(256, 512)' in script
    assert '"by": 3.0' in script
    assert "up-import-os-abort-2j.wgsl" in {file.name for file in folder.iterdir()}
    assert [entry.name for entry in folder.parent.iterdir()] == ["folder"]


def test_edited_shaders_are_wrong_however_little_they_change(copy, adapter):
    edit(copy / "overlap.wgsl", "x[i] + z[i]", "x[i] + x[i]")
    edit(copy / "drift.wgsl", "0.0001 *", "0.0 *")
    edit(copy / "shrink.wgsl", "+ 0.5", "+ 0.75")
    edit(copy / "plan.wgsl", "i < 3", "i < 2")
    edit(copy / "in-worker.wgsl", "y[i] = -x[i];", "if i > 0 { y[i] = -x[i]; }")
    found = statuses(copy, "--adapter", adapter, status=1)
    wrong = {name for name, status in found.items() if status == "wrong"}
    assert wrong == {"overlap", "drift", "shrink", "plan", "in-worker", "sequence"}


def test_overrides_are_axes_that_tune_searches(everything, adapter):
    script = everything[0] / "captured.py"
    tuned = cli.uwgpu("tune", script, *QUICKLY, "--adapter", adapter, "--json", "-")
    run = uwgpu.Run.model_validate_json(tuned.stdout)
    assert [tuning.benchmark for tuning in run.tuning] == ["captured.tunable"]
    assert run.tuning[0].winner
    assert {result.params["GAIN"] for result in run.results} == {2.0}


def test_only_picks_among_the_benchmarks_of_a_file(everything, adapter):
    folder, flags = everything[0], ("--only", "captured.plan", "--only", "*.s[ch]*")
    assert [*statuses(folder, "--adapter", adapter, *flags)] == ["scale", "plan", "shrink"]
    assert "no benchmark matches" in cli.refusal("tune", folder / "captured.py", "--only", "matmul")


def test_an_edited_capture_and_other_files_are_never_overwritten(copy, tmp_path):
    edit(copy / "scale.wgsl", "+ 1", "+ 2")
    assert "holds scale.wgsl" in cli.refusal("capture", PAGES / "loop.html", "-o", copy)
    assert "holds copy" in cli.refusal("capture", PAGES / "loop.html", "-o", tmp_path)
    assert "cannot write" in cli.refusal("capture", PAGES / "loop.html", "-o", copy / "data.zip")


def test_a_thousand_calls_keep_their_data_once_and_replace_an_earlier_capture(copy, adapter):
    with serving_folder(PAGES, "loop.html") as url:
        done = capture(url, copy, "--no-profile")
    assert "2 benchmarks of 1,001 dispatches" in done.stdout
    assert [file.name for file in copy.glob("*.wgsl")] == ["advance.wgsl"]
    # The input, zeros, the output of the last call, and the sampled call's before and after.
    assert sum(entry.file_size for entry in ZipFile(copy / "data.zip").infolist()) <= 5 * 2**20
    assert "] * 1000\n" in (copy / "captured.py").read_text()
    assert statuses(copy, "--adapter", adapter) == {"advance": "ok", "sequence": "ok"}


def test_every_kind_of_worker_and_frame_is_recorded(tmp_path, adapter):
    done = capture(PAGES / "places.html", tmp_path, "--no-profile")
    assert "warning" not in done.stderr
    places = ("classic", "nested", "shared", "service", "frame", "foreign-frame", "immediate")
    assert statuses(tmp_path, "--adapter", adapter) == dict.fromkeys(places, "ok")


def test_volumes_layers_depths_and_a_canvas_replay(tmp_path, adapter):
    done = capture(PAGES / "textures.html", tmp_path, "--no-profile")
    assert "warning" not in done.stderr
    names = ("volume", "layer", "gather", "paint", "sequence")
    assert statuses(tmp_path, "--adapter", adapter) == dict.fromkeys(names, "ok")


def test_what_cannot_be_replayed_is_listed_with_its_cause(tmp_path, adapter):
    done = capture(PAGES / "trouble.html", tmp_path, "--limit", "64KiB", "--no-profile")
    for words in (
        "deep: a texture of depth24plus cannot be read",
        "large: its data is over the limit",
        "refused: WebGPU refused the page's commands",
        "a check of captured.idle: it changed nothing",
        "the sequence after its first 3 dispatches: it reached the limit on size",
    ):
        assert words in done.stdout
    for words in ("WebGPU told the page", "/absent.bin", "it threw Error: the page's own"):
        assert words in done.stderr
    assert statuses(tmp_path, "--adapter", adapter) == {"sound": "ok", "idle": "unverified"}


def test_a_page_without_compute_work_writes_nothing(tmp_path):
    (tmp_path / "page.html").write_text("<p>Nothing")
    done = capture(tmp_path / "page.html", tmp_path / "out", "--seconds", "0.5", status=1)
    assert "dispatched no compute work" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.html"], "neither a file nor a URL"),
        ([PAGES / "loop.html", "--seconds", "0"], "--seconds"),
        ([PAGES / "loop.html", "--limit", "lots"], "--limit"),
        ([PAGES / "loop.html", "--browser", "firefox"], "needs chromium"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, arguments, words):
    assert words in cli.refusal("capture", *arguments, "-o", tmp_path)


def test_a_pages_folder_is_served_only_to_its_browser_and_without_hidden_files(tmp_path):
    for name in ("page.html", ".env"):
        (tmp_path / name).write_text(name)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving_folder(tmp_path, "page.html") as url:
        secret, plain = urlsplit(url).netloc, f"127.0.0.1:{urlsplit(url).port}"

        def get(name, host):
            request = urllib.request.Request(f"http://{plain}/{name}", headers={"Host": host})
            return opener.open(request).read()

        assert get("page.html", secret) == b"page.html"
        for name, host in [("page.html", plain), (".env", secret), ("%2eenv", secret)]:
            with pytest.raises(urllib.error.HTTPError, match="404"):
                get(name, host)


def test_jax_js_replays_and_an_edited_shader_of_it_is_wrong(tmp_path, adapter):
    machine.program("npm")
    site = shutil.copytree(machine.ROOT / "perf/peers", tmp_path / "site")
    modules = fetch_node_modules(PAGES.parent / "pins", site, "")
    shutil.copytree(modules / "@jax-js/jax/dist", site / "jax")
    script = 'import { tour } from "./jax-js.js"; await tour();'
    (site / "page.html").write_text(f'<script type="module">{script}</script>')
    folder = tmp_path / "out"
    done = capture(site / "page.html", folder, "--no-profile")
    assert "Not replayed" not in done.stdout
    (shader,) = (file for file in folder.glob("*.wgsl") if " sin(" in file.read_text())
    edit(shader, " sin(", " cos(")
    found = statuses(folder, "--adapter", adapter, status=1)
    assert len(found) > 15
    failed = {name: status for name, status in found.items() if status != "ok"}
    assert failed == {shader.stem: "wrong", "sequence": "wrong"}
