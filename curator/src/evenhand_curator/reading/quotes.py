"""A quotation mark left open, which makes one cell of the rows below it."""

import csv
import io
from collections.abc import Iterator

from evenhand_shared.errors import BadInput


def require_closed_quotes(utf8: bytes, separator: str, width: int, source: str) -> None:
    """A cell may hold line breaks, but not lines that are rows in their own right."""
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8", newline=""):
            lines.append(line)
            yield line

    rows, first_line = csv.reader(remembered(), delimiter=separator, strict=True), 1
    while True:
        try:
            if next(rows, None) is None:
                return
            is_open = len(lines) > 1 and _are_all_rows(lines, separator, width)
        except csv.Error:  # it never closes, or closes in the middle of a cell
            is_open = len(lines) > 1 and any(line.count(separator) >= width - 1 for line in lines[1:])
        if is_open:
            raise BadInput(
                f"{source}: a quotation mark in line {first_line} is left open, so the rows below it would be read "
                "as one cell. Close it or remove it."
            )
        first_line += len(lines)
        lines.clear()


def _are_all_rows(lines: list[str], separator: str, width: int) -> bool:
    """Two stray marks close each other. A few separators in a real cell prove nothing."""
    counts = [line.count(separator) for line in lines if line.strip()]
    return len(counts) > 1 and set(counts) == {width - 1} and sum(counts[1:]) >= 3
