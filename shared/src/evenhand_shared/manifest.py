"""All that a bundle or batch says about itself. The vendor reads this, so nothing else belongs here."""

from typing import Literal

from evenhand_shared.records import Record, VersionedRecord

Kind = Literal["number", "integer", "boolean", "category"]
Verdict = Literal["pass", "fail", "inconclusive"]


class CertificateSummary(Record):
    verdict: Verdict
    concealment: Verdict
    fairness: Verdict
    concealment_auc: float | None
    any_model_bound: float | None


class Manifest(VersionedRecord):
    kind: Literal["bundle", "batch"]
    release: str
    date: str
    expires: str | None
    """The day by which the vendor must have deleted the file."""
    signer: str
    purpose: str
    technique: str
    features: dict[str, Kind]
    reports: dict[str, str]
    """SHA-256 by file name."""
    certificate: CertificateSummary
