"""The largest inputs that Evenhand accepts. Each sits well above real use."""

from dataclasses import dataclass

from evenhand_shared.errors import BadInput


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 4 * 2**30
    unpacked_bytes: int = 4 * 2**30
    columns: int = 10_000
    cells: int = 1_000_000_000
    groups: int = 200
    workbooks: bool = True
    """A sheet's shape is known only once it is loaded, so a hostile one cannot be refused in time."""

    def require_size(self, size: int, source: str) -> None:
        if size > self.file_bytes:
            raise BadInput(f"{source} holds {size:,} bytes; the limit is {self.file_bytes:,}.")

    def require_unpacked(self, size: int, source: str) -> None:
        if size > self.unpacked_bytes:
            raise BadInput(f"{source} unpacks to more than the limit of {self.unpacked_bytes:,} bytes.")

    def require_shape(self, rows: int, columns: int, source: str) -> None:
        if columns > self.columns:
            raise BadInput(f"{source} has {columns:,} columns; the limit is {self.columns:,}.")
        if rows * columns > self.cells:
            raise BadInput(f"{source} has {rows * columns:,} cells; the limit is {self.cells:,}.")


LIMITS = Limits()
PREDICTION_LIMITS = Limits(file_bytes=2**30, unpacked_bytes=2**30, columns=100, cells=100_000_000, workbooks=False)
"""Tighter, since predictions come from outside."""
