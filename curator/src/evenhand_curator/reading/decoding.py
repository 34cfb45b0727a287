"""Bytes to text."""


def decode(content: bytes) -> str:
    """Follow a byte-order mark; otherwise UTF-8; otherwise Windows-1252."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
