"""What the ledger says about earlier releases and submissions."""

from evenhand_curator.vault.ledger import Ledger

_PREDICTIONS_CAME_BACK = {"audit", "monitoring", "scores", "adjustment"}


def releases(ledger: Ledger) -> list[str]:
    """Oldest first, by when each was last written."""
    written = [entry["release"] for entry in ledger.events("release")]
    return list(dict.fromkeys(reversed(written)))[::-1]


def held_and_matchable(ledger: Ledger) -> list[str]:
    """The releases that a vendor has sent predictions for, and whose rows could be matched with another's."""
    matchable = {entry["release"] for entry in ledger.events("release") if entry["matchable"]}
    held: list[str] = []
    for entry in ledger.entries:
        held = [release for release in held if release not in entry.get("supersedes", ())]
        if entry["event"] in _PREDICTIONS_CAME_BACK and entry["release"] in matchable - set(held):
            held.append(entry["release"])
    return held


def answered(ledger: Ledger) -> set[str]:
    """The releases that predictions have ever come back for."""
    return {entry["release"] for entry in ledger.events(*_PREDICTIONS_CAME_BACK)}


def submissions(ledger: Ledger) -> list[str]:
    """The digests of the different predictions judged on the audit people, across all releases."""
    entries = ledger.events("audit", "adjustment")
    return list(dict.fromkeys(entry["predictions"] for entry in entries))


def adjusted(ledger: Ledger) -> set[str]:
    """The digests of the predictions that `adjust` has written."""
    return {entry["adjusted"] for entry in ledger.entries if "adjusted" in entry}


def has_thresholds(ledger: Ledger, release: str) -> bool:
    return any(entry["release"] == release for entry in ledger.events("adjustment"))


def expired(ledger: Ledger) -> set[str]:
    return {entry["release"] for entry in ledger.events("expiry")}


def era(ledger: Ledger) -> str:
    return str(len(ledger.events("erasure", "expiry", "rotation")))
