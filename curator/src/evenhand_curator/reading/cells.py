"""What a file holds below its column names, before anything is left out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd


def _data_row(row: int, column: int) -> str:
    return f"data row {row + 1}"


@dataclass(frozen=True)
class Cells:
    names: list[str]
    columns: list[pd.Series]
    address: Callable[[int, int], str] = _data_row
    """Where the user finds the cell at a row and column."""
    incomplete: dict[int, str] = field(default_factory=dict)
    """Rows with too few cells, each with the error to give unless it proves to be a total or a note."""
