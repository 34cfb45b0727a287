"""What the ledger says about earlier releases and submissions."""

from datetime import date

from evenhand_curator.vault.events import (
    Adjusted,
    Answered,
    Audited,
    Batched,
    Erased,
    Expired,
    Judged,
    Monitored,
    Released,
    Rotated,
    Scored,
    Withdrawn,
)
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


def lists(ledger: Ledger) -> dict[str, Scored]:
    """By batch or release, its latest linking, in the order of those."""
    latest: dict[str, Scored] = {}
    for entry in ledger.events(Scored):
        if entry.predictions:
            latest.pop(entry.batch or entry.release, None)
            latest[entry.batch or entry.release] = entry
    return latest


def screened_apart_from(ledger: Ledger, batch: str) -> set[str]:
    """The batches that are known to share no day of screening with this one."""
    spans = {entry.batch: entry.screened for entry in ledger.events(Batched) if entry.screened}
    if batch not in spans:
        return set()
    first, last = spans[batch]
    return {other for other, (start, end) in spans.items() if end < first or start > last}


def withdrawn(ledger: Ledger) -> set[str]:
    """The batches that were withdrawn, and not linked again since."""
    linked = {batch: entry.number for batch, entry in lists(ledger).items()}
    return {entry.batch for entry in ledger.events(Withdrawn) if entry.number > linked.get(entry.batch, 0)}


def audits(ledger: Ledger, release: str, *, of_adjusted: bool) -> list[Judged]:
    """The verdicts that bear on a release's scores, as the vendor gives them or as `adjust` does."""
    found: list[Judged] = []
    for entry in ledger.events(Judged):
        if isinstance(entry, Monitored) and release in entry.other_releases:
            found.append(entry.model_copy(update={"verdict": entry.other_releases[release]}))
        elif entry.release == release and (
            not isinstance(entry, Audited) or _is_adjusted(entry, ledger) == of_adjusted
        ):
            found.append(entry)
    return found


def has_failed(verdicts: list[Judged]) -> bool:
    """Whether the latest audit failed. Monitoring that cannot tell yet does not lift a fail on the audit people."""
    failed_audit, failed_in_use = False, False
    for entry in verdicts:
        failed_in_use = entry.verdict == "fail"
        if isinstance(entry, Audited) or entry.verdict == "pass":
            failed_audit = entry.verdict == "fail"
    return failed_audit or failed_in_use


def _is_adjusted(entry: Audited, ledger: Ledger) -> bool:
    return entry.of_adjusted or isinstance(entry, Adjusted) or entry.predictions in adjusted(ledger)


def treatment_columns(ledger: Ledger) -> list[str]:
    return list(dict.fromkeys(entry.treated_column for entry in ledger.events(Monitored) if entry.treated_column))


def has_thresholds(ledger: Ledger, release: str) -> bool:
    return any(entry.release == release for entry in ledger.events(Adjusted))


def expired(ledger: Ledger) -> set[str]:
    return {entry.release for entry in ledger.events(Expired)}


def due_to_expire(ledger: Ledger) -> list[str]:
    today, days = date.today().isoformat(), {entry.release: entry.expires for entry in ledger.events(Released)}
    return [release for release, day in days.items() if day and day <= today and release not in expired(ledger)]


def era(ledger: Ledger) -> str:
    return str(sum(isinstance(entry, Erased | Expired | Rotated) for entry in ledger.entries))
