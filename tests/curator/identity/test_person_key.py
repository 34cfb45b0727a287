import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand_curator.identity.identity import person_column, person_tokens
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.identity.person_key import person_key
from evenhand_curator.reading.table import Table
from evenhand_shared.errors import BadInput
from tests.registers import SECRET


@pytest.mark.parametrize(
    "spellings",
    [
        ["010130-1000", "0101301000", "101301000", "10130-1000", " 010130 1000", "101301000.0"],
        ["Åse 7", "A\u030aSE  7", "\u212bse 7"],
        ["007", "7"],
        ["000", "0"],
    ],
)
def test_one_person(spellings):
    assert len(set(map(person_key, spellings))) == 1


def test_different_people():
    names = ["1-11", "11-1", "111", "1.11", "1/11", "A-1", "A1", "A01", "0", "Ase", "Åse"]
    assert len(set(map(person_key, names))) == len(names)


def test_stored_keys_never_change():
    tokens = person_tokens(pd.Series(["010130-1000", "Åse-7"]), Secret(SECRET))
    assert [f"{token:016x}" for token in tokens[:, 0]] == ["3f766d3aea1304ea", "ab1c7b304a25fe75"]


@given(st.text(st.characters(max_codepoint=0x17F), min_size=1))
def test_letter_case_and_stray_spaces_never_count(name):
    assert person_key(f" {name.lower()}\u00a0") == person_key(name)


def test_numbers_that_a_spreadsheet_has_rounded_are_refused():
    with pytest.raises(BadInput, match="has rounded them"):
        person_column(Table.of(pd.DataFrame({"cpr": ["1,01E+08", "1,01E+08"]})), "cpr")
