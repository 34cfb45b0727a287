"""Footnotes, headings and repeated headers among the rows. Each is returned with its first text."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from evenhand_curator.reading import spelling
from evenhand_curator.reading.kinds import kind_of
from evenhand_curator.reading.rows import LETTER, Rows
from evenhand_shared.records import Array

_TRAITS = [LETTER, r"\d", r"\s", r"[:*#(]", r"(?:\S+\s+){4}"]
"""What a note may have, or lack, that sets it apart from every value in its column."""


def find_notes(rows: Rows) -> dict[int, str]:
    """A nearly empty row is a note if it begins with a text that is unlike all others in its column."""
    most = min(rows.usually_filled // 2, 2)
    sparse, full = np.flatnonzero((rows.filled > 0) & (rows.filled <= most)), np.flatnonzero(rows.filled > most)
    found: dict[int, str] = {}
    for place in rows.text_columns(rows.leading[0, sparse]):
        texts, usual = rows.texts(place, sparse[rows.leading[0, sparse] == place]), rows.texts(place, full)
        distinct = usual[usual != ""].drop_duplicates()
        unlike = ~np.isin(_traits(texts), _traits(distinct))
        if 10 * len(distinct) <= len(usual):  # a column of a few categories
            unlike |= (rows.filled[texts.index] == 1) & ~spelling.keys(texts).isin(spelling.keys(distinct))
        found |= texts[unlike & texts.str.contains(rf"{LETTER}|^[-=_*]{{3}}")].to_dict()
    return found


def find_repeated_headers(rows: Rows, names: list[str]) -> dict[int, str]:
    used, found = np.flatnonzero(rows.counts), np.flatnonzero(rows.filled > 1)
    for place in used:
        if kind_of(rows.columns[place]) != "category" or not len(found):
            return {}
        codes, texts = spelling.coded_texts(rows.columns[place].iloc[found])
        # Where files are joined end to end, each brings its byte-order mark.
        same = pc.equal(pc.utf8_trim(texts, " \t\ufeff"), names[place]).to_numpy(zero_copy_only=False)
        found = found[np.append(same, False)[codes]]
    return {int(row): names[used[0]] for row in found}


def _traits(texts: pd.Series) -> Array:
    return np.sum([texts.str.contains(trait).to_numpy() * 2**bit for bit, trait in enumerate(_TRAITS)], axis=0)
