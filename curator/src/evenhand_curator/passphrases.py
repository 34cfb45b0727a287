"""Asking for a passphrase."""

import getpass
import os
import sys

from evenhand_shared.errors import BadInput

PASSPHRASE = "EVENHAND_PASSPHRASE"
NEW_PASSPHRASE = "EVENHAND_NEW_PASSPHRASE"
BACKUP_PASSPHRASE = "EVENHAND_BACKUP_PASSPHRASE"
_SHORTEST_PASSPHRASE = 8


def ask_passphrase(variable: str, purpose: str, *, new: bool = False) -> str:
    """From the environment `variable`, or else from the keyboard. Never from a flag, which others can see."""
    if not (passphrase := os.environ.get(variable)):
        if not sys.stdin.isatty():
            raise BadInput(f"The passphrase for {purpose} is needed. Run this in a terminal, or set {variable}.")
        passphrase = getpass.getpass(f"Passphrase for {purpose}: ")
        if new and getpass.getpass("Once more: ") != passphrase:
            raise BadInput("The two passphrases differ. Nothing was changed.")
    if new and len(passphrase) < _SHORTEST_PASSPHRASE:
        raise BadInput(f"A passphrase needs at least {_SHORTEST_PASSPHRASE} characters. Nothing was changed.")
    return passphrase
