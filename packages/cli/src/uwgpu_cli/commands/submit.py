"""Sharing a run with a server: `submit`, and `run --submit`."""

import re
import shlex
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from uwgpu import Results, Run, UsageError

from ..terminal import console, printable

if TYPE_CHECKING:
    from uwgpu_api_types.http import Receipt


def submit(
    file: Annotated[Path, typer.Argument(metavar="RUN.json", help="A run saved by --json.")],
    server: Annotated[
        str, typer.Option(metavar="URL", envvar="UWGPU_SERVER", help="The server's address.")
    ],
) -> None:
    """Upload a saved run, which makes it public. Sending it again does no harm."""
    check_server_url(server)
    if not upload(Results.load(file), server, file):
        raise typer.Exit(1)


def check_server_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        plain = re.fullmatch("[!-~]+", url) and not re.search("[@?#]", url)
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return
    except ValueError:
        pass
    raise UsageError(f"{url!r} is not a server's address, such as http://127.0.0.1:8000")


def upload(run: Run, url: str, saved_at: Path | None, stderr: bool = False) -> bool:
    """Prints the run's link, or keeps the run on disk and says where.

    With `stderr` the link goes there too, for when standard output carries JSON.
    """
    from ..sharing.upload import UploadFailed, send

    server = re.sub("(/api/v1(/runs)?)?/*$", "", url)
    errors = console(stderr=True)
    try:
        receipt = send(run, server, lambda note: errors.print(printable(note)))
    except (UploadFailed, KeyboardInterrupt) as error:
        errors.print(printable(f"error: the upload failed: {str(error) or 'interrupted'}"))
        errors.print(printable(_keep(run, server, saved_at)), soft_wrap=True)
        if isinstance(error, KeyboardInterrupt):
            raise
        return False
    for line in _report(run, server, receipt):
        console(stderr=stderr).print(printable(line), soft_wrap=True)
    return True


def _report(run: Run, server: str, receipt: "Receipt") -> list[str]:
    from uwgpu_api_types.http import delete_request, run_page

    lines = [f"Shared: {server}{run_page(run.id)}"]
    lines += [
        f"Not ranked, {len(group.results)} of {receipt.results}: {group.reason}"
        for group in receipt.unranked
    ]
    if not receipt.secret:
        return [*lines, "It was there already. Only the secret of its first upload deletes it."]
    request = delete_request(run.id, receipt.secret)
    header = f'"Authorization: {request.headers["Authorization"]}"'
    return [*lines, f"To delete it: curl -X DELETE -H {header} {server}{request.path}"]


def _keep(run: Run, server: str, saved_at: Path | None) -> str:
    """Makes sure that the run is on disk, and says how to send it later."""
    import platformdirs

    unsent = platformdirs.user_data_path("uwgpu", appauthor=False) / "unsent"
    for folder in (unsent, Path(tempfile.gettempdir())):
        if saved_at is None:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                Results.model_construct(**dict(run)).save(folder / f"{run.id}.json")
            except OSError:
                continue
            saved_at = folder / f"{run.id}.json"
    if saved_at is None:
        return f"The run could not be saved either. Here it is:\n{run.model_dump_json()}"
    again = shlex.join(["uwgpu", "submit", str(saved_at), "--server", server])
    return f"The run is in {saved_at}\nTo send it later: {again}"
