"""Which type a column has, where the file does not say."""

import numpy as np

from evenhand_curator.reading.kinds import kind_of
from evenhand_curator.reading.numerals import Numerals
from evenhand_curator.reading.table import Table
from evenhand_shared.manifest import Kind
from evenhand_shared.records import Array

_MOST_STRAY_WORDS = 3
_LEAST_DISTINCT_NUMBERS = 10
_MOST_STRAY_SHARE = 0.05
_MOST_DIGITS = 15
"""A float holds no more exactly, so anything longer is a code."""


def inferred_kind(table: Table, name: str) -> Kind:
    if (kind := kind_of(table.column(name))) != "category":
        return kind
    codes, numerals = table.numerals(name)
    numbers = ~numerals.words & ~numerals.missing
    if not numbers.any() or numerals.has_leading_zeros or numerals.has_more_digits_than(_MOST_DIGITS):
        return "category"
    if numerals.words.any():
        if numbers.sum() >= _LEAST_DISTINCT_NUMBERS:
            _reject_words_among_numbers(table, name, codes, numerals)
        return "category"
    values = table.numbers(name)
    return "number" if (np.abs(values - values.round()) > 0).any() else "integer"


def _reject_words_among_numbers(table: Table, name: str, codes: Array, numerals: Numerals) -> None:
    stray = np.append(numerals.words, False)[codes]
    or_else = "or name the column with --categorical or --exclude"
    if len(numerals.texts.filter(numerals.words).unique()) <= _MOST_STRAY_WORDS and stray.mean() <= _MOST_STRAY_SHARE:
        table.reject(name, stray, "nearly always holds a number", f"Correct or empty them, {or_else}")
    if numerals.words_may_be_negatives:
        table.reject(name, stray, "seems to hold numbers", f"Write negative numbers with a minus in front, {or_else}")
