"""The errors that a user can cause, each with its exit code."""

from collections.abc import Iterable
from itertools import islice


class EvenhandError(Exception):
    """Its message names the cause and the remedy, and is all that the user sees."""

    exit_code = 1


class BadInput(EvenhandError, ValueError):
    """A file, setting or argument cannot be used."""

    exit_code = 2


class Refused(EvenhandError):
    """The release would give the group away."""

    exit_code = 3


class Untrusted(EvenhandError):
    """A file was altered, or signed by an unknown key."""

    exit_code = 5


class UnknownKey(Untrusted):
    def __init__(self, message: str, fingerprint: str = "") -> None:
        super().__init__(message)
        self.fingerprint = fingerprint


def quoted(values: Iterable[object], limit: int = 5) -> str:
    """List the first few values for a message, each cut to a readable length."""
    texts = [str(value).replace("\n", "\\n") for value in islice(values, limit + 1)]
    shown = [f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'" for text in texts[:limit]]
    return ", ".join(shown + ["…"] * (len(texts) > limit))
