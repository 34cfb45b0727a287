"""Numbers written as text, with a decimal point or a decimal comma."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand_curator.choices import DecimalMark
from evenhand_shared.records import Array

MISSING_WORDS = ["", "na", "n/a", "#n/a", "#i/t", "nan", "<na>", "null", "none", "?", "-", "–", "—", "."]
"""Missing in a column of numbers. In a column of categories all but the first are real values."""

_SPACES = " '’\u00a0\u202f"
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}


def _pattern(mark: DecimalMark) -> str:
    decimal, thousands = _MARKS[mark]
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_SPACES}]\d{{3}})+)"
    return rf"^[-+−]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d{{1,2}}|[eE]-\d{{3}})?[{_SPACES}]?%?$"


@dataclass(frozen=True)
class Numerals:
    """A column's texts, seen as numbers."""

    texts: pa.Array

    @cached_property
    def missing(self) -> Array:
        return _mask(pc.is_in(pc.utf8_lower(self.texts), pa.array(MISSING_WORDS, self.texts.type)))

    @cached_property
    def readable(self) -> dict[DecimalMark, Array]:
        return {mark: _mask(pc.match_substring_regex(self.texts, _pattern(mark))) for mark in _MARKS}

    @cached_property
    def words(self) -> Array:
        """The texts that are neither numbers nor missing."""
        return ~(self.readable["point"] | self.readable["comma"] | self.missing)

    @cached_property
    def marked(self) -> Array:
        return _mask(pc.match_substring_regex(self.texts, "[.,]")) & ~self.words & ~self.missing

    @property
    def proven_mark(self) -> DecimalMark | None:
        """The decimal mark under which more of the texts are numbers, if either."""
        point, comma = (int(self.readable[mark].sum()) for mark in _MARKS)
        return None if point == comma else "point" if point > comma else "comma"

    @property
    def has_leading_zeros(self) -> bool:
        return bool(_mask(pc.match_substring_regex(self.texts, r"^0\d+$")).any())

    @property
    def words_may_be_negatives(self) -> bool:
        """Accounts write −85 as `(85)` or `85-`, but the latter also means 85 and over."""
        return bool(_mask(pc.match_substring_regex(self.texts, r"^(\([\d.,]+\)|[\d.,]+-)$"))[self.words].all())

    def has_more_digits_than(self, digits: int) -> bool:
        return bool(_mask(pc.match_substring_regex(self.texts, rf"^\d{{{digits + 1},}}$")).any())

    def values(self, mark: DecimalMark) -> Array:
        """NaN where a text is not a number under `mark`."""
        decimal, thousands = _MARKS[mark]
        texts = pc.if_else(self.readable[mark], self.texts, None)
        percent = _mask(pc.ends_with(texts, "%").fill_null(False))
        digits = pc.replace_substring_regex(texts, f"[{thousands}{_SPACES}%]", "")
        plain = pc.replace_substring(pc.replace_substring(digits, decimal, "."), "−", "-")
        numbers = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(percent, (numbers / 100).round(12), numbers) if percent.any() else numbers


def without_mark(cell: object) -> object:
    """A fraction that is a number already, written so that it reads the same under either mark: 72308e-3."""
    if not isinstance(cell, float | np.floating | Decimal) or not (number := Decimal(str(cell))).is_finite():
        return cell
    if number == number.to_integral_value():
        return cell
    sign, digits, exponent = number.as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def _mask(flags: pa.Array) -> Array:
    return flags.to_numpy(zero_copy_only=False)
