"""`status`: where the service stands, and what is due."""

from collections.abc import Sequence
from datetime import date, timedelta

import pandas as pd
from pydantic import ConfigDict

from evenhand_curator.passphrases import Folder
from evenhand_curator.service.cohort import cohort_of
from evenhand_curator.service.record import ServiceRecord
from evenhand_curator.vault import events, history
from evenhand_curator.vault.releases import Stored
from evenhand_curator.vault.service_record import as_scored, batches_in_force, linked_batches
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.folder import working_in
from evenhand_curator.workspace.policies import policy_in_service
from evenhand_shared.files import read_bytes
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record

_NOTICE = timedelta(30)


class _Signed(Record):
    """The parts of a kept `audit.json` that are needed here, of whichever version wrote it."""

    model_config = ConfigDict(extra="ignore")


class Outlook(_Signed):
    outlook: str = "unknown"
    months_to_settle: int | None = None


class LatestAudit(_Signed):
    verdict: Verdict
    date: str
    findings: list[str]
    more_people: int | None
    monitoring: Outlook | None = None


class Status(Record):
    release: str | None = None
    """The one whose batch was last linked, or else the last made."""
    technique: str | None = None
    capacity: float | None = None
    expires: str | None = None
    verdict: Verdict | None = None
    audit: LatestAudit | None = None
    """On the people held back."""
    monitoring: LatestAudit | None = None
    judged: int = 0
    waiting: int = 0
    overdue: int = 0
    """Screenings whose horizon has passed and whose outcome is still needed, under any release."""
    trained_on: int = 0
    """Screenings that need no outcome, because the model learnt from them."""
    unlinked_batches: list[str] = []
    expires_soon: bool = False
    newer_release: str | None = None
    expired_releases: list[str] = []


def status(folder: Folder) -> Status:
    with working_in(folder, signs=False) as vault:
        gone, linked = sorted(history.expired(vault.ledger)), linked_batches(vault)
        if not (releases := [release for release in history.releases(vault.ledger) if release not in gone]):
            return Status(expired_releases=gone)
        stored = Stored(vault, linked[-1].release if linked else releases[-1])
        policy, manifest = policy_in_service(stored), stored.record.manifest
        verdicts = history.audits(vault.ledger, stored.id, of_adjusted=history.has_thresholds(vault.ledger, stored.id))
        found = Status(
            release=stored.id,
            technique=manifest.technique,
            capacity=policy.capacity,
            expires=manifest.expires,
            verdict=_standing(verdicts),
            audit=_latest(stored, [one for one in verdicts if isinstance(one, events.Audited)]),
            monitoring=_latest(
                stored, [one for one in vault.ledger.events(events.Monitored) if one.release == stored.id]
            ),
            unlinked_batches=[one.id for one in batches_in_force(vault) if one not in linked],
            expires_soon=bool(manifest.expires and manifest.expires <= (date.today() + _NOTICE).isoformat()),
            newer_release=releases[-1] if releases[-1] != stored.id else None,
            expired_releases=gone,
        )
        return found.model_copy(update=_counts(vault, stored, linked, policy.horizon_days)) if linked else found


def _standing(verdicts: list[events.Judged]) -> Verdict | None:
    """Monitoring that cannot tell yet takes nothing from a verdict on the audit people."""
    if history.has_failed(verdicts):
        return "fail"
    audits = [one.verdict for one in verdicts if isinstance(one, events.Audited)]
    return "pass" if audits[-1:] == ["pass"] else verdicts[-1].verdict if verdicts else None


def _latest(release: Stored, entries: Sequence[events.Judged]) -> LatestAudit | None:
    if not entries:
        return None
    return LatestAudit.model_validate_json(read_bytes(release.audit_path(entries[-1]) / "audit.json"))


def _counts(vault: Vault, release: Stored, linked: list[Stored], horizon: int | None) -> dict[str, int]:
    record = ServiceRecord.of([as_scored(batch) for batch in linked], vault.secret)
    cohort = cohort_of(record, release.load_release(), vault.secret, {})
    overdue = 0
    if horizon:
        earlier = [Stored(vault, other).load_release() for other in {one.release for one in linked} - {release.id}]
        awaited = pd.concat([cohort.awaited, *(cohort_of(record, one, vault.secret, {}).awaited for one in earlier)])
        overdue = awaited["screening"][awaited["screened"] < pd.Timestamp(date.today() - timedelta(horizon))].nunique()
    return {
        "judged": len(cohort.people),
        "waiting": cohort.waiting,
        "overdue": overdue,
        "trained_on": cohort.trained_on,
    }
