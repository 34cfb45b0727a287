"""Which type a column has, where the file does not say."""

import numpy as np

from evenhand_curator.dataset.kinds import kind_of
from evenhand_curator.dataset.table import Table
from evenhand_shared.manifest import Kind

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
        stray = np.append(numerals.words, False)[codes]
        few = (
            len(numerals.texts.filter(numerals.words).unique()) <= _MOST_STRAY_WORDS
            and stray.mean() <= _MOST_STRAY_SHARE
        )
        if few and numbers.sum() >= _LEAST_DISTINCT_NUMBERS:
            remedy = "Correct or empty them, or name the column with --categorical or --exclude"
            table.reject(name, stray, "nearly always holds a number", remedy)
        if numerals.words_may_be_negatives and numbers.sum() >= _LEAST_DISTINCT_NUMBERS:
            remedy = "Write negative numbers with a minus in front, or name the column with --categorical or --exclude"
            table.reject(name, stray, "seems to hold numbers", remedy)
        return "category"
    values = table.numbers(name)
    return "number" if (np.abs(values - values.round()) > 0).any() else "integer"
