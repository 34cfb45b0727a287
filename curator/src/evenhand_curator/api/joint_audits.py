"""Several curators' signed audits as one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand_curator.auditing.suppression import Published, publish
from evenhand_curator.choices import LanguageCode
from evenhand_curator.combining.figures import CombinedFigures, combined
from evenhand_curator.combining.signed_audit import SignedAudit
from evenhand_curator.report.wording.together import worded_combination
from evenhand_shared.errors import BadInput, UnknownKey, Untrusted
from evenhand_shared.files import read_bytes
from evenhand_shared.keys import Keyring, fingerprint, read_public_key
from evenhand_shared.manifest import Verdict
from evenhand_shared.provenance import ENVELOPE_SUFFIX, check_file
lazy from evenhand_curator.report.pages import framed, page


@dataclass(frozen=True, repr=False)
class JointAudit:
    """It is made from published figures alone, so all of it may be published."""

    figures: CombinedFigures

    @property
    def verdict(self) -> Verdict:
        return self.figures.verdict

    def for_publishing(self, language: LanguageCode = "en") -> Published[CombinedFigures]:
        return publish(worded_combination(self.figures, language))

    def to_dict(self, language: LanguageCode = "en") -> dict[str, Any]:
        return self.for_publishing(language).content.model_dump()

    def to_html(self, language: LanguageCode = "en") -> str:
        return page("combined.html", self.for_publishing(language), language)

    def __repr__(self) -> str:
        return "\n".join([f"Joint audit: {self.verdict}", *self.for_publishing().content.findings])

    def _repr_html_(self) -> str:
        return framed(self.to_html())


def combine(
    audits: Sequence[Path | str],
    keys: Sequence[Path | str],
    *,
    same_groups: Mapping[str, str] | None = None,
    same_question: bool = False,
) -> JointAudit:
    """One verdict from each curator's `audit.json`, which must have its `audit.dsse.json` beside it.

    `keys` are their `curator.pub` files. `same_groups` matches spellings, such as {"Kvinde": "K"}, and
    `same_question` states that outcomes and protected columns with different names mean the same.
    """
    trusted = {fingerprint(key): key for key in (read_public_key(Path(path)) for path in keys)}
    by_file: dict[str, SignedAudit] = {}
    for path in map(Path, audits):
        if str(path) in by_file:
            raise BadInput(f"{path} is named twice, so its people would count twice. Give each audit once.")
        by_file[str(path)] = _verified(path, trusted)
    return JointAudit(combined(by_file, same_groups or {}, same_question))


def _verified(path: Path, trusted: Keyring) -> SignedAudit:
    if path.suffix.lower() != ".json" or path.name.endswith(ENVELOPE_SUFFIX):
        raise BadInput(f"{path} is not an audit's figures. Name audit.json, and keep audit.dsse.json beside it.")
    content = read_bytes(path)
    try:
        provenance = check_file(path, content, trusted)
    except UnknownKey as error:
        raise Untrusted(
            f"{path} is signed by the key {error.fingerprint}, which was not given. If that curator confirms the "
            "fingerprint, add their curator.pub with --key."
        ) from None
    if provenance.kind != "audit" or not content.startswith(b"{"):
        raise BadInput(f"{path} is signed, but is not an audit's figures. Name the audit.json from `curator verify`.")
    return SignedAudit.checked(json.loads(content) | {"signer": provenance.signer}, str(path))
