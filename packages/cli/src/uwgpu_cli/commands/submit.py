"""Sharing a run with a server: `submit`, and `run --submit`."""

import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from uwgpu import Results, Run, UsageError

from ..shell import CURL, command_line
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
    """Raises `UsageError` unless it is an HTTP address in ASCII, with no login or query."""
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
    from uwgpu_api_types.http import NotShareable, upload_request

    from ..sharing.upload import UploadFailed, send

    server = re.sub("(/api/v1(/runs)?)?/*$", "", url)
    secret, warning = _secret(run, server)
    try:
        request = upload_request(run, secret)
    except NotShareable as error:
        _say(f"error: the run was not shared: {error}")
        if any(result.value for result in run.results):
            _say(_keep(run, saved_at)[0])
        return False
    if warning:
        _say(warning)
    try:
        receipt = send(request, server, _say)
    except (UploadFailed, KeyboardInterrupt) as error:
        _say(f"error: the upload failed: {str(error) or 'interrupted'}")
        whereabouts, file = _keep(run, saved_at)
        _say(whereabouts)
        if file:
            again = command_line("uwgpu", "submit", file, "--server", server)
            _say(f"To send it later: {again}")
        if isinstance(error, KeyboardInterrupt):
            raise
        return False
    for line in _report(run, server, receipt):
        _say(line, stderr)
    return True


def _say(text: str, stderr: bool = True) -> None:
    console(stderr=stderr).print(printable(text), soft_wrap=True)


def _secret(run: Run, server: str) -> tuple[str, str | None]:
    """The secret that will delete the run, and a warning if it cannot be found again later."""
    from uwgpu_api_types.http import new_secret

    from ..sharing.delete_key import key_file, secret_for

    try:
        return secret_for(run.id, server), None
    except OSError as error:
        secret = new_secret()
        return secret, (
            f"warning: cannot keep the delete key in {key_file()}: {error.strerror}. "
            f"Note this upload's secret, as it cannot be printed again: {secret}"
        )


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
    return [*lines, f"To delete it: {CURL} -X DELETE -H {header} {server}{request.path}"]


def _keep(run: Run, saved_at: Path | None) -> tuple[str, Path | None]:
    """Makes sure that the run is on disk. Returns a sentence about where it is, and the file."""
    import platformdirs

    if saved_at:
        return f"The run is in {saved_at}", saved_at
    unsent = platformdirs.user_data_path("uwgpu", appauthor=False) / "unsent"
    for folder in (unsent, Path(tempfile.gettempdir())):
        file = folder / f"{run.id}.json"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            Results.model_construct(**dict(run)).save(file)
        except OSError:
            continue
        return f"The run is in {file}", file
    return f"The run could not be saved either. Here it is:\n{run.model_dump_json()}", None
