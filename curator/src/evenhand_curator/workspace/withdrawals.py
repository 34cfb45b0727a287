"""`withdraw`: take a batch that was sent by mistake out of the service record."""

import numpy as np

from evenhand_curator.dataset.outcomes import NOT_KNOWN
from evenhand_curator.passphrases import Folder
from evenhand_curator.service.record import person_and_values
from evenhand_curator.vault.events import Withdrawn
from evenhand_curator.vault.releases import Stored
from evenhand_curator.vault.service_record import batches_in_force, linked_batches
from evenhand_curator.workspace.folder import working_in
from evenhand_shared.errors import BadInput, Refused, quoted
from evenhand_shared.progress import notice
from evenhand_shared.records import Array

_NEARLY_ALL = 0.9


def withdraw(folder: Folder, batch: str) -> str:
    """The batch whose id begins so. Its files stay, and linking it again brings it back."""
    with working_in(folder) as vault:
        known = batches_in_force(vault)
        if len(matching := [one for one in known if one.id.startswith(batch.lower())]) != 1:
            latest = quoted([one.id for one in reversed(known)]) or "none"
            raise BadInput(f"{quoted([batch])} does not name one batch. The latest are: {latest}.")
        [stored] = matching
        if (observed := stored.scores("observed")) is not None:
            others = [_screenings(one) for one in linked_batches(vault) if one != stored]
            has_outcome = stored.table("people").index.isin(observed.index[observed["outcome"] != NOT_KNOWN])
            is_alone = ~np.isin(_screenings(stored), np.concatenate([np.empty(0, np.uint64), *others]))
            if count := int((has_outcome & is_alone).sum()):
                raise Refused(
                    f"Batch {stored.id} has outcomes for {count:,} screenings that are on no other list, and evidence "
                    "may not be taken out of the audit. If it was sent with wrong dates, link the right one first."
                )
        vault.record(Withdrawn(release=stored.release, batch=stored.id))
        return stored.id


def notice_if_listed_before(batch: Stored) -> None:
    """The same people with the same values may be a new screening, or the last list sent again with other dates."""
    for earlier in [one for one in linked_batches(batch.vault) if one != batch][-1:]:
        if np.isin(_screenings(earlier), _screenings(batch)).mean() >= _NEARLY_ALL:
            notice(
                f"Batch {earlier.id} listed the same people with the same values, and counts too unless the days "
                f"are the same. If it was a mistake, run `curator withdraw {earlier.id}`."
            )


def _screenings(batch: Stored) -> Array:
    delivery = batch.load()
    return person_and_values(delivery, delivery.people.index, sorted(delivery.settings.features), batch.vault.secret)
