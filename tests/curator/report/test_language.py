import subprocess
import sys
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.pofile import read_po

import evenhand_curator
from evenhand_curator.auditing.change import Change
from evenhand_curator.auditing.shift import Shift
from evenhand_curator.language import Language
from evenhand_curator.report.wording.change import cost_in_places
from evenhand_curator.report.words import people

SOURCE = Path(evenhand_curator.__file__).parent
PYPROJECT = Path(__file__).parents[3] / "pyproject.toml"


def catalogue(path):
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


@pytest.fixture(scope="module")
def danish():
    return catalogue(SOURCE / "da.po")


def forms(message):
    return zip(message.id, message.string, strict=True) if message.pluralizable else [(message.id, message.string)]


def fields(text):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None}


def test_danish_has_every_sentence_and_no_other(danish, tmp_path):
    extract = [sys.executable, "-m", "babel.messages.frontend", "-q", "extract", "-F", PYPROJECT]
    subprocess.run([*extract, "-o", tmp_path / "source.pot", SOURCE], check=True)
    in_source = {message.id for message in catalogue(tmp_path / "source.pot")}
    assert {message.id for message in danish} == in_source, "Run `make translations`."
    assert not danish.obsolete


def test_no_translation_is_empty_or_fuzzy(danish):
    assert [one.id for one in danish if one.fuzzy or not all(own for _, own in forms(one))] == []


def test_translations_keep_their_placeholders(danish):
    assert [own for one in danish if one.id for english, own in forms(one) if fields(english) != fields(own)] == []
    assert [one.id for one in danish if one.python_format] == []  # Poedit would take "% o" for a placeholder


def test_danish_numbers_and_lists():
    _ = Language("da")
    assert _.format_field(0.125, ".1%") == "12,5\u00a0%"
    assert _.listed(["a.b", "c", "d"]) == "a.b, c og d"


@pytest.mark.parametrize(
    ("code", "expected"),
    [("en", ["0 people", "1 person", "12,345 people"]), ("da", ["0 personer", "1 person", "12.345 personer"])],
)
def test_one_is_singular(code, expected):
    assert [people(count, Language(code)) for count in (0, 1, 12345)] == expected


def test_a_fraction_is_plural():
    texts = [Language().ngettext("{count:g} alarm", "{count:g} alarms", count) for count in (1.0, 1.5)]
    assert texts == ["1 alarm", "1.5 alarms"]


@pytest.mark.parametrize(
    ("code", "places", "fewer", "expected"),
    [
        ("en", 60, 2, "Of the 60 places on the list, 2 fewer reach people who fell."),
        ("en", 60, 1, "Of the 60 places on the list, 1 fewer reaches people who fell."),
        ("da", 60, -1, "Af listens 60 pladser går 1 mere til personer, der fell."),
        ("da", 1, 1, "Af listens ene plads går 1 færre til personer, der fell."),
    ],
)
def test_each_count_in_a_sentence_has_its_own_form(code, places, fewer, expected):
    change = Change.model_construct(places=places, fewer_reached=fewer, beyond_chance=Shift())
    [sentence] = cost_in_places(change, Language(code, "fell"))
    assert sentence.startswith(expected)


def test_users_text_is_never_a_template():
    assert Language()("{count:,} of {group}", count=1, group="{count.__class__}") == "1 of {count.__class__}"
    assert [Language("da").text(own) for own in ("", "{happened} {x}")] == ["", "{happened} {x}"]


def test_english_needs_no_babel():
    code = "import sys, evenhand_curator.language as own; own.ENGLISH('Pass'); sys.exit('babel' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("value", "spec", "expected"),
    [
        (-0.03, "+.1f", "0.0"),
        (0.03, "+.1f", "0.0"),
        (-0.0001, ".0%", "0%"),
        (-0.3, "+.1f", "-0.3"),
        (10.0, "+.0f", "+10"),
    ],
)
def test_what_rounds_to_zero_has_no_sign(value, spec, expected):
    assert Language().format_field(value, spec) == expected
