"""Rows that are not people: totals, notes, and the column names over again."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from evenhand_curator.reading import spelling
from evenhand_curator.reading.kinds import kind_of
from evenhand_curator.reading.numerals import MISSING_WORDS
from evenhand_shared.records import Array

_ONLY_TOTAL = r"i ?alt|total i alt|sub-?totals?|grand totals?|hovedtotal|mellemtotal|delsum"
_TOTAL = rf"{_ONLY_TOTAL}|totals?|totalt|sum|gennemsnit|average"
_LABEL = rf"(?i)^\s*(({_TOTAL})([\s:,(].*)?|.*\s({_TOTAL}):?\s*)$"
_LETTER = "[A-Za-zÀ-ɏ]"
_TRAITS = [_LETTER, r"\d", r"\s", r"[:*#(]", r"(?:\S+\s+){4}"]
"""What a note may have, or lack, that sets it apart from every value in its column."""
_SAMPLE = 20_000


@dataclass(frozen=True)
class Rows:
    names: list[str]
    columns: list[pd.Series]
    filled: Array
    """How many cells each row has something in."""
    leading: Array
    """For each row, the columns of its first two such cells, or -1."""
    blanks: list[int]
    """For each column, how many of the rows that are not empty have nothing in it."""

    @classmethod
    def of(cls, names: list[str], columns: list[pd.Series]) -> "Rows":
        size = len(columns[0]) if columns else 0
        filled, leading, counts = np.zeros(size, np.int16), np.full((2, size), -1, np.int16), []
        for place, column in enumerate(columns):
            cells = is_filled(column)
            for nth in range(2):
                leading[nth, cells & (filled == nth)] = place
            filled += cells
            counts.append(int(cells.sum()))
        used = int(np.count_nonzero(filled))
        return cls(names, columns, filled, leading, [used - count for count in counts])

    def clutter(self) -> dict[int, str]:
        """The rows to leave out, each with the text that gave it away."""
        found = self._notes() | self._headers()
        return dict(sorted((found | self._totals(list(found))).items()))

    def _text_columns(self, places: Array) -> list[int]:
        used = np.flatnonzero(np.bincount(places.ravel() + 1)[1:])
        return [int(place) for place in used if kind_of(self.columns[place]) == "category"]

    def _headers(self) -> dict[int, str]:
        named = [place for place, name in enumerate(self.names) if self.blanks[place] < np.count_nonzero(self.filled)]
        rows = np.flatnonzero(self.filled > 1)
        for place in named:
            if kind_of(self.columns[place]) != "category" or not len(rows):
                return {}
            codes, texts = spelling.coded_texts(self.columns[place].iloc[rows])
            # Where files are joined end to end, each brings its byte-order mark.
            same = pc.equal(pc.utf8_trim(texts, " \t\ufeff"), self.names[place]).to_numpy(zero_copy_only=False)
            rows = rows[np.append(same, False)[codes]]
        return {int(row): self.names[named[0]] for row in rows}

    def _notes(self) -> dict[int, str]:
        """A nearly empty row is a note if it begins with a text that is unlike all others in its column."""
        most = 2 if len(self.columns) > 3 else 1
        sparse, full = np.flatnonzero((self.filled > 0) & (self.filled <= most)), np.flatnonzero(self.filled > most)
        found: dict[int, str] = {}
        for place in self._text_columns(self.leading[0, sparse]) if len(full) else []:
            texts = _texts(self.columns[place], sparse[self.leading[0, sparse] == place])
            usual = _texts(self.columns[place], full)
            distinct = usual[usual != ""].drop_duplicates()
            if distinct.empty and self.blanks[place] < np.count_nonzero(self.filled) - 2:
                continue  # a column that these rows have to themselves
            unlike = ~np.isin(_traits(texts), _traits(distinct))
            if 10 * len(distinct) <= len(usual):
                unlike |= (self.filled[texts.index] == 1) & (
                    spelling.places(texts, spelling.keys(distinct).unique()) < 0
                )
            found |= texts[unlike & texts.str.contains(rf"{_LETTER}|^[-=_*]{{3}}")].to_dict()
        return found

    def _totals(self, others: list[int]) -> dict[int, str]:
        """A row that begins with a word such as Total, unless that word is a value of some person's too."""
        labels = {place: self._labels(place) for place in self._text_columns(self.leading)}
        labels = {place: texts for place, texts in labels.items() if len(texts)}
        if not labels:
            return {}
        people = self.filled > 0
        people[others] = False
        last = np.flatnonzero(people)[-1] if people.any() else -1
        for texts in labels.values():
            people[texts.index] = False
        if not people.any():
            return {}
        lacks_something = np.zeros(len(people), bool)
        for column, blanks in zip(self.columns, self.blanks, strict=True):
            if blanks and (cells := is_filled(column))[people].all():
                lacks_something |= ~cells
        found: dict[int, str] = {}
        for place, texts in labels.items():
            rows, column = texts.index.to_numpy(), self.columns[place]
            usual = _texts(column, np.flatnonzero(people)[:_SAMPLE])
            words = usual[usual.str.contains(_LETTER) & ~usual.str.lower().isin(MISSING_WORDS)]
            subject = texts.str.lower().str.replace(rf"\b({_TOTAL})\b|[:,()]", "", regex=True).str.strip()
            above = _texts(column, (rows - 1).clip(0)).str.lower().to_numpy()
            is_total = (
                lacks_something[rows]
                | (words.empty and (usual != "").all())
                | texts.str.fullmatch(rf"(?i)(?:{_ONLY_TOTAL}):?")
                | ((subject != "") & (subject == above))
                | ((subject == "") & (rows == last) & self._is_only_word(last))
            )
            found |= texts[is_total.groupby(texts.str.lower()).transform("all")].to_dict()
        return found

    def _labels(self, place: int) -> pd.Series:
        codes, texts = spelling.coded_texts(self.columns[place])
        is_label = np.append(pc.match_substring_regex(texts, _LABEL).to_numpy(zero_copy_only=False), False)
        # A column in which such a word is also found further into the row holds it as a value.
        rows = np.flatnonzero(is_label[codes])
        early = (self.leading[:, rows] == place).any(axis=0)
        return _texts(self.columns[place], rows[~np.isin(codes[rows], codes[rows[~early]])])

    def _is_only_word(self, row: int) -> bool:
        cells = (column.iloc[row] for column in self.columns)
        return sum(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in cells) == 1


def is_filled(column: pd.Series) -> Array:
    if kind_of(column) != "category":
        return column.notna().to_numpy()
    codes, texts = spelling.coded_texts(column)
    has_text = pc.not_equal(pc.utf8_trim_whitespace(texts), "").to_numpy(zero_copy_only=False)
    return np.append(has_text, False)[codes]


def _texts(column: pd.Series, rows: Array) -> pd.Series:
    return spelling.as_texts(column.iloc[rows]).astype("str").set_axis(rows)


def _traits(texts: pd.Series) -> Array:
    return np.sum([texts.str.contains(trait).to_numpy() * 2**bit for bit, trait in enumerate(_TRAITS)], axis=0)
