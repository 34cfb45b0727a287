"""`verify` in a folder: audit a vendor's predictions, then sign, keep and write the audit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from evenhand_curator.api.audits import Audit
from evenhand_curator.auditing.result import AuditResult
from evenhand_curator.choices import LanguageCode
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.release.submission import Submission
from evenhand_curator.release.verification import audit_of
from evenhand_curator.report.files import report_files
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault import history
from evenhand_curator.vault.shelf import Stored, stored_for
from evenhand_curator.workspace.folder import read_predictions_file, working_in
from evenhand_shared.envelope import seal
from evenhand_shared.errors import BadInput
from evenhand_shared.files import write_files
from evenhand_shared.progress import step
from evenhand_shared.provenance import ENVELOPE_SUFFIX


@dataclass(frozen=True)
class Audited:
    audit: Audit
    language: LanguageCode
    files: list[Path]


def verify(
    folder: Path | str,
    predictions: Path | str,
    *,
    out: Path | str | None = None,
    also_by: Sequence[str] = (),
    language: LanguageCode | None = None,
) -> Audited:
    table = read_predictions_file(predictions)
    with working_in(folder) as vault:
        stored = stored_for(vault, table)
        if stored.batch:
            raise BadInput(
                f"{table.source} scores a batch, whose outcomes were not known when it was sent. Give them with "
                "--outcomes FILE, or list the people with `curator link`."
            )
        with step("Joining the predictions to their people"):
            release = stored.load_release()
            submission = Submission.of(table, release)
        if submission.digest in history.adjusted(vault.ledger):
            from evenhand_curator.service.adjustment import judged_half

            release = judged_half(release, Secret(vault.secret_key))
        audit = audit_of(release, submission, also_by)
        stored.save_scores(submission)
        details = {"predictions": submission.digest, "submission": audit.assessment.bar.submission}
        return sign_and_write(stored, audit, "audit", details, Path(out or folder), language)


def sign_and_write(
    stored: Stored,
    result: AuditResult,
    event: str,
    details: dict[str, Any],
    out: Path,
    language: LanguageCode | None,
) -> Audited:
    """The ledger counts the try before anyone sees its verdict."""
    vault = stored.vault
    # The policy is the release's own, but contact details and language are today's.
    settings = read_settings_if_any(vault.path.parent) or stored.record.settings
    language = language or settings.release.language
    facts = {"release": stored.release, "date": date.today().isoformat(), "ledger": vault.ledger.head}
    origin = result.origin.model_copy(update=facts | {"signer": vault.ledger.signer})
    audit = Audit.of(replace(result, about=settings.about, origin=origin))
    files = report_files("audit", audit.for_publishing(language), language)
    files[f"audit{ENVELOPE_SUFFIX}"] = seal(files, facts | details | {"verdict": audit.verdict}, vault.signing_key)
    stored.keep_audit(files)
    vault.record(event, release=stored.release, verdict=audit.verdict, **details)
    return Audited(audit, language, write_files(out, files))
