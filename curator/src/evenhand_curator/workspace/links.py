"""`link` in a folder: from a bundle's, batch's or predictions' row ids to a list of people."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from evenhand_curator.auditing.assessment import TOP_SHARES
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.choices import DecimalMark
from evenhand_curator.passphrases import Folder
from evenhand_curator.release.chances import Chances
from evenhand_curator.release.linking import Listing, caseworkers_list, holds_predictions, linked_rows
from evenhand_curator.release.submission import PREDICTION_COLUMNS, Submission
from evenhand_curator.report.spreadsheet import spreadsheet
from evenhand_curator.settings import Source
from evenhand_curator.vault import events, history
from evenhand_curator.vault.releases import Stored, stored_for
from evenhand_curator.workspace.folder import working_in
from evenhand_curator.workspace.inputs import read_source
from evenhand_curator.workspace.outputs import staged
from evenhand_curator.workspace.policies import policy_in_service
from evenhand_curator.workspace.relisting import as_first_listed, corrects_a_list
from evenhand_curator.workspace.withdrawals import notice_if_listed_before
from evenhand_shared.envelope import sha256
from evenhand_shared.errors import BadInput, Refused
from evenhand_shared.files import write_file
from evenhand_shared.limits import LIMITS
from evenhand_shared.progress import notice

_WRITTEN_FILE = "lists.txt"
_NEAR = 1.25


@dataclass(frozen=True)
class Linked:
    table: pd.DataFrame
    release: str
    file: Path
    listing: Listing | None
    """None for a bundle or batch."""


@dataclass(frozen=True)
class _Evidence:
    """What the ledger says about scores of one kind: as the vendor gives them, or as `adjust` does."""

    is_adjusted: bool
    verdicts: list[events.Judged]

    @classmethod
    def of(cls, stored: Stored, submission: Submission) -> Self:
        is_adjusted = submission.digest in history.adjusted(stored.vault.ledger)
        return cls(is_adjusted, history.audits(stored.vault.ledger, stored.release, of_adjusted=is_adjusted))

    @property
    def audits(self) -> list[events.Audited]:
        """Those of the people held back."""
        return [entry for entry in self.verdicts if isinstance(entry, events.Audited)]


def link(
    folder: Folder,
    file: Path | str,
    *,
    out: Path | str | None = None,
    places: int | None = None,
    capacity: float | str | None = None,
    accept_fail: bool = False,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | None = None,
) -> Linked:
    """`out` ends in .csv or .xlsx. It replaces only an earlier list that nobody has changed."""
    if places is not None and capacity is not None:
        raise BadInput("Give either --places or --capacity, not both.")
    path, saved_as = (
        Path(out or Path(folder, "linked.csv")),
        Source(decimal=decimal, sheet=sheet, encoding=encoding, sql=sql),
    )
    table = read_source(file, PREDICTION_COLUMNS, saved_as, replace(LIMITS, workbooks=False))
    with working_in(folder) as vault:
        stored, written = stored_for(vault, table), vault.path / _WRITTEN_FILE
        ours = written.read_text().split() if written.exists() else []
        if path.exists() and sha256(path.read_bytes()) not in ours:
            raise BadInput(f"{path} exists, and is not a list as `curator link` left it. Choose another --out.")
        delivery, listing, event = stored.load(), None, None
        if holds_predictions(table):
            submission = Submission.of(table, delivery)
            listing = Listing.of(delivery, submission, policy_in_service(stored, capacity=capacity), places)
            listing = as_first_listed(stored, listing)
            evidence = _Evidence.of(stored, submission)
            event = _listing_event(stored, submission, listing, evidence, accept_fail)
            linked = caseworkers_list(delivery, table, listing, _chances(stored, evidence))
        else:
            linked = linked_rows(delivery, table)
        content = spreadsheet(linked, path.suffix)
        with staged(path.parent, {path.name: content}, private=True):
            write_file(written, "\n".join([*ours, sha256(content)]).encode(), private=True)
            if listing and event:
                keep_listing(stored, listing, event)
    return Linked(linked, stored.release, path, listing)


def _listing_event(
    stored: Stored, submission: Submission, listing: Listing, evidence: _Evidence, accept_fail: bool
) -> events.Scored:
    """What the ledger is to say about this list, if it may be made."""
    failed = bool(stored.batch) and history.has_failed(evidence.verdicts)
    if failed and not accept_fail:
        raise Refused(
            f"Release {stored.release} failed its latest audit, so its scores should not be acted on. To list the "
            "people all the same, add --accept-fail, which the ledger records."
        )
    if not evidence.is_adjusted and history.has_thresholds(stored.vault.ledger, stored.release):
        notice("This release has group thresholds, but these scores are not adjusted. See `curator adjust`.")
    if stored.batch:
        notice_if_listed_before(stored)
        _notice_if_not_audited(listing.rule, len(listing.scores), evidence.audits)
    return events.Scored(
        release=stored.release,
        batch=stored.batch,
        predictions=submission.digest,
        places=listing.rule.places,
        capacity=listing.rule.capacity,
        accepted_fail=failed,
        corrected=bool(stored.batch) and corrects_a_list(stored, listing),
    )


def keep_listing(stored: Stored, listing: Listing, event: events.Scored) -> None:
    """A release keeps the scores that were audited, since the list's `chance` rests on them."""
    if stored.batch or not history.audits(stored.vault.ledger, stored.release, of_adjusted=False):
        stored.save_scores(listing.scores[["score", "decision", "left_open"]].sort_index())
    stored.vault.record(event)


def _notice_if_not_audited(rule: Rule, rows: int, audits: list[events.Audited]) -> None:
    if not audits:
        notice("This release has not been audited, so `chance` is empty. Run `curator verify` on its predictions.")
    elif rule.kind == "capacity" and rows:
        share, judged = rule.places_among(rows) / rows, (audits[-1].capacity,) if audits[-1].capacity else TOP_SHARES
        if not min(judged) / _NEAR <= share <= max(judged) * _NEAR:
            notice(
                f"This list flags {share:.1%} of its people, and the audit did not judge that share. `curator verify "
                "--capacity` does, as a further submission; monitoring judges the lists as they are."
            )


def _chances(stored: Stored, evidence: _Evidence) -> Chances | None:
    release = Stored(stored.vault, stored.release)
    scores = release.scores("adjusted" if evidence.is_adjusted else "scores")
    if scores is None or not evidence.audits:
        return None
    people = release.table("people", ["outcome", "token"]).loc[scores.index]
    return Chances.of(scores["score"].to_numpy(), people["outcome"].to_numpy(), people["token"].to_numpy())
