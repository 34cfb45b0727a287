import json

import pytest
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

from evenhand_shared.keys import fingerprint, read_public_key


@pytest.fixture
def audited(trained):
    trained.verify()
    return trained


def test_both_parties_can_check_every_signed_file(audited):
    signer = fingerprint(read_public_key(audited / "curator.pub"))
    for name in ("bundle.parquet", "report.html", "report.json", "audit.html", "audit.json", "audit.dsse.json"):
        assert audited.curator("check", name)["signer"] == audited.vendor("check", name)["signer"] == signer


def test_anyone_with_the_public_key_can_check_an_audit(audited):
    (audited / ".curator").rename(audited / "elsewhere")
    assert audited.curator("check", "audit.html", "--key", "curator.pub")["kind"] == "audit"


@pytest.mark.parametrize(
    ("changed", "checked"),
    [
        ("audit.html", "audit.html"),
        ("audit.json", "audit.dsse.json"),
        ("report.html", "report.html"),
        ("audit.dsse.json", "audit.json"),
    ],
)
def test_a_changed_report_is_not_trusted(audited, changed, checked):
    (audited / changed).write_bytes((audited / changed).read_bytes().replace(b"a", b"b", 1))
    assert audited.curator("check", checked, code=5)["error"]


def test_an_independent_dsse_implementation_agrees(audited):
    key = read_public_key(audited / "curator.pub")
    theirs = SSlibKey.from_crypto(key, keyid=fingerprint(key))
    envelope = Envelope.from_dict(json.loads((audited / "audit.dsse.json").read_bytes()))
    assert list(envelope.verify([theirs], 1)) == [fingerprint(key)]
    assert [subject["name"] for subject in json.loads(envelope.payload)["subject"]] == ["audit.html", "audit.json"]
    envelope.payload += b" "
    with pytest.raises(VerificationError):
        envelope.verify([theirs], 1)
