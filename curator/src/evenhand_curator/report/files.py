"""An audit as the files that are published."""

from evenhand_curator.auditing.result import Audit
from evenhand_curator.choices import LanguageCode
from evenhand_curator.report.pages import audit_page
from evenhand_shared.progress import step
from evenhand_shared.provenance import ENVELOPE_SUFFIX
from evenhand_shared.records import json_bytes

AUDIT_ENVELOPE = f"audit{ENVELOPE_SUFFIX}"


def audit_files(audit: Audit, language: LanguageCode) -> dict[str, bytes]:
    with step("Writing the report"):
        published = audit.published(language)
        return {"audit.html": audit_page(published, language).encode(), "audit.json": json_bytes(published)}
