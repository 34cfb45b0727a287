"""Set-ups of format 1 keep their people, whichever way their pyarrow spelt Å."""

import io
import shutil
from pathlib import Path
from unicodedata import normalize

import pandas as pd
import pytest

from tests.conftest import Office
from tests.fixtures.make_people import FORGOTTEN, PASSPHRASE

FIXTURE = Path(__file__).parents[2] / "fixtures" / "people-in-format-1.zip"


@pytest.fixture(params=["pyarrow-19", "pyarrow-27"])
def stored(request, tmp_path):
    shutil.unpack_archive(FIXTURE, tmp_path)
    return tmp_path / request.param


def read(path):
    return pd.read_csv(io.StringIO(normalize("NFC", path.read_text(encoding="utf-8-sig")))).drop(columns="row_id")


def linked(office, file):
    office.curator("link", file)
    return read(office / "linked.csv")


def assert_as_before(office, forgotten):
    office.curator("transform", "new.csv")
    earlier = read(office / "batch.csv")
    pd.testing.assert_frame_equal(linked(office, "batch.parquet"), earlier)
    earlier = read(office / "released.csv")
    kept = earlier[~earlier["citizen"].isin(forgotten)] if forgotten else earlier
    for seed in (1, 2):
        office.curator("prepare", "--technique", "drop", "--seed", seed)
        assert (
            linked(office, "bundle.parquet")[["source_row", "split"]].values.tolist()
            == kept[["source_row", "split"]].values.tolist()
        )


def test_the_same_people_are_held_back_and_forgotten_and_new_ones_get_the_same_rows(stored):
    office = Office(stored / "citizen")
    assert_as_before(office, FORGOTTEN)
    assert "has been forgotten" in office.curator("explain", "ÅSE-7", code=2)["error"]
    assert [one["kind"] for one in office.curator("explain", "202401001")["deliveries"]] == ["batch", "batch"]


def test_also_where_the_person_column_has_been_renamed(stored):
    office = Office(stored / "citizen")
    office.save(pd.read_csv(office / "register.csv").rename(columns={"citizen": "borger"}))
    office.edit('person = "citizen"', 'person = "borger"')
    office.curator("prepare", "--technique", "drop")
    both = linked(office, "bundle.parquet").merge(read(office / "released.csv"), on="source_row")
    assert len(both) == 238 and both["split_x"].equals(both["split_y"])


def test_also_without_a_person_column_and_the_key_gets_its_stronger_lock(stored, monkeypatch):
    office = Office(stored / "rows")
    [key] = (office / ".curator/keys").glob("*.key")
    monkeypatch.setenv("EVENHAND_PASSPHRASE", PASSPHRASE)
    office.curator("forget", "--expired")
    assert b"-> scrypt" in key.read_bytes()
    office.curator("passphrase", "--remove")
    assert_as_before(office, [])
