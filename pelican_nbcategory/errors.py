"""Errors that the user can correct, and their exit status."""

EXIT_ERROR = 2
_MAX_DESCRIPTION_LENGTH = 300


class UserError(Exception):
    """An error whose message names its cause. Entry points print it without a traceback."""


class SettingsError(UserError):
    """A site's settings or plugins raised `__cause__`. NBCATEGORY_DEBUG shows its traceback."""


def describe_error(error: BaseException) -> str:
    """Return a single-line description of `error`, to embed in a message."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return " ".join(str(error).split())[:_MAX_DESCRIPTION_LENGTH] or type(error).__name__
