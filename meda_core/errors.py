"""The errors that a user can put right."""


class UserError(Exception):
    """A mistake in the input or the settings. The message gives the cause and the remedy."""

    exit_status = 1


def require(condition: object, message: str) -> None:
    """Stop with `message` unless `condition` holds."""
    if not condition:
        raise UserError(message)


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote as the cause in a message."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
