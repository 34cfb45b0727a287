import json

import pytest
from pydantic import model_validator

from evenhand_shared.errors import BadInput
from evenhand_shared.records import VersionedRecord


class Inner(VersionedRecord):
    FORMAT = 3
    metres: float

    @model_validator(mode="before")
    @classmethod
    def _from_centimetres(cls, content):
        return {"metres": content["centimetres"] / 100} if content.get("format") == 1 else content


class Outer(VersionedRecord):
    FORMAT = 2
    inner: Inner


CURRENT = {"format": 2, "inner": {"format": 3, "metres": 1.5}}


def test_a_raised_format_is_written():
    assert json.loads(Outer(inner=Inner(metres=1.5)).to_json()) == CURRENT


def test_an_older_record_loads_and_is_written_in_its_new_format():
    older = Outer.checked({"format": 1, "inner": {"format": 1, "centimetres": 150}}, "file")
    assert json.loads(older.to_json()) == CURRENT


@pytest.mark.parametrize("newer", [CURRENT | {"format": 4}, CURRENT | {"inner": {"format": 4, "feet": 5}}])
def test_a_newer_record_is_refused_by_name(newer):
    with pytest.raises(BadInput, match=r"has format version 4, .* Upgrade Evenhand"):
        Outer.checked(newer, "file")
