"""Bytes to text."""

import re
from codecs import BOM_UTF8

lazy from bs4.dammit import UnicodeDammit

from evenhand_shared.errors import BadInput, quoted
from evenhand_shared.progress import notice

# Latin-1 takes any bytes, so the library never goes on to ask whichever guesser happens to be installed.
_ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]
_UTF8_LETTER = re.compile(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]|(?:[\xc2-\xdf][\x80-\xbf]){2}")


def decode(content: bytes, encoding: str | None = None, source: str = "The file", *, has_option: bool = True) -> str:
    """As `encoding` says. Without one, follow a byte-order mark; otherwise UTF-8; otherwise Windows-1252.

    An error advises --encoding only for a file that `has_option`.
    """
    if encoding is not None:
        return _as_stated(content, encoding, source)
    if content in (b"", BOM_UTF8):
        return ""  # the library would warn that it had replaced characters
    decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
    if decoded.original_encoding in _ENCODINGS[1:] and b"\0" not in content:
        if _UTF8_LETTER.search(content):
            option = ", or say which to follow with --encoding utf-8 or --encoding windows-1252" * has_option
            raise BadInput(f"{source} is partly UTF-8, and partly in another encoding. Save it again as UTF-8{option}.")
        if decoded.original_encoding == _ENCODINGS[-1]:
            option = ", or name its encoding, as in --encoding cp850" * has_option
            raise BadInput(f"{source} is neither UTF-8 nor Windows-1252. Save it again as UTF-8{option}.")
    return decoded.unicode_markup or ""


def _as_stated(content: bytes, encoding: str, source: str) -> str:
    try:
        text = content.decode(encoding, errors="replace").removeprefix("\ufeff")
    except LookupError, ValueError:
        raise BadInput(f"{quoted([encoding])} is not an encoding. Give one such as utf-8 or windows-1252.") from None
    if count := text.count("\ufffd"):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        notice(f"{source}: {count:,} character(s) are not {encoding} and were replaced, the first in line {line:,}.")
    return text
