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


def export(package: str, modules: Mapping[str, str], name: str) -> Any:
    """Serve a package's `__getattr__`, given the submodule that holds each public name."""
    if name not in modules:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return resolve_name(f"{package}.{modules[name]}:{name}")
