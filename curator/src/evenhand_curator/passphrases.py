"""Passphrases come from the environment, or a prompt that the command hands in. Never a flag, which others see."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from evenhand_shared.errors import BadInput

PASSPHRASE = "EVENHAND_PASSPHRASE"
NEW_PASSPHRASE = "EVENHAND_NEW_PASSPHRASE"
BACKUP_PASSPHRASE = "EVENHAND_BACKUP_PASSPHRASE"
_SHORTEST_PASSPHRASE = 8

Folder = str | os.PathLike[str]
Prompt = Callable[[str], str | None]
"""Shows a question and returns what was typed, or None where nobody can be asked."""


@dataclass(frozen=True)
class AttendedFolder:
    """A folder's path, with a way to ask whoever works in it."""

    path: Folder
    prompt: Prompt

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def passphrase_for(folder: Folder, variable: str, purpose: str, *, new: bool = False) -> str:
    prompt: Prompt = folder.prompt if isinstance(folder, AttendedFolder) else lambda _: None
    if not (passphrase := os.environ.get(variable)):
        if (passphrase := prompt(f"Passphrase for {purpose}: ")) is None:
            raise BadInput(f"The passphrase for {purpose} is needed. Run the command in a terminal, or set {variable}.")
        if new and prompt("Once more: ") != passphrase:
            raise BadInput("The two passphrases differ. Nothing was changed.")
    if new and len(passphrase) < _SHORTEST_PASSPHRASE:
        raise BadInput(f"A passphrase needs at least {_SHORTEST_PASSPHRASE} characters. Nothing was changed.")
    return passphrase
