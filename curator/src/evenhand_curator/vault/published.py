"""The reports that have been published from this set-up, as far as a new one could be subtracted from them."""

import json

from evenhand_curator.auditing.earlier import Earlier, ShownAudit
from evenhand_curator.vault import history
from evenhand_curator.vault.events import Audited, Judged, Monitored
from evenhand_curator.vault.releases import Stored
from evenhand_curator.vault.vault import Vault
from evenhand_shared.files import read_bytes


def published_before(vault: Vault, new: Judged | None) -> list[Earlier]:
    """For a new audit, or with None for a release's report. The latest come first."""
    if isinstance(new, Monitored):
        monitored = reversed(vault.ledger.events(Monitored))
        return [Earlier(_audit(vault, one), True, is_about_others=one.release != new.release) for one in monitored]
    audits = [
        Earlier(_audit(vault, one), new is not None and new.release == one.release)
        for one in reversed(vault.ledger.events(Audited))
    ]
    return audits + [Earlier(_rehearsal(Stored(vault, one)), False) for one in reversed(history.releases(vault.ledger))]


def _audit(vault: Vault, entry: Judged) -> ShownAudit:
    return ShownAudit.model_validate_json(read_bytes(Stored(vault, entry.release).audit_path(entry) / "audit.json"))


def _rehearsal(release: Stored) -> ShownAudit:
    fairness = json.loads(read_bytes(release.path / "report.json"))["certificate"]["fairness"]
    return ShownAudit.model_validate(fairness["models"][fairness["model"]]["after"])
