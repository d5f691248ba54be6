"""What the server says when it cannot do something. Every message is fit to be shown."""

from uwgpu_api_types.http import Problem


class CannotStart(Exception):
    """A command cannot go on, for a reason that one line explains."""


class Refusal(Exception):
    """A request cannot be met. A subclass says why, and `api.problems` gives it an HTTP status."""

    def __init__(self, error: str, field: str | None = None, retry_after: int = 0) -> None:
        self.problem = Problem(error=error, field=field)
        self.retry_after = retry_after
        """Seconds after which the same request may succeed, or 0 if it never will."""
        super().__init__(str(self.problem))


class Invalid(Refusal):
    """A field or a filter has a value that it cannot have."""


class NotFound(Refusal):
    """There is no run or benchmark of this name."""


class Forbidden(Refusal):
    """The secret is not the one that this needs."""


class Conflict(Refusal):
    """Another run has this id."""


class Unavailable(Refusal):
    """The server cannot do this now."""

    def __init__(self, error: str, retry_after: int = 5) -> None:
        super().__init__(error, retry_after=retry_after)
