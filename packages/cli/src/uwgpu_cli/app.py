"""The program: finds the command, imports only that, and turns errors into exit codes."""

import gc
import importlib
import io
import os
import subprocess
import sys
import warnings
from contextlib import ExitStack
from typing import Annotated, NoReturn

from .early_worker import early_worker

VERSION = "0.1.0"
COMMANDS = {
    "list": ("catalog", "list_benchmarks", "List the benchmarks."),
    "devices": ("devices", "devices", "List the adapters, with their features and limits."),
    "show": ("catalog", "show", "Show a benchmark's axes, counting rule and WGSL."),
    "run": ("run", "run", "Measure benchmarks, and check their output."),
    "tune": ("tune", "tune", "Search for the fastest configuration of a kernel."),
    "configs": ("configs", "configs", "Write tuned configurations as JSON, TypeScript or Rust."),
    "capture": ("capture", "capture", "Record a web page's compute work as benchmarks."),
    "compare": ("compare", "compare", "Say what is faster or slower in one run than in another."),
    "gate": ("gate", "gate", "Fail if the working tree is wrong, or slower than a git revision."),
    "history": ("history", "history", "Show each result over commits, with its steps."),
    "report": ("report", "report", "Write runs as HTML, SVG, PNG, CSV or Markdown."),
    "doctor": ("doctor", "doctor", "Check an adapter, and write a report to attach to a bug."),
    "submit": ("submit", "submit", "Upload a saved run to a server."),
}
"""Each command's module, function and summary."""


def main() -> NoReturn:
    words = sys.argv[1:] or ["--help"]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    warnings.showwarning = lambda message, *_, **__: _complain("warning", str(message))
    # Pydantic would search every installed package for its plug-ins, here and in the worker.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    with ExitStack() as stack:
        # The worker's imports take longer than ours, so it starts first and works meanwhile.
        worker = stack.enter_context(early_worker()) if _measures_on_wgpu(words) else None
        try:
            status = _invoke(words[0], worker)
        except KeyboardInterrupt:
            status = 130
    gc.freeze()  # Spares the exit a search of every object for cycles.
    sys.exit(status)


def _measures_on_wgpu(words: list[str]) -> bool:
    flags = {word.partition("=")[0] for word in words}
    elsewhere = {"--browser", "--dawn", "--remote"}
    return words[0] in ("run", "tune") and not flags & {"--help", "-h", *elsewhere}


def _invoke(chosen: str, worker: "subprocess.Popen[bytes] | None") -> int:
    """Runs the chosen command, which finds the worker in its context, and gives the exit code."""
    gc.disable()  # Imports make much that lasts and little garbage.
    import typer

    app = typer.Typer(
        help="Verified GPU compute microbenchmarks on WebGPU. Start with: uwgpu run matmul",
        add_completion=False,
        rich_markup_mode=None,  # Help in panels takes three times as long to appear.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    version = typer.Option("--version", help="Show the version and exit.", callback=_show_version)

    @app.callback()
    def _options(_: Annotated[bool, version] = False) -> None:
        pass

    for name, (module, function, summary) in COMMANDS.items():
        command = _listed_only
        if name == chosen:
            command = getattr(importlib.import_module(f"uwgpu_cli.commands.{module}"), function)
        app.command(name, short_help=summary)(command)
    gc.freeze()
    gc.enable()
    try:
        arguments = None if sys.argv[1:] else ["--help"]  # With None, Typer reads them itself.
        return app(arguments, prog_name="uwgpu", standalone_mode=False, obj=worker) or 0
    except typer.TyperException as error:
        _complain("error", error.format_message())
        return error.exit_code
    except Exception as error:
        from uwgpu import UsageError, UwgpuError

        if not isinstance(error, UwgpuError):
            raise
        _complain("error", str(error))
        return 2 if isinstance(error, UsageError) else 1


def _show_version(asked: bool) -> None:
    if asked:
        print(f"uwgpu {VERSION}")
        sys.exit(0)


def _listed_only() -> None:
    """Stands in the help for a command that has not been imported."""
    from uwgpu import UsageError

    raise UsageError("the command must be the first argument")


def _complain(kind: str, message: str) -> None:
    from .terminal import printable

    print(f"{kind}: {printable(message)}", file=sys.stderr)
