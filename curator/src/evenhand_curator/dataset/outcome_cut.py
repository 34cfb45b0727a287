"""A numeric or ordered outcome that means yes from a stated cut, such as ">=2"."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evenhand_curator.reading import spelling
from evenhand_curator.reading.numerals import MISSING_WORDS
from evenhand_curator.reading.table import Table
from evenhand_curator.settings import Roles
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.records import Array

_SIGNS = {">=": operator.ge, "≥": operator.ge, "<=": operator.le, "≤": operator.le, ">": operator.gt, "<": operator.lt}
_CUT = re.compile(rf"\s*({'|'.join(_SIGNS)})\s*(\S.*?)\s*")
_NUMBER = re.compile(r"[-+]?(\d+|\d*[.,]\d+)")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class OutcomeCut:
    sign: str
    limit: str
    levels: list[str]
    """Lowest first, where the column is an ordered category. Empty for numbers."""

    @classmethod
    def stated(cls, table: Table, roles: Roles) -> Self | None:
        """None where `positive` is a value. One that occurs in the column always is, like Adult's >50K."""
        if not (found := _CUT.fullmatch(roles.positive)):
            return None
        if spelling.places([roles.positive], table.categories(roles.outcome).categories)[0] >= 0:
            return None
        kind = table.column(roles.outcome).dtype
        levels = list(map(str, kind.categories)) if isinstance(kind, pd.CategoricalDtype) and kind.ordered else []
        if levels and spelling.places([found[2]], levels)[0] >= 0:
            return cls(found[1], found[2], levels)
        if _MAY_BE_THOUSANDS.fullmatch(found[2]):
            raise BadInput(
                f"--positive {quoted([roles.positive])} may have a decimal mark or a thousands mark. Write it with no "
                "thousands mark, or add a 0 to the decimals."
            )
        return cls(found[1], found[2], []) if _NUMBER.fullmatch(found[2]) else None

    def is_met(self, table: Table, name: str, negative: Sequence[str]) -> Array:
        """1, 0, or NaN where the cell is empty. The `negative` values mean no, whatever they are."""
        cells = table.categories(name)
        is_named = np.isin(np.arange(len(cells.categories)), spelling.places(negative, cells.categories))
        is_no = np.append(is_named, False)[cells.codes]
        if self.levels:
            places = spelling.places(cells.categories, self.levels)
            values = np.append(np.where(places < 0, np.nan, places), np.nan)[cells.codes]
            limit = spelling.places([self.limit], self.levels)[0]
        else:
            is_word = ~spelling.keys(cells.categories).isin(MISSING_WORDS) & ~is_named
            is_word &= ~cells.categories.str.contains(r"\d")
            rule = f"must hold numbers, since yes is {quoted([self.sign + self.limit])}"
            remedy = "Correct them, or name a word that means no with --negative or under `negative` in curator.toml"
            table.reject(name, np.append(is_word, False)[cells.codes], rule, remedy)
            values, limit = np.full(len(table), np.nan), float(self.limit.replace(",", "."))
            values[~is_no] = (table.rows(~is_no) if is_no.any() else table).numbers(name)
            if table.column(name).dtype in ("float32", "Float32"):
                limit = float(np.float32(limit))  # in single precision 0.7 falls short of 0.7
        return np.where(is_no, 0, np.where(np.isnan(values), np.nan, _SIGNS[self.sign](values, limit)))
