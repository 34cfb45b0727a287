"""Tables of names whose modules load on first use, so that `--help` and `audit` never wait for torch."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from evenhand_shared.errors import BadInput, quoted


def look_up(table: Mapping[str, str], name: str, what: str) -> Any:
    """Load the `module:attribute` that `table` gives for a name chosen by the user."""
    if name not in table:
        raise BadInput(f"There is no {what} {quoted([name])}. Choose one of {', '.join(table)}.")
    return resolve_name(table[name])
