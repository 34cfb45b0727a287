"""The commands that look after `.curator/`: log, backup, restore, rotate and passphrase."""

from datetime import date
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from evenhand_curator import workspace
from evenhand_curator.cli.options import HERE, OFFICE
from evenhand_curator.passphrases import BACKUP_PASSPHRASE, NEW_PASSPHRASE, passphrase_for
from evenhand_shared.terminal import AsJson, OutFolder, command, finish, text_table
lazy from evenhand_curator.vault.events import Event

commands = Typer()

_SHOWN_DETAILS = (
    "technique",
    "batch",
    "screened",
    "submission",
    "look",
    "verdict",
    "accepted_fail",
    "corrected",
    "replaced_events",
    "all_rows",
    "expires",
    "supersedes",
    "deliveries",
    "new_signer",
)


@commands.command(epilog="Example: curator log")
def log(as_json: AsJson = False) -> None:
    """List releases, batches, submissions and verdicts, and check the ledger. Exit code 5 means it was altered."""
    with command(as_json):
        ledger = workspace.log(OFFICE)
    entries = [one.model_dump(exclude_unset=True) for one in ledger.entries]
    rows = [
        [str(one.number), one.time[:16], one.user or "", one.event, getattr(one, "release", ""), _details(one)]
        for one in ledger.entries
    ]
    finish(
        as_json,
        {"intact": True, "head": ledger.head, "entries": entries},
        f"{text_table([['No.', 'Time (UTC)', 'User', 'Event', 'Release', 'Details'], *rows], left=6)}\n\n"
        f"The ledger is intact. Its head is {ledger.head}.",
        "keep the head somewhere else, to notice if the whole ledger is ever put back to an older copy",
    )


@commands.command(epilog="Example: curator backup E:/evenhand.age")
def backup(
    file: Annotated[Path | None, Argument(help="The file to write. Default: backup-DATE.age.")] = None,
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write .curator and the settings to one file, encrypted with a passphrase."""
    path = out / (file or f"backup-{date.today()}.age")
    with command(as_json):
        workspace.backup(OFFICE, path, passphrase_for(OFFICE, BACKUP_PASSPHRASE, "the backup", new=True))
    finish(
        as_json,
        {"files": [str(path)]},
        f"Wrote {path}, and read it back whole. It does not hold the register itself.",
        f"store it on another machine, apart from its passphrase; `curator restore {path.name}` opens it",
    )


@commands.command(epilog="Example: curator restore evenhand.age")
def restore(
    file: Annotated[Path, Argument(help="A file from `curator backup`.")],
    out: OutFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Unpack a backup into a folder that has no set-up."""
    with command(as_json):
        ledger = workspace.restore(out, file, passphrase_for(OFFICE, BACKUP_PASSPHRASE, "the backup"))
    finish(
        as_json,
        {"entries": len(ledger.entries), "head": ledger.head, "fingerprint": ledger.signer},
        f"Restored {len(ledger.entries)} ledger entries, the last from {ledger.entries[-1].date}.",
        "repeat any `curator forget` made since then, and check the register's path in curator.toml",
    )


@commands.command(epilog="Example: curator rotate")
def rotate(as_json: AsJson = False) -> None:
    """Start signing with a new key. What the old one signed can still be checked."""
    with command(as_json):
        old, new = workspace.rotate(OFFICE)
    finish(
        as_json,
        {"old_fingerprint": old, "fingerprint": new, "files": ["curator.pub"]},
        f"The key {old} is retired. The new key is {new}. Wrote curator.pub.",
        "send curator.pub to the vendor, who runs `vendor trust curator.pub`",
    )


@commands.command(epilog="Example: curator passphrase")
def passphrase(
    remove: Annotated[bool, Option("--remove", help="Keep the key without one.")] = False, as_json: AsJson = False
) -> None:
    """Set, change or remove the passphrase on the signing key."""
    with command(as_json):
        workspace.set_passphrase(
            OFFICE, None if remove else passphrase_for(OFFICE, NEW_PASSPHRASE, "the key from now on", new=True)
        )
    text = "The signing key has no passphrase now." if remove else "The signing key has its new passphrase."
    finish(as_json, {"protected": not remove}, text, "make a new backup with `curator backup`")


def _details(entry: Event) -> str:
    values = {key: value for key in _SHOWN_DETAILS if (value := getattr(entry, key, None))}
    return ", ".join(f"{key} {_text(value)}" for key, value in values.items())


def _text(value: object) -> str:
    """A pair is a span of days."""
    if isinstance(value, tuple):
        return " to ".join(dict.fromkeys(value))
    return " ".join(value) if isinstance(value, list) else str(value)
