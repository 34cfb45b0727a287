import json

import pandas as pd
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


def test_a_new_copy_is_advised_only_for_a_file_that_was_signed(trained):
    pd.read_parquet(trained / "bundle.parquet").to_parquet(trained / "own.parquet")
    (trained / "own.html").write_text("<p>")
    for name in ("register.csv", "predictions.csv", "own.parquet", "own.html"):
        error = trained.vendor("check", name, code=5)["error"]
        assert "never signed" in error and "new copy" not in error
    (trained / "cut.parquet").write_bytes((trained / "bundle.parquet").read_bytes()[:5000])
    assert "new copy" in trained.vendor("check", "cut.parquet", code=5)["error"]
