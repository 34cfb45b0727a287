import gzip
import os
import signal
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from evenhand_curator.reading import labelled
from evenhand_curator.reading.dates import read_dates
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.reader import read_table
from evenhand_shared.errors import BadInput
from evenhand_shared.limits import LIMITS, PREDICTION_LIMITS

WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda table, path: pyreadstat.write_sav(table, path, compress=True),
    "dta": pyreadstat.write_dta,
    "old.dta": lambda table, path: pyreadstat.write_dta(table, path, version=11),
    "sas7bdat": pyreadstat.write_sas7bdat,
    "xpt": pyreadstat.write_xport,
}


@pytest.fixture(params=WRITERS)
def saved(request, tmp_path):
    rows = {"visits": [3, np.nan], "weight": [72.5, 0.1], "district": ["007", "010"], "born": [date(1940, 1, 31), None]}
    WRITERS[request.param](pd.DataFrame({name: cells * 500 for name, cells in rows.items()}), tmp_path / "register")
    return tmp_path / "register"


def test_columns_are_typed_as_from_csv(saved):
    saved.write_bytes(gzip.compress(saved.read_bytes()))
    table = read_table(saved)
    assert [inferred_kind(table, name) for name in table.frame] == ["integer", "number", "category", "category"]
    assert len(table) == 1000
    assert table.numbers("weight")[:2].tolist() == [72.5, 0.1]
    assert table.categories("district")[:2].tolist() == ["007", "010"]
    assert read_dates(table, "born", None)[:2].tolist() == [date(1940, 1, 31), None]


@pytest.mark.parametrize("share", [0.01, 0.5, 0.902])
def test_a_file_that_is_cut_short_is_refused(saved, share):
    content = saved.read_bytes()
    saved.write_bytes(content[: max(int(share * len(content)), 41) | 1])
    with pytest.raises(BadInput, match=r"not a readable (SAS|SPSS|Stata) file.*Get a new copy"):
        read_table(saved)


def test_a_crash_in_the_parser_is_an_error_and_the_next_file_is_read(tmp_path, monkeypatch):
    pyreadstat.write_sav(pd.DataFrame({"id": [1, 2]}), tmp_path / "a.sav")
    with monkeypatch.context() as patch, pytest.raises(BadInput, match=r"a\.sav is damaged"):
        patch.setattr(labelled, "_cells", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
        read_table(tmp_path / "a.sav")
    assert len(read_table(tmp_path / "a.sav")) == 2


@pytest.mark.parametrize(
    ("writer", "shown_as", "stored"),
    [
        ("dta", "%tdDD/NN/CCYY", 31),
        ("dta", "%tcDDmonCCYY_HH:MM", 31 * 86_400_000),
        ("sas7bdat", "EURDFDD10.", 31),
        ("sas7bdat", "NLDATM20.", 31 * 86_400),
    ],
)
def test_a_date_in_a_rarer_format_is_not_a_number(tmp_path, writer, shown_as, stored):
    WRITERS[writer](pd.DataFrame({"born": [float(stored)]}), tmp_path / "a", variable_format={"born": shown_as})
    assert read_table(tmp_path / "a").frame["born"].tolist() == ["1960-02-01"]


def test_an_impossible_date_is_named_as_the_cause(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"seen": [6e12]}), tmp_path / "a.sav", variable_format={"seen": "DATETIME20"})
    with pytest.raises(BadInput, match="a date outside the years 1 to 9999"):
        read_table(tmp_path / "a.sav")


def test_the_limits_hold(saved):
    assert len(read_table(saved, limits=replace(LIMITS, cells=4000))) == 1000
    for limit, value in {"cells": 3999, "columns": 3, "unpacked_bytes": 10_000}.items():
        with pytest.raises(BadInput, match=f"limit (is|of) {value:,}"):
            read_table(saved, limits=replace(LIMITS, **{limit: value}))
    with pytest.raises(BadInput, match="predictions must be CSV or Parquet"):
        read_table(saved, limits=PREDICTION_LIMITS)


def test_spss_labels_and_user_missing_values(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"id": [1, 2, 3], "køn": [1, 2, 9], "age": [80, 998, 999], "aid": ["R", "S", "X"]}),
        tmp_path / "a.sav",
        variable_value_labels={"køn": {1: "Kvinde", 9: "Uoplyst"}, "age": {999: "Ukendt"}, "aid": {"R": "Kørestol"}},
        missing_ranges={"køn": [9], "age": [{"lo": 990, "hi": 999}], "aid": ["X"]},
    )
    assert read_table(tmp_path / "a.sav").frame.to_csv(index=False).split() == [
        "id,køn,age,aid",
        "1,Kvinde,80,Kørestol",
        "2,2,,S",
        "3,,,",
    ]


def test_stata_labels_and_lettered_missing_values(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"id": [1, 2, 3], "gender": [0, 1, "a"], "age": [80, "b", 70]}),
        tmp_path / "a.dta",
        variable_value_labels={"gender": {0: "Kvinde", 1: "Mand", "a": "Uoplyst"}},
        missing_user_values={"gender": ["a"], "age": ["b"]},
    )
    found = read_table(tmp_path / "a.dta").frame.to_csv(index=False).split()
    assert found == ["id,gender,age", "1,Kvinde,80", "2,Mand,", "3,,70"]


def test_a_stata_float_counts_as_it_was_written(tmp_path):
    pd.DataFrame({"id": [1, 2, 3], "risk": np.float32([0.7, 1, np.nan])}).to_stata(tmp_path / "a.dta")
    assert read_table(tmp_path / "a.dta").numbers("risk")[:2].tolist() == [0.7, 1]


@pytest.mark.parametrize("catalogue", ["a.sas7bcat", "formats.sas7bcat"])
def test_sas_labels_come_from_the_catalogue_beside_it(tmp_path, monkeypatch, catalogue):
    table = pd.DataFrame({"gender": [1.0, 2.0], "visits": [1.0, 2.0]})
    pyreadstat.write_sas7bdat(table, tmp_path / "a.sas7bdat", variable_format={"gender": "sex6."})
    (tmp_path / catalogue).write_bytes(b"damaged")
    with pytest.raises(BadInput, match=f"{catalogue} is not a readable SAS file"):
        read_table(tmp_path / "a.sas7bdat")
    # The library writes no catalogue. It gives the names in a real one with their full stop.
    monkeypatch.setattr(labelled, "_catalogue", lambda *_: {"SEX.": {1.0: "Kvinde", 2.0: "Mand"}})
    assert read_table(tmp_path / "a.sas7bdat").frame.to_dict("list") == {"gender": ["Kvinde", "Mand"], "visits": [1, 2]}
