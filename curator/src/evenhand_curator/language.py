"""Report text in English or Danish. The English sentence, written where it is used, is the key."""

import tomllib
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any

from evenhand_curator.choices import LanguageCode

_SWAPPED_MARKS = str.maketrans(",.", ".,")


def translatable(text: str) -> str:
    """Mark a sentence that is translated later, where it is shown."""
    return text


class Language(Formatter):
    """Call it with a sentence and its values. By custom it is named `_`."""

    def __init__(self, code: LanguageCode = "en", outcome: str = "") -> None:
        self.code = code
        self.outcome = outcome or self.text(translatable("had the outcome"))
        """What follows "those who", such as "fell". Any sentence may use it, as {happened}."""

    def __call__(self, text: str, /, **values: Any) -> str:
        translated = self.text(text)
        return (
            self.format(translated, happened=self.outcome, **values) if values or "{happened}" in text else translated
        )

    def text(self, text: str) -> str:
        return text if self.code == "en" else catalogue(self.code).get(text, text)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list):
            return self.listed(value)
        formatted = format(value, format_spec)
        if self.code == "da" and not isinstance(value, str):
            return formatted.translate(_SWAPPED_MARKS).replace("%", "\u00a0%")
        return formatted

    def listed(self, items: list[str]) -> str:
        if len(items) < 2:
            return "".join(items)
        _ = self
        return _("{first} and {last}", first=", ".join(items[:-1]), last=items[-1])


ENGLISH = Language()


@cache
def catalogue(code: LanguageCode) -> dict[str, str]:
    parts = files("evenhand_curator").joinpath(code).iterdir()
    return {english: own for part in parts for english, own in tomllib.loads(part.read_text(encoding="utf-8")).items()}
