"""What the server says when it cannot do something. Every message is fit to be shown."""

from uwgpu_api_types.http import Problem


class CannotStart(Exception):
    """A command cannot go on, for a reason that one line explains."""


class Refusal(Exception):
    """A request that gets an error status and a `Problem`."""

    def __init__(
        self, status: int, error: str, field: str | None = None, retry_after: int | None = None
    ) -> None:
        self.status, self.retry_after = status, retry_after
        self.problem = Problem(error=error, field=field)
        super().__init__(str(self.problem))


class Unavailable(Refusal):
    """The same request may succeed later."""

    def __init__(self, error: str, retry_after: int = 5) -> None:
        super().__init__(503, error, retry_after=retry_after)
