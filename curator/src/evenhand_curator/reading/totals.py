"""Rows of totals and subtotals. A word such as Total may also be a person's value, so it is never enough alone."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from evenhand_curator.reading import spelling
from evenhand_curator.reading.numerals import MISSING_WORDS, Numerals
from evenhand_curator.reading.rows import LETTER, Rows, is_filled
from evenhand_shared.records import Array

_NEVER_A_VALUE = r"i ?alt|total i alt|sub-?totals?|grand totals?|hovedtotal|mellemtotal|delsum"
_TOTAL = rf"{_NEVER_A_VALUE}|totals?|totalt|sum|gennemsnit|average"
_LABEL = rf"(?i)^\s*(({_TOTAL})([\s:,(].*)?|.*\s({_TOTAL}):?\s*)$"
_SAMPLE = 1_000


def find_totals(rows: Rows, judged: Array) -> dict[int, str]:
    """The totals among the `judged` rows, each with its label."""
    if not judged.any():
        return {}
    labels = {place: texts for place in rows.text_columns(rows.leading) if len(texts := _labels(rows, place, judged))}
    people, last = judged.copy(), int(np.flatnonzero(judged)[-1])
    for texts in labels.values():
        people[texts.index] = False
    found = _bare_sum(rows, people, last) if people[last] else {}
    people[list(found)] = False
    if not labels or not people.any():
        return found
    sample = np.flatnonzero(people)[:_SAMPLE]
    lacks_text = _lacks_a_text_that_all_have(rows, people, sample)
    for place, texts in labels.items():
        at, usual = texts.index.to_numpy(), rows.texts(place, sample)
        subject = texts.str.lower().str.replace(rf"\b({_TOTAL})\b|[:,()]", "", regex=True).str.strip()
        among_ids = usual.str.contains(r"\d").all() and 2 * usual.nunique() > len(usual)
        among_numbers = not _has_words(usual) and (usual != "").any()
        is_total = (
            texts.str.fullmatch(rf"(?i)(?:{_NEVER_A_VALUE}):?")
            | among_ids
            | lacks_text[at]
            | (2 * rows.filled[at] <= rows.usually_filled)
            | (among_numbers & (rows.filled[at] < rows.usually_filled))
            | ((subject != "") & (subject == rows.texts(place, (at - 1).clip(0)).str.lower().to_numpy()))
            | ((subject == "") & (at == last) & (_count_words(rows, last) == 1))
        )
        # A label that stands in one person's row is a value in all of them.
        found |= texts[is_total.groupby(texts.str.lower()).transform("all")].to_dict()
    return found


def _labels(rows: Rows, place: int, judged: Array) -> pd.Series:
    """The cells of a column with a word such as Total, if it is only ever among the first two of its row."""
    codes, texts = spelling.coded_texts(rows.columns[place])
    is_label = np.append(pc.match_substring_regex(texts, _LABEL).to_numpy(zero_copy_only=False), False)
    at = np.flatnonzero(is_label[codes] & judged)
    early = (rows.leading[:, at] == place).any(axis=0)
    return rows.texts(place, at[~np.isin(codes[at], codes[at[~early]])])


def _lacks_a_text_that_all_have(rows: Rows, people: Array, sample: Array) -> Array:
    lacks, used = np.zeros(len(people), bool), np.count_nonzero(rows.filled)
    for place, column in enumerate(rows.columns):
        if rows.counts[place] < used and (cells := is_filled(column))[people].all():
            lacks |= ~cells & _has_words(rows.texts(place, sample))
    return lacks


def _bare_sum(rows: Rows, people: Array, last: int) -> dict[int, str]:
    """What AutoSum leaves: a last row with no word, with gaps, and with the sum of the numbers above it."""
    if rows.filled[last] >= rows.usually_filled or _count_words(rows, last):
        return {}
    for column in rows.columns:
        if is_filled(column.iloc[[last]])[0]:
            codes, texts = spelling.coded_texts(column[people])
            numerals = Numerals(pc.utf8_trim_whitespace(texts))
            values = np.append(np.nan_to_num(numerals.values(numerals.proven_mark or "point")), 0)[codes]
            above = values[:-1]
            if np.count_nonzero(above) >= 3 and above.min() >= 0 and np.isclose(above.sum(), values[-1]):
                return {last: str(column.iloc[last])}
    return {}


def _has_words(texts: pd.Series) -> bool:
    return bool((texts.str.contains(LETTER) & ~texts.str.lower().isin(MISSING_WORDS)).any())


def _count_words(rows: Rows, row: int) -> int:
    cells = (column.iloc[row] for column in rows.columns)
    return sum(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in cells)
