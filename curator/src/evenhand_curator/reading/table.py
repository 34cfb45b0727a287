"""A user's table, from which a column is taken as categories, numbers or flags, or a clear error comes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from evenhand_curator.choices import DecimalMark
from evenhand_curator.reading import spelling
from evenhand_curator.reading.answers import yes_or_no
from evenhand_curator.reading.kinds import floats, kind_of, typed
from evenhand_curator.reading.numerals import Numerals, without_mark
from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.manifest import Kind
from evenhand_shared.records import Array

_LARGEST = 1e18
"""Whole numbers stay within 64 bits, and all stay well within the models' 32-bit floats."""


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    """Its index is each row's position among the source's data rows."""
    source: str = "The table"
    decimal: DecimalMark | None = None
    comma_separated: bool = False
    flaws: Mapping[str, str] = field(default_factory=dict)
    """Why a column cannot be used, by its name."""
    _categories: dict[str, pd.Categorical] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, data: pd.DataFrame | Table, source: str = "The table") -> Table:
        if isinstance(data, Table):
            return data
        names = [str(name) for name in data.columns]
        require_distinct(names, source)
        return cls(data.set_axis(names, axis=1).reset_index(drop=True), source, comma_separated=True)

    def __len__(self) -> int:
        return len(self.frame)

    def rows(self, keep: Array) -> Table:
        return replace(self, frame=self.frame[keep], decimal=self.decimal or self._proven_mark)

    def has(self, name: str) -> bool:
        return self._find(name) is not None

    def can_use(self, name: str) -> bool:
        """It has the column, and the column has no flaw."""
        return self.has(name) and self.name(name) not in self.flaws

    def name(self, wanted: str) -> str:
        """The table's own spelling of a column's name."""
        if (found := self._find(wanted)) is not None:
            return found
        close = get_close_matches(wanted, self.frame.columns, n=1)
        hint = f"Did you mean {quoted(close)}?" if close else f"Its columns are {quoted(self.frame.columns, 30)}."
        raise BadInput(f"{self.source} has no column {quoted([wanted])}. {hint}")

    def column(self, name: str) -> pd.Series:
        if (name := self.name(name)) in self.flaws:
            raise BadInput(f"{self.source}: {self.flaws[name]}")
        return self.frame[name]

    def categories(self, name: str) -> pd.Categorical:
        if name not in self._categories:
            self._categories[name] = spelling.as_categories(self.column(name))
        return self._categories[name]

    def numerals(self, name: str) -> tuple[Array, Numerals]:
        if (column := self.column(name)).dtype == object and pd.api.types.infer_dtype(column) != "string":
            column = pd.Series([without_mark(cell) for cell in column], dtype=object)
        codes, texts = spelling.coded_texts(column)
        return codes, Numerals(pc.utf8_trim_whitespace(texts))

    def numbers(self, name: str) -> Array:
        """NaN where the cell is empty."""
        if kind_of(column := self.column(name)) != "category":
            values = floats(column)
        else:
            codes, numerals = self.numerals(name)
            mark = self._decimal_mark(name, codes, numerals)
            unreadable = np.append(~numerals.readable[mark] & ~numerals.missing, False)[codes]
            self.reject(name, unreadable, f"must hold numbers with a decimal {mark}", "Correct or empty them")
            values = np.append(numerals.values(mark), np.nan)[codes]
        self.reject(name, np.abs(values) > _LARGEST, "must hold numbers within ±1e18", "Correct or empty them")
        return values

    def flags(self, name: str) -> Array:
        """1 for yes, 0 for no, and NaN where the cell is empty."""
        if (column := self.column(name)).dtype.kind in "biuf":
            values = floats(column)
            unknown = (values != 0) & (values != 1) & ~np.isnan(values)
        else:
            cells = self.categories(name)
            answers = yes_or_no(cells.categories)
            values = np.append(answers, np.nan)[cells.codes]
            unknown = np.append(np.isnan(answers), False)[cells.codes]
        self.reject(name, unknown, "must hold 1/0, yes/no or true/false", "Correct them")
        return values

    def typed(self, kinds: Mapping[str, Kind]) -> pd.DataFrame:
        return pd.DataFrame({name: self._typed(name, kind) for name, kind in kinds.items()}, copy=False)

    def reject(self, name: str, wrong: Array, rule: str, remedy: str) -> None:
        """Raise if any row is `wrong`, with their count and the first of them."""
        if wrong.any():
            rows = np.flatnonzero(wrong)
            cells = self.column(name).iloc[rows[:3]]
            examples = ", ".join(
                f"data row {row + 1} " + ("is empty" if pd.isna(cell) or cell == "" else f"has {quoted([cell])}")
                for row, cell in cells.items()
            )
            count = "1 row does" if len(rows) == 1 else f"{len(rows):,} rows do"
            raise BadInput(f"{self.source}: {quoted([name])} {rule}, but {count} not: {examples}. {remedy}.")

    def _find(self, wanted: str) -> str | None:
        if wanted in self.frame:
            return wanted
        for key in (spelling.keys, spelling.name_keys):
            if len(found := self.frame.columns[key(self.frame.columns) == key([wanted])[0]]) == 1:
                return found[0]
        return None

    def _typed(self, name: str, kind: Kind) -> pd.api.extensions.ExtensionArray | Array:
        if kind == "category":
            return self.categories(name)
        values = self.flags(name) if kind == "boolean" else self.numbers(name)
        if kind == "integer":
            remedy = 'Correct them, or make the column a "number" in curator.toml for a new release'
            self.reject(name, np.abs(values - values.round()) > 0, "must hold whole numbers", remedy)
        return typed(values, kind)

    def _decimal_mark(self, name: str, codes: Array, numerals: Numerals) -> DecimalMark:
        if mark := self.decimal or numerals.proven_mark:
            return mark
        if not numerals.marked.any():
            return "point"
        if self._proven_mark:
            return self._proven_mark
        example = numerals.texts.filter(numerals.marked)[0].as_py()
        if self.comma_separated and "," not in example:
            return "point"
        return self._ambiguous(name, int(np.append(numerals.marked, False)[codes].argmax()))

    def _ambiguous(self, name: str, row: int) -> NoReturn:
        cell = self.column(name).iloc[row]
        raise BadInput(
            f"{self.source}: in {quoted([name])}, {quoted([cell])} (data row {self.frame.index[row] + 1}) may "
            "have a decimal mark or a thousands mark. Give --decimal point or --decimal comma, or set "
            "`decimal` in curator.toml."
        )

    @cached_property
    def _proven_mark(self) -> DecimalMark | None:
        """The decimal mark that the table's columns of numbers agree on, if any."""
        usable = (
            name for name, column in self.frame.items() if kind_of(column) == "category" and name not in self.flaws
        )
        texts = [self.numerals(name)[1] for name in usable]
        marks = {numerals.proven_mark for numerals in texts if not numerals.words.any()} - {None}
        return marks.pop() if len(marks) == 1 else None


def with_columns(frame: pd.DataFrame, columns: Mapping[str, object]) -> pd.DataFrame:
    """Like `assign`, which warns on a wide table."""
    return pd.DataFrame({**dict(frame.items()), **columns}, index=frame.index, copy=False)


def require_distinct(names: list[str], source: str) -> None:
    if repeated := [name for name, again in zip(names, spelling.keys(names).duplicated(), strict=True) if again]:
        raise BadInput(f"{source} has more than one column named {quoted(repeated)}. Rename or remove one.")
