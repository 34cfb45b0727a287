"""Signed audits of synthetic tables, with no hand-over behind them."""

import hashlib
from dataclasses import replace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evenhand_curator.auditing.result import Origin
from evenhand_curator.auditing.verdict import Significance
from evenhand_shared.envelope import seal
from evenhand_shared.keys import fingerprint, public_pem
from evenhand_shared.records import json_bytes


def sign(folder, audit, submission=1, edit=lambda figures: figures):
    """Write the audit and its key in `folder`, whose name seeds the key. Return the audit's path."""
    key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(folder.name.encode()).digest())
    facts = {"release": folder.name, "date": "2027-01-04", "ledger": "0"}
    assessment = replace(audit.assessment, significance=Significance(audit.assessment.significance.policy, submission))
    audit = replace(audit, assessment=assessment, origin=Origin(**facts, signer=fingerprint(key.public_key())))
    files = {"audit.json": json_bytes(edit(audit.for_publishing().content.model_dump(mode="json")))}
    files["audit.dsse.json"] = seal(files, facts | {"verdict": audit.verdict}, key)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (files | {"curator.pub": public_pem(key.public_key())}).items():
        (folder / name).write_bytes(content)
    return folder / "audit.json"
