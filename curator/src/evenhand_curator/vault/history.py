"""What the ledger says about earlier releases and submissions."""

from datetime import date

from evenhand_curator.vault.events import Adjusted, Answered, Audited, Erased, Expired, Released, Rotated, Scored
from evenhand_curator.vault.ledger import Ledger


def releases(ledger: Ledger) -> list[str]:
    """Oldest first, by when each was last written."""
    written = [entry.release for entry in ledger.events(Released)]
    return list(dict.fromkeys(reversed(written)))[::-1]


def held_and_matchable(ledger: Ledger) -> list[str]:
    """The releases that a vendor has sent predictions for, and whose rows could be matched with another's."""
    matchable = {entry.release for entry in ledger.events(Released) if entry.matchable}
    held: list[str] = []
    for entry in ledger.entries:
        if isinstance(entry, Released):
            held = [release for release in held if release not in entry.supersedes]
        elif isinstance(entry, Answered) and entry.release in matchable - set(held):
            held.append(entry.release)
    return held


def answered(ledger: Ledger) -> set[str]:
    """The releases that predictions have ever come back for."""
    return {entry.release for entry in ledger.events(Answered)}


def submissions(ledger: Ledger) -> list[str]:
    """The digests of the different predictions judged on the audit people, across all releases."""
    return list(dict.fromkeys(entry.predictions for entry in ledger.events(Audited)))


def adjusted(ledger: Ledger) -> set[str]:
    """The digests of the predictions that `adjust` has written."""
    return {entry.adjusted for entry in ledger.entries if isinstance(entry, Adjusted | Scored) and entry.adjusted}


def has_thresholds(ledger: Ledger, release: str) -> bool:
    return any(entry.release == release for entry in ledger.events(Adjusted))


def expired(ledger: Ledger) -> set[str]:
    return {entry.release for entry in ledger.events(Expired)}


def due_to_expire(ledger: Ledger) -> list[str]:
    today, days = date.today().isoformat(), {entry.release: entry.expires for entry in ledger.events(Released)}
    return [release for release, day in days.items() if day and day <= today and release not in expired(ledger)]


def era(ledger: Ledger) -> str:
    return str(sum(isinstance(entry, Erased | Expired | Rotated) for entry in ledger.entries))
