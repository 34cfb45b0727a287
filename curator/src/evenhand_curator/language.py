"""Report text in English or Danish, through gettext. The English sentence, written where it is used, is the key."""

import io
from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from string import Formatter
from typing import Any

lazy from babel.messages.mofile import write_mo
lazy from babel.messages.pofile import read_po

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

    def ngettext(self, singular: str, plural: str, count: float, /, **values: Any) -> str:
        """The form that suits `count`, which either may show as {count}. A fraction takes the plural."""
        translated = _translations(self.code).ngettext(singular, plural, 2 if count % 1 else int(count))
        return self.format(translated, happened=self.outcome, count=count, **values)

    def text(self, text: str) -> str:
        return text and _translations(self.code).gettext(text)  # gettext answers "" with the file's header

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list):
            return self.listed(value)
        formatted = format(value, format_spec)
        if isinstance(value, float) and not formatted.strip("+-0.%"):
            formatted = formatted.lstrip("+-")  # what rounds to zero has no direction
        if self.code == "da" and not isinstance(value, str):
            return formatted.translate(_SWAPPED_MARKS).replace("%", "\u00a0%")
        return formatted

    def listed(self, items: list[str]) -> str:
        if len(items) < 2:
            return "".join(items)
        _ = self
        return _("{first} and {last}", first=", ".join(items[:-1]), last=items[-1])


@cache
def _translations(code: LanguageCode) -> NullTranslations:
    """Compiled in memory, so an edit to the .po file needs no further step."""
    if code == "en":
        return NullTranslations()
    compiled = io.BytesIO()
    with files("evenhand_curator").joinpath(f"{code}.po").open("rb") as source:
        write_mo(compiled, read_po(source, abort_invalid=True))
    compiled.seek(0)
    return GNUTranslations(compiled)


ENGLISH = Language()
