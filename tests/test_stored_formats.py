"""Whatever a released version stored must open whole, and give the same results."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.fixtures.make import PASSPHRASE

FIXTURES = sorted(Path(__file__).with_name("fixtures").glob("format-*.zip"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.stem)
def stored(request, office):
    shutil.unpack_archive(request.param, office.path)
    return office


def assert_same(office, one, other):
    pd.testing.assert_frame_equal(pd.read_csv(office / one), pd.read_csv(office / other), atol=1e-5)


def linked_features(office, file):
    office.curator("link", file)
    return pd.read_csv(office / "linked.csv").drop(columns="row_id").query("citizen != 'P000911'")


def test_there_is_a_fixture():
    assert FIXTURES


def test_every_release_batch_model_and_audit(stored):
    for technique, release in json.loads((stored / "releases.json").read_text()).items():
        for name in ("bundle.parquet", "batch.parquet", "report.html", "audit.dsse.json"):
            assert stored.vendor("check", f"{technique}/{name}")["release"] == release
        earlier, audit = (
            json.loads((stored / f"{technique}/audit.json").read_bytes()),
            stored.verify(f"{technique}/predictions.csv"),
        )
        assert [audit[key] for key in ("verdict", "submission", "rows")] == [
            earlier[key] for key in ("verdict", "submission", "rows")
        ]
        # Format 1 published the exact figure, and later ones publish a blurred one.
        assert pytest.approx(earlier["auc"]) in (audit["auc"], json.loads((stored / "audit.json").read_bytes())["auc"])
        stored.vendor("predict", f"{technique}/batch.parquet", "--model", f"{technique}/model")
        assert_same(stored, "predictions.csv", f"{technique}/new/predictions.csv")
        stored.curator("transform", "new.csv", "--release", release)
        pd.testing.assert_frame_equal(
            linked_features(stored, "batch.parquet"), linked_features(stored, f"{technique}/batch.parquet")
        )


def test_the_settings_and_the_split(stored):
    stored.curator("prepare", "--technique", "drop", "--supersede")
    assert linked_features(stored, "bundle.parquet")["split"].equals(
        linked_features(stored, "drop/bundle.parquet")["split"]
    )


def test_the_ledger_thresholds_erasure_aids_and_backup(stored):
    assert stored.curator("log")["entries"][-1]["event"] == "rotation"
    assert "has been forgotten" in stored.curator("explain", "P000911", code=2)["error"]
    stored.curator("adjust", "optimized/new/predictions.csv")
    assert (pd.read_csv(stored / "adjusted.csv") == pd.read_csv(stored / "adjusted/new/adjusted.csv")).all(
        axis=1
    ).sum() >= 11
    assert stored.curator("features", "loans.csv", "screenings.csv", "--out", "again")["reused"]
    assert_same(stored, "again/features.csv", "features.csv")
    assert stored.curator("restore", "backup.age", "--out", "restored", env=PASSPHRASE)["entries"] == 1


def test_a_linked_batch_is_in_the_service_record(stored):
    release = json.loads((stored / "releases.json").read_text())["optimized"]
    assert [stored.curator("status")[key] for key in ("release", "waiting")] == [release, 11]
    audit = stored.curator("verify", "--outcomes", "new.csv", code=4)
    assert (audit["release"], audit["rows"], audit["monitoring"]["unmatched"]) == (release, 11, 1)
