"""`uwgpu-server`. A command imports what it needs, so that `--help` is quick."""

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from .errors import CannotStart
from .settings import Settings

app = typer.Typer(
    help="The µwgpu website and results server.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

_MIN_TOKEN = 16


def _option(variable: str, help: str, **more: Any) -> Any:
    return typer.Option(envvar=f"UWGPU_{variable}", help=help, **more)


Db = Annotated[Path, _option("DB", "The database file.", metavar="FILE")]
AdminToken = Annotated[
    str | None, _option("ADMIN_TOKEN", "Allows backups, and removing any run.", metavar="TOKEN")
]


@app.command()
def serve(
    host: Annotated[str, _option("HOST", "The address to listen on.")] = Settings.host,
    port: Annotated[int, _option("PORT", "0 takes a free one.", min=0, max=65535)] = Settings.port,
    db: Db = Settings.db,
    benchmarks: Annotated[
        list[Path] | None,
        _option("BENCHMARKS", "Offer and rank these kernels too. Repeatable.", metavar="FILE.py"),
    ] = None,
    admin_token: AdminToken = None,
    rate_limit: Annotated[
        str, _option("RATE_LIMIT", "Uploads from one address, or off.", metavar="RATE")
    ] = Settings.rate_limit,
    read_rate_limit: Annotated[
        str, _option("READ_RATE_LIMIT", "Other requests from one address, or off.", metavar="RATE")
    ] = Settings.read_rate_limit,
    proxies: Annotated[
        int, _option("PROXIES", "Proxies in front that each add to X-Forwarded-For.", min=0)
    ] = Settings.proxies,
    queue: Annotated[
        int, _option("QUEUE", "Uploads that may wait for a commit.", min=1, max=200)
    ] = Settings.queue,
    cache_seconds: Annotated[
        float, _option("CACHE_SECONDS", "How far statistics may lag others' uploads.", min=0)
    ] = Settings.cache_seconds,
    memory_mib: Annotated[
        int, _option("MEMORY_MIB", "The database's share of memory.", min=256, max=2**24)
    ] = Settings.memory_mib,
    download: Annotated[
        bool, _option("DOWNLOAD", "Fetch the web build's libraries if they are missing or stale.")
    ] = Settings.download,
    reload: Annotated[
        bool, typer.Option("--reload", help="Restart when a source changes.")
    ] = False,
) -> None:
    """Serve the website and the API."""
    if admin_token and not (len(admin_token) >= _MIN_TOKEN and admin_token.isascii()):
        raise CannotStart(f"the admin token must be {_MIN_TOKEN} ASCII characters or more")
    settings = Settings(
        db=db,
        host=host,
        port=port,
        benchmarks=tuple(benchmarks or ()),
        admin_token=admin_token,
        rate_limit=rate_limit,
        read_rate_limit=read_rate_limit,
        proxies=proxies,
        queue=queue,
        cache_seconds=cache_seconds,
        memory_mib=memory_mib,
        download=download,
    )
    (_serve_and_reload if reload else _serve)(settings)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _serve(settings: Settings) -> None:
    from .serving import serve

    serve(settings, _say)


def _serve_and_reload(settings: Settings) -> None:
    from importlib.util import find_spec

    import watchfiles

    packages = ("uwgpu", "uwgpu_api_types", "uwgpu_microbenchmarks", "uwgpu_web_server")
    folders = {Path(spec.origin or "").parent for name in packages if (spec := find_spec(name))}
    folders |= {file.resolve().parent for file in settings.benchmarks if file.exists()}
    sources = (".py", ".wgsl", ".html", ".css", ".js", ".mjs")
    watchfiles.run_process(
        *folders,
        target=_with_plain_errors,
        args=(_serve, settings),
        watch_filter=watchfiles.PythonFilter(extra_extensions=sources),
    )


@app.command()
def build(
    release: Annotated[
        bool, typer.Option("--release", help="Precompile with pyodide-build, for a quicker start.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also copy it here, for UWGPU_WEB_BUILD.")
    ] = None,
) -> None:
    """Make the web build, and print its folder."""
    from uwgpu.hosts.web_build.build import libraries

    print(libraries(_say, release, out))


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The new file.")],
    server: Annotated[
        str, _option("SERVER", "The running server.", metavar="URL")
    ] = f"http://{Settings.host}:{Settings.port}",
    admin_token: AdminToken = None,
) -> None:
    """Save a consistent copy of a running server's database, and check it."""
    from .storage.backup import download

    if not admin_token:
        raise CannotStart("set UWGPU_ADMIN_TOKEN to the server's admin token")
    print(f"Saved {download(server, admin_token, file):,} runs to {file}")


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="A backup.")], db: Db = Settings.db) -> None:
    """Check a backup and make it the database. An existing database is never replaced."""
    from .storage.backup import restore

    print(f"Restored {restore(file, db.expanduser()):,} runs to {db}")


def _with_plain_errors(function: Callable[..., object], *arguments: object) -> None:
    try:
        function(*arguments)
    except Exception as error:
        from uwgpu import UsageError, UwgpuError

        if not isinstance(error, CannotStart | UwgpuError | OSError):
            raise
        _say(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # On Windows, a log would be in a code page.
            stream.reconfigure(encoding="utf-8", errors="replace")
    _with_plain_errors(app)
