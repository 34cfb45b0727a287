"""When two texts name the same person.

Stored keys are made from these functions, so they must never change. They use only what Unicode promises to keep
stable, normalisation and case folding, and no library's own idea of either.
"""

import re
from unicodedata import normalize

_CIVIL_NUMBER = re.compile(r"([0-9]{5,6})[- ‐–]([0-9]{4})")
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]00?")


def person_key(text: str) -> str:
    """Letter case and leading zeros never count, and a hyphen is dropped only from a civil number's shape."""
    if text.isascii() and text.isalnum():
        key = text.lower()
    elif civil := _CIVIL_NUMBER.fullmatch(text) or _CIVIL_NUMBER.fullmatch(key := value_key(text)):
        key = civil[1] + civil[2]
    return key.lstrip("0") or key[:1]


def value_key(text: str) -> str:
    """For a category or a column's name, where people are known by their rows."""
    return tidy(normalize("NFKC", normalize("NFKC", text).casefold()))


def tidy(text: str) -> str:
    """Without stray spaces, or the .0 that a spreadsheet adds to a whole number."""
    spaced = " ".join(text.split())
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(spaced)) else spaced
