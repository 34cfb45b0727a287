"""The lists that monitoring judges: all that were linked, and any that are named by their predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evenhand_curator.release.delivery import Release
from evenhand_curator.release.linking import Listing
from evenhand_curator.release.submission import Submission
from evenhand_curator.release.verification import submission_digest
from evenhand_curator.service.record import Scored
from evenhand_curator.settings import Source
from evenhand_curator.vault import history
from evenhand_curator.vault.events import Scored as ScoredEvent
from evenhand_curator.vault.releases import Stored, stored_for
from evenhand_curator.vault.service_record import as_scored, linked_batches
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.inputs import read_predictions_file
from evenhand_curator.workspace.policies import policy_in_service
from evenhand_shared.errors import BadInput


@dataclass
class NamedLists:
    """The lists to judge, oldest first, with those that the predictions files add."""

    lists: list[Scored]
    unlinked: dict[Stored, tuple[Listing, ScoredEvent]] = field(default_factory=dict)
    submission: int | None = None
    """The number of the submission, if the audit rows are among them."""

    @classmethod
    def of(
        cls,
        vault: Vault,
        predictions: Sequence[Path | str],
        queries: Sequence[str | None],
        capacity: float | str | None,
    ) -> NamedLists:
        named = cls([as_scored(batch) for batch in linked_batches(vault)])
        for file, query in zip(predictions, queries, strict=True):
            table = read_predictions_file(file, Source(sql=query))
            stored = stored_for(vault, table)
            named._add(stored, Submission.of(table, stored.load()), table.source, capacity)
        if all(isinstance(one.delivery, Release) for one in named.lists):
            raise BadInput("No batch has scores here yet. Name the vendor's predictions files, or link them first.")
        if named.submission and named.lists[0].release != named.lists[-1].release:
            raise BadInput(f"The audit rows belong to release {named.lists[0].release}, which is not the one in use.")
        return named

    def _add(self, stored: Stored, submission: Submission, source: str, capacity: float | str | None) -> None:
        policy, ledger = policy_in_service(stored, capacity=capacity), stored.vault.ledger
        if any(one.delivery.id == stored.id for one in self.lists):
            self._require_same(stored, submission, source)
            return
        listing = Listing.of(stored.load(), submission, policy)
        scored = as_scored(stored, listing.scores.sort_index())
        if stored.batch:
            rule = listing.rule
            event = ScoredEvent(
                release=stored.release, batch=stored.batch, predictions=submission.digest, capacity=rule.capacity
            )
            self.unlinked[stored] = listing, event
            self.lists.append(scored)
            return
        digest, submissions = submission_digest(submission, policy), history.submissions(ledger)
        if digest not in submissions or submission.digest in history.adjusted(ledger):
            raise BadInput(
                f"{source} scores the audit rows, which are pooled only as the vendor's own predictions "
                "and after `curator verify` on them alone."
            )
        self.submission = submissions.index(digest) + 1
        self.lists.insert(0, scored)

    def _require_same(self, stored: Stored, submission: Submission, source: str) -> None:
        known = next(one.scores["score"] for one in self.lists if one.delivery.id == stored.id)
        if (
            differing := int((submission.by_source_row()["score"].loc[known.index].round(9) != known.round(9)).sum())
        ) > 0:
            raise BadInput(
                f"{source} gives {differing:,} other scores than the list that was linked for {stored.id}. What "
                "caseworkers saw is what is judged, so leave that file out."
            )
