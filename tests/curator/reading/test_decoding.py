"""Bytes give the same text whichever guesser of encodings is installed."""

import codecs
from contextlib import suppress
from unittest.mock import Mock

import pytest
from bs4 import dammit
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand_curator.reading.decoding import decode
from evenhand_shared.errors import BadInput

TEXT = "køn;beløb\nKvinde;5 €\n"
MARKS = [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE]


@pytest.fixture(scope="module", autouse=True)
def guesser():
    """Stands where Beautiful Soup keeps cchardet, chardet or charset_normalizer, and always guesses wrong."""
    module = Mock(detect=Mock(return_value={"encoding": "koi8-r"}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dammit, "chardet_module", module)
        assert dammit.UnicodeDammit(TEXT.encode("cp1252")).original_encoding == "koi8-r"
        module.detect.reset_mock()
        yield module.detect


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "windows-1252"])
@pytest.mark.parametrize("start", ["", '<?xml version="1.0" encoding="koi8-r"?>'])
def test_neither_a_guesser_nor_a_declaration_changes_the_text(start, encoding):
    assert decode((start + TEXT).encode(encoding)) == start + TEXT


@settings(derandomize=True, deadline=None)
@given(mark=st.sampled_from(MARKS), content=st.binary(max_size=12))
def test_no_bytes_reach_the_guesser(guesser, mark, content):
    with suppress(BadInput):
        decode(mark + content)
    guesser.assert_not_called()


@pytest.mark.parametrize("content", [b"", codecs.BOM_UTF8])
def test_an_empty_file_is_not_said_to_have_lost_characters(content, caplog):
    assert decode(content) == "" and not caplog.text
