"""`verify --outcomes` in a folder: pool scored batches with their outcomes, and audit the pool."""

from collections.abc import Sequence
from pathlib import Path

from evenhand_curator.auditing.verdict import Bar
from evenhand_curator.choices import LanguageCode
from evenhand_curator.passphrases import Folder
from evenhand_curator.reading.reader import read_table
from evenhand_curator.release.submission import Submission
from evenhand_curator.service import monitoring
from evenhand_curator.service.pooling import Scored, pooled
from evenhand_curator.vault import events, history
from evenhand_curator.vault.shelf import Stored, everything_stored, stored_for
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.audits import Audited, signing
from evenhand_curator.workspace.folder import working_in
from evenhand_curator.workspace.inputs import (
    read_predictions_file,
)
from evenhand_shared.errors import BadInput


def monitor(
    folder: Folder,
    predictions: Sequence[Path | str],
    outcomes: Path | str,
    *,
    treated: str | None = None,
    out: Path | str | None = None,
    also_by: Sequence[str] = (),
    language: LanguageCode | None = None,
) -> Audited:
    """With no `predictions`, the latest linked batch is pooled with all others of its release."""
    with working_in(folder) as vault:
        chosen, submission = _named(vault, predictions) if predictions else (_linked_batches(vault), None)
        stored = Stored(vault, chosen[0].release)
        release, secret = stored.load_release(), vault.secret
        roles = release.settings.roles
        table = read_table(outcomes, [roles.outcome, roles.person or "row_id"])
        pool = pooled(scored_among(chosen), table, treated, secret)
        # Keyed, since a plain digest of a small pool would let its outcomes be guessed.
        digest = secret.digest("pool", monitoring.pool_digest(pool).encode()).hex()
        earlier = [entry.pool for entry in vault.ledger.events(events.Monitored) if entry.release == release.id]
        look = list(dict.fromkeys([*earlier, digest])).index(digest) + 1
        audit = monitoring.monitor(release, pool, Bar(release.settings.policy, submission, look), list(also_by))
        event = events.Monitored(release=release.id, verdict=audit.verdict, pool=digest, look=look)
        with signing(stored, audit, event, Path(out or folder), language) as audited:
            return audited


def scored_among(chosen: Sequence[Stored]) -> list[Scored]:
    """Those of `chosen` that have scores."""
    return [Scored(one.load(), scores, one.date) for one in chosen if (scores := one.scores()) is not None]


def _named(vault: Vault, predictions: Sequence[Path | str]) -> tuple[list[Stored], int | None]:
    """What the files score, oldest first, and the number of the submission if one is for the audit rows."""
    submissions: dict[Stored, Submission] = {}
    unadjusted = set(history.submissions(vault.ledger)) - history.adjusted(vault.ledger)
    for table in map(read_predictions_file, predictions):
        stored = stored_for(vault, table)
        submission = Submission.of(table, stored.load())
        if submissions.setdefault(stored, submission).digest != submission.digest:
            raise BadInput(
                f"{table.source} gives other scores for rows that an earlier file scores too. Name only one."
            )
        if stored.release != next(iter(submissions)).release:
            raise BadInput(
                f"{table.source} belongs to another release than the first file. Pool one release at a time."
            )
        if not stored.batch and submission.digest not in unadjusted:
            raise BadInput(
                f"{table.source} scores the audit rows, which are pooled only as the vendor's own predictions "
                "and after `curator verify` on them alone."
            )
    number = None
    for stored, submission in submissions.items():
        stored.save_scores(submission)
        number = number if stored.batch else history.submissions(vault.ledger).index(submission.digest) + 1
    return [stored for stored in everything_stored(vault) if stored in submissions], number


def _linked_batches(vault: Vault) -> list[Stored]:
    batches = [one for one in everything_stored(vault) if one.batch and one.has_scores]
    if not batches:
        raise BadInput("No batch has scores here yet. Name the vendor's predictions files, or link them first.")
    return [one for one in batches if one.release == batches[-1].release]
