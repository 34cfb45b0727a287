import ast
from pathlib import Path
from string import Formatter

from jinja2 import Environment, nodes

import evenhand_curator
from evenhand_curator.language import Language, catalogue

SOURCE = Path(evenhand_curator.__file__).parent
MARKERS = {"_", "translatable"}


def sentences_in_the_source():
    for path in sorted(SOURCE.rglob("*.py")):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            marked = isinstance(call, ast.Call) and getattr(call.func, "id", None) in MARKERS
            if marked and isinstance(call.args[0], ast.Constant):
                yield call.args[0].value
    for path in sorted(SOURCE.rglob("*.html")):
        for call in Environment().parse(path.read_text(encoding="utf-8")).find_all(nodes.Call):
            if getattr(call.node, "name", None) in MARKERS and isinstance(call.args[0], nodes.Const):
                yield call.args[0].value


def fields(text):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name}


def test_danish_has_every_sentence_and_no_other():
    assert set(catalogue("da")) == set(sentences_in_the_source())


def test_translations_keep_their_placeholders():
    assert [english for english, danish in catalogue("da").items() if fields(english) != fields(danish)] == []


def test_danish_numbers_and_lists():
    _ = Language("da")
    assert _("{count:,} people", count=12345) == "12.345 personer"
    assert _.format_field(0.125, ".1%") == "12,5\u00a0%"
    assert _.listed(["a.b", "c", "d"]) == "a.b, c og d"


def test_users_text_is_never_a_template():
    assert Language()("{count:,} of {group}", count=1, group="{count.__class__}") == "1 of {count.__class__}"
