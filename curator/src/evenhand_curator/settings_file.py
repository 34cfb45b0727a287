"""`curator.toml` as text: written with a comment on every key, and read strictly."""

import tomllib
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from evenhand_curator.choices import SETTINGS_FILE
from evenhand_curator.passphrases import Folder
from evenhand_curator.reading.decoding import decode
from evenhand_curator.settings import Settings
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes
from evenhand_shared.records import Record
lazy from evenhand_curator.techniques.base import technique_settings

_SECTION_COMMENTS = {
    "features": "Only these columns ever leave. Each is a number, integer, boolean or category.",
    "withheld": "These never leave. To release one, move it to [features] and give its type.",
    "about": "Reports quote these. What is left empty shows as not stated.",
}


def read_settings(folder: Folder) -> Settings:
    if (settings := read_settings_if_any(folder)) is None:
        raise BadInput(
            f"{Path(folder).resolve()} has no {SETTINGS_FILE}. Go to the folder where you ran `curator init`, "
            "or run it here first."
        )
    return settings


def read_settings_if_any(folder: Folder) -> Settings | None:
    path = Path(folder, SETTINGS_FILE)
    try:
        return (
            Settings.checked(tomllib.loads(decode(read_bytes(path), source=str(path), has_option=False)), str(path))
            if path.exists()
            else None
        )
    except tomllib.TOMLDecodeError as error:
        raise BadInput(
            f"{path} is not valid TOML: {error}. Correct that line; write paths with / and not \\."
        ) from None


def settings_as_toml(settings: Settings) -> bytes:
    document = tomlkit.document()
    document.add(tomlkit.comment("Evenhand's settings. Edit them freely; a flag overrides them for one run."))
    document.add("format", settings.format)
    # The long lists of columns come last, so that the policy is seen first.
    for name, section in sorted(settings, key=lambda item: item[0] in ("features", "withheld")):
        if name == "techniques":
            section = technique_settings(section)
        if name != "format":
            document.add(name, _section(section, _SECTION_COMMENTS.get(name)))
    return tomlkit.dumps(document).encode()


def _section(content: Record | dict[str, Any], comment: str | None = None) -> Table:
    table = tomlkit.table()
    if comment:
        table.add(tomlkit.comment(comment))
    if isinstance(content, dict):
        table.update({key: _section(value) if isinstance(value, Record) else value for key, value in content.items()})
        return table
    for key, value in content:
        if isinstance(value, Record):
            table.add(key, _section(value))
            continue
        table.add(tomlkit.comment(str(type(content).model_fields[key].description)))
        if value is None:
            table.add(tomlkit.comment(f"{key} ="))
        elif isinstance(value, dict):
            inline = tomlkit.inline_table()
            inline.update(value)
            table.add(key, inline)
        else:
            table.add(key, value)
    return table
