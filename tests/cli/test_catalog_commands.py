import json
import subprocess
import sys
from pathlib import Path

from support.cli import refusal, uwgpu
from uwgpu import benchmarks
from uwgpu.catalog.registry import is_built_in
from uwgpu_cli.app import COMMANDS

KERNELS = Path(__file__).with_name("kernels.py")
BUILT_IN = {name: b for name, b in benchmarks().items() if is_built_in(b)}


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "uwgpu_cli", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_help_names_every_command_and_imports_no_harness():
    text, modules = imports_of("--help")
    assert all(f"  {name}  " in text for name in COMMANDS)
    assert "typer" in modules and not {"numpy", "pydantic"} & modules


def test_list_names_every_benchmark_and_imports_no_driver_or_server():
    text, modules = imports_of("list")
    assert set(BUILT_IN) <= {line.split()[0].rstrip("*") for line in text.splitlines() if line}
    assert "numpy" in modules and not {"wgpu", "flask", "duckdb"} & modules


def test_list_as_json():
    listed = {entry["name"]: entry for entry in json.loads(uwgpu("list", "--json").stdout)}
    for name, benchmark in BUILT_IN.items():
        entry = listed[name]
        assert (entry["group"], entry["unit"]) == (benchmark.group, benchmark.unit)
        assert entry["description"] and entry["params"] == benchmark.defaults


def test_list_of_a_file_keeps_its_prints_out_of_the_json():
    assert [e["name"] for e in json.loads(uwgpu("list", KERNELS, "--json").stdout)] == ["faulty"]


def test_show_gives_axes_counting_rule_and_the_wgsl_of_the_point():
    text = uwgpu("show", "BUFFER_TO_BUFFER", "-w", "32").stdout
    benchmark = BUILT_IN["buffer-to-buffer"]
    assert benchmark.counts in text and "size=auto" in text
    assert benchmark.wgsl({"workgroup": 32})[0] in text


def test_show_keeps_a_users_text_as_text():
    assert "Counts [bold]upward[/]." in uwgpu("show", KERNELS).stdout


def test_unknown_names_get_the_nearest():
    assert "'read-bandwidth'" in refusal("show", "read-bandwith")
    assert "'run'" in refusal("rnu")


def test_devices(adapter):
    listed = json.loads(uwgpu("devices", "--json").stdout)
    done = uwgpu("devices", env={"XDG_RUNTIME_DIR": None})
    assert "XDG_RUNTIME_DIR" not in done.stderr
    chosen = listed[int(adapter)]
    assert f"{adapter}: {chosen['device']} ({chosen['backend']}" in done.stdout
    assert f"{chosen['limits']['maxBufferSize']:,}" in done.stdout
    assert chosen["features"][0] in done.stdout


def test_piped_output_is_utf_8_whatever_the_locale(tmp_path):
    source = 'import uwgpu\n@uwgpu.benchmark(unit="s")\ndef mine(device): "5 µs → 速い"\n'
    (tmp_path / "mine.py").write_text(source, encoding="utf-8")
    done = uwgpu("list", tmp_path / "mine.py", env={"PYTHONIOENCODING": "cp1252"})
    assert "5 µs → 速い" in done.stdout
