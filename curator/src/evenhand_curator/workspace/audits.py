"""`verify` in a folder: audit a vendor's predictions, then sign, keep and write the audit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from evenhand_curator.api.audits import Audit
from evenhand_curator.auditing.result import AuditResult
from evenhand_curator.choices import DecimalMark, LanguageCode
from evenhand_curator.passphrases import Folder
from evenhand_curator.release.submission import Submission
from evenhand_curator.release.verification import audit_of
from evenhand_curator.report.files import report_files
from evenhand_curator.settings import Source
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault import events, history
from evenhand_curator.vault.published import published_before
from evenhand_curator.vault.releases import Stored, stored_for
from evenhand_curator.workspace.folder import working_in
from evenhand_curator.workspace.inputs import (
    read_predictions_file,
)
from evenhand_curator.workspace.outputs import AUDIT_ENVELOPE, AUDIT_FILES, require_room, staged
from evenhand_curator.workspace.policies import policy_in_service, under
from evenhand_shared.envelope import seal
from evenhand_shared.errors import BadInput
from evenhand_shared.progress import step
lazy from evenhand_curator.service.adjustment import judged_half


@dataclass(frozen=True)
class Audited:
    audit: Audit
    language: LanguageCode
    files: list[Path]


def verify(
    folder: Folder,
    predictions: Path | str,
    *,
    capacity: float | str | None = None,
    out: Path | str | None = None,
    also_by: Sequence[str] = (),
    language: LanguageCode | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | None = None,
) -> Audited:
    table = read_predictions_file(predictions, Source(decimal=decimal, sheet=sheet, encoding=encoding, sql=sql))
    out = Path(out or folder)
    with working_in(folder) as vault:
        require_room(out, AUDIT_FILES, [predictions], vault)
        stored = stored_for(vault, table)
        if stored.batch:
            raise BadInput(
                f"{table.source} scores a batch, whose outcomes were not known when it was sent. Give them with "
                "--outcomes FILE, or list the people with `curator link`."
            )
        with step("Joining the predictions to their people"):
            release = under(stored.load_release(), policy_in_service(stored, capacity=capacity))
            submission = Submission.of(table, release)
        if is_adjusted := submission.digest in history.adjusted(vault.ledger):
            release = judged_half(release, vault.secret)
        audit = audit_of(release, submission, also_by)
        if is_adjusted:  # the ranking is no longer the vendor's
            audit = replace(audit, yardstick=None)
        event = events.Audited(
            release=stored.release,
            verdict=audit.verdict,
            predictions=audit.digest,
            submission=audit.assessment.significance.submission,
            capacity=release.settings.policy.capacity,
            of_adjusted=is_adjusted,
        )
        with signing(stored, audit, event, out, language) as audited:
            stored.save_scores(submission.by_source_row(), "adjusted" if is_adjusted else "scores")
        return audited


@contextmanager
def signing(
    stored: Stored, result: AuditResult, event: events.Judged, out: Path, language: LanguageCode | None
) -> Iterator[Audited]:
    """Yield when only storing is left to do. The ledger counts the try before anyone sees its verdict."""
    vault = stored.vault
    # The policy is the release's own, but contact details and language are today's.
    settings = read_settings_if_any(vault.folder) or stored.record.settings
    language = language or settings.release.language
    facts = {"release": stored.release, "date": date.today().isoformat(), "ledger": vault.ledger.head}
    origin = result.origin.model_copy(update=facts | {"signer": vault.ledger.signer})
    audit = Audit.of(replace(result, about=settings.about, origin=origin, earlier=published_before(vault, event)))
    files = report_files("audit", audit.for_publishing(language), language)
    files[AUDIT_ENVELOPE] = seal(files, facts | event.model_dump(exclude_unset=True), vault.signing_key)
    with staged(out, files) as paths:
        yield Audited(audit, language, paths)
        stored.keep_audit(files)
        vault.record(event)
