"""Columns that point at a person rather than describe one."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand_curator.language import translatable
from evenhand_curator.reading.kinds import floats
from evenhand_shared.manifest import Kind
from evenhand_shared.records import Array

_IDENTIFIER = translatable("It looks like an identifier: its values tell people apart.")
_NAME = translatable("Its name suggests a name, an address or other contact details.")
_CIVIL_NUMBER = translatable("It holds civil registration numbers, which identify people and their gender.")
_DATE = translatable("It holds exact dates, which can identify people.")
_FREE_TEXT = translatable("It holds free text, which can say anything about a person.")
_CONTACT = translatable("It holds e-mail addresses.")

_DAY, _MONTH, _YEAR = r"(?:0[1-9]|[12]\d|3[01])", r"(?:0[1-9]|1[0-2])", r"(?:19|20)\d\d"
_MONTH_NAME = r"(?:jan|feb|mar|apr|ma[iyj]|jun|jul|aug|sep|o[ck]t|nov|dec)[a-z]*\.?"
_DATE_SPELLINGS = [
    rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?(?:[-/]|\. ?)\d\d?(?:[-/]|\. ?)(?:\d\d|\d{4})",
    rf"\d\d?(?:\.|st|nd|rd|th)?[- ]?{_MONTH_NAME},?[- ]?(?:\d\d|\d{{4}})",
    rf"{_MONTH_NAME} \d\d?(?:st|nd|rd|th)?,? \d{{4}}",
]
_TELLING_VALUES = {
    # As a number, a civil number loses the zero in front of its day.
    _CIVIL_NUMBER: (rf"(?:{_DAY}|[1-9]){_MONTH}\d\d[- ]?\d{{4}}", 0.9),
    _DATE: (rf"(?:[a-z]+,? )?(?:{'|'.join(_DATE_SPELLINGS)})(?:[ t:,].*)?", 0.3),
    _CONTACT: (r"\S+@\S+\.\S+", 0.1),
}
_PACKED_DATE = rf"{_YEAR}{_MONTH}{_DAY}(?:\d{{6}})?|(?:{_DAY}|[1-9]){_MONTH}{_YEAR}"
_CIVIL_NUMBER_ANYWHERE = rf"\b{_DAY}{_MONTH}\d\d-\d{{4}}\b"

_CODE_WORDS = re.compile(r"(^| )(id|code|kode|zip)$|(post|kommune)(nr|nummer|kode|code)$")
_IDENTIFIER_WORDS = re.compile(
    r"(^| )(id|uuid|guid|key|index|cpr|ssn)( |$)|^unnamed|(^| )(no|num)$|(nr|nbr|number|nummer)$"
    r"|(person|borger|patient|case|sags?|user|row|client)id$"
)
_CONTACT_WORDS = re.compile(
    r"(^| )((first|last|full|sur|given)?name|(for|efter|fulde|borger)?navn|address|adresse|street|vejnavn"
    r"|e?mail|(tele)?phone|telefon|tlf|mobile?|cpr|ssn)( |$)"
)
_DATE_WORDS = re.compile(r"(^| )(date|dob|timestamp|birthday|birthdate)( |$)|dato$")
_BIRTH_WORDS = re.compile(r"(^| )(born|birth|født|foedt|fodt|fødsel|f(ø|oe|o)dselsdag|birth day)( (on|den|d))?$")
_DAY_OF_2000, _DAY_OF_2040 = 36_526, 51_136
_LAST_YEAR = 2100
_DAYS_A_YEAR = 365.25
_FEW_VALUES = 12
_SAMPLE = 20_000


def identifier_reason(
    name: str, column: pd.Series, kind: Kind, person: Array, min_cell: int, ages: Sequence[Array]
) -> str | None:
    """Why the column must be withheld, or None. `column` is typed as `kind`, and `ages` are in years."""
    present = column.notna().to_numpy()
    codes, values = pd.factorize(column[present])
    people = len(pd.unique(person[present]))
    whole = kind == "integer" or (kind == "number" and bool((np.asarray(values) % 1 == 0).all()))
    if not len(values) or not (whole or kind == "category"):
        return None
    sample = pd.Series(values[:_SAMPLE])
    texts = (sample.astype("int64") if whole else sample).astype("str").str.lower()
    if reason := _by_values(texts):
        return reason
    if len(values) <= min(_FEW_VALUES, people / 2):
        return None
    words = name_words(name)
    if _DATE_WORDS.search(words) or (whole and _are_spreadsheet_days(np.asarray(values, float))):
        return _DATE
    if whole and _are_days_of_birth(words, floats(column), ages):
        return _DATE
    if _CONTACT_WORDS.search(words) and (not whole or texts.str.len().median() >= 6):
        return _NAME
    if _IDENTIFIER_WORDS.search(words) and len(values) > 0.1 * people:
        return _IDENTIFIER
    if whole:
        return _IDENTIFIER if _is_serial(np.asarray(values, float), texts, people) else None
    holders = np.bincount(pd.unique(person[present].astype(np.int64) * len(values) + codes) % len(values))
    if len(values) > 0.25 * people or (holders[codes] < min_cell).mean() > 0.5:
        return _FREE_TEXT if texts.str.count(" ").median() >= 3 else _IDENTIFIER
    return None


def is_named_as_code(name: str) -> bool:
    """Numbers under a name such as `admission_type_id` are categories."""
    return bool(_CODE_WORDS.search(name_words(name)))


def _by_values(texts: pd.Series) -> str | None:
    if texts.str.fullmatch(_PACKED_DATE).mean() >= 0.9:
        return _DATE
    if texts.str.contains(_CIVIL_NUMBER_ANYWHERE).any():
        return _CIVIL_NUMBER
    found = (reason for reason, (form, share) in _TELLING_VALUES.items() if texts.str.fullmatch(form).mean() >= share)
    return next(found, None)


def _are_spreadsheet_days(values: Array) -> bool:
    """A date that has lost its format is a count of days. Amounts hardly all lie in so narrow a range."""
    return len(values) > _FEW_VALUES and values.min() >= _DAY_OF_2000 and values.max() < _DAY_OF_2040


def _are_days_of_birth(words: str, values: Array, ages: Sequence[Array]) -> bool:
    """Counts of days before 2000 look like amounts, so only their name or an age beside them can tell."""
    if not _LAST_YEAR < np.nanmedian(values) < _DAY_OF_2040:
        return False
    if _BIRTH_WORDS.search(words):
        return True
    # Adding the age gives the day on which it was taken, which varies far less than the day of birth.
    spreads = (pd.DataFrame({"born": values, "aged": values + _DAYS_A_YEAR * age}).dropna() for age in ages)
    return any(len(own) > _FEW_VALUES and 2 * own["aged"].std() < own["born"].std() for own in spreads)


def _is_serial(values: Array, texts: pd.Series, people: int) -> bool:
    """A running number, or long numbers that hardly repeat. Amounts crowd at the low end instead."""
    low, middle, high = np.quantile(values, [0.02, 0.5, 0.98])
    evenly_spread = 0.4 < float((middle - low) / ((high - low) or 1)) < 0.6
    consecutive = len(values) > 0.9 * (float(np.ptp(values)) + 1)
    long = texts.str.len().median() >= 8 or (texts.str.len().min() >= 6 and evenly_spread)
    unique = len(values) >= 0.99 * people
    return (len(values) > 0.2 * people and (long or (consecutive and len(values) > 200))) or (unique and evenly_spread)


def name_words(name: str) -> str:
    """`BorgerID` and `borger_id` both become `borger id`."""
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-zæøå])(?=[A-ZÆØÅ])", " ", name)).lower().strip()
