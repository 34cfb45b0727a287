"""SAS, SPSS and Stata files. A labelled value is read as its label, and a user-missing one as an empty cell."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import pyreadstat

from evenhand_curator.reading.cells import Cells
from evenhand_curator.reading.header import column_names
from evenhand_curator.reading.isolation import isolated
from evenhand_curator.reading.values import as_column, as_part
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes
from evenhand_shared.limits import Limits
from evenhand_shared.progress import notice

_Labels = Mapping[Any, str]


@dataclass(frozen=True)
class Format:
    package: str
    reader: str
    """The function in pyreadstat."""
    beginning: bytes
    block: int = 1
    """A whole file is a multiple of this many bytes."""


_CATALOGUE = Format("SAS", "read_sas7bcat", rb"\0{12}\xc2\xea\x81\x63")
_FORMATS = [
    Format("SPSS", "read_sav", rb"\$FL[23]"),
    Format("Stata", "read_dta", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    Format("SAS", "read_sas7bdat", rb"\0{12}\xc2\xea\x81\x60"),
    Format("SAS", "read_xport", rb"HEADER RECORD\*{7}LIB", block=80),
]
# pyreadstat knows only the commonest formats. Any other date would pass for a number, and be released as one.
_DATES = re.compile(
    r"%-?t?d.*|((EUR|DAN)DF(DD|DE|MY|WDX|WKX)|NLDATE\w*|WORDDAT[EX]|WEEKDATX|MONYY|JULIAN|MOYR|QYR|WKYR)[\d.]*"
)
_TIMESTAMPS = re.compile(r"%-?t[cC].*|((EUR|DAN)DFDT|NLDATM\w*|DTDATE|[BE]8601D[NXZ])[\d.]*")


def labelled_format(content: bytes) -> Format | None:
    return next((known for known in _FORMATS if re.match(known.beginning, content)), None)


def read_labelled(content: bytes, kind: Format, path: Path, encoding: str | None, limits: Limits) -> Cells:
    """SAS keeps its labels in a catalogue beside the table."""
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")] if kind.package == "SAS" else []
    catalogued: Mapping[str, _Labels] = {}
    if file := next(filter(Path.is_file, beside), None):
        catalogued = isolated(partial(_catalogue, read_bytes(file, limits), str(file), encoding), str(file))
        notice(f"{path}: value labels are taken from {file.name}.")
    return isolated(partial(_cells, content, kind, str(path), encoding, limits, catalogued), str(path))


def _catalogue(content: bytes, source: str, encoding: str | None) -> dict[str, _Labels]:
    return _parsed(content, _CATALOGUE, source, encoding)[1].value_labels


def _format_name(written: str) -> str:
    """A SAS format may be followed by a width and a full stop, as in SEX6., and no name ends in a digit."""
    return written.upper().rstrip("0123456789.")


def _cells(
    content: bytes, kind: Format, source: str, encoding: str | None, limits: Limits, catalogued: Mapping[str, _Labels]
) -> Cells:
    _, about = _parsed(content, kind, source, encoding, metadataonly=True)
    names, stated = about.column_names, about.number_rows or 0
    formats = {name: about.original_variable_types.get(name) or "" for name in names}
    row_bytes = max(sum(about.variable_storage_width.values()), 1)

    def require_room_for(rows: int) -> None:
        limits.require_shape(rows, len(names), source)
        limits.require_unpacked(rows * row_bytes, source)

    require_room_for(stated)
    most = min(limits.cells // max(len(names), 1), limits.unpacked_bytes // row_bytes, 2**31 - 2)
    data, about = _parsed(
        content, kind, source, encoding,
        row_limit=0 if stated else most + 1,  # not every file states its number of rows
        extra_date_formats=list(filter(_DATES.fullmatch, set(formats.values()))),
        extra_datetime_formats=list(filter(_TIMESTAMPS.fullmatch, set(formats.values()))),
    )  # fmt: skip
    require_room_for(max(map(len, data.values()), default=0))
    by_format = {_format_name(written): labels for written, labels in catalogued.items()}
    labels = {name: by_format.get(_format_name(formats[name])) for name in names}
    labels |= about.variable_value_labels
    columns = [_column(data.pop(name), about.readstat_variable_types[name], labels[name]) for name in names]
    return Cells(column_names([name or "" for name in names], len(names)), columns)


def _parsed(content: bytes, kind: Format, source: str, encoding: str | None, **options: object) -> tuple[Any, Any]:
    if len(content) % kind.block:
        raise BadInput(f"{source} is not a readable {kind.package} file: it is cut short. Get a new copy.")
    try:
        return getattr(pyreadstat, kind.reader)(io.BytesIO(content), encoding=encoding, output_format="dict", **options)
    except OverflowError:
        raise BadInput(
            f"{source} has a date outside the years 1 to 9999. Correct or empty it in {kind.package}, and save again."
        ) from None
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, LookupError) as error:
        raise BadInput(
            f"{source} is not a readable {kind.package} file: {str(error).rstrip('.')}. Get a new copy or, if its "
            "letters are the cause, name their encoding, as in --encoding windows-1252."
        ) from None


def _column(values: list[Any], stored_as: str, labels: _Labels | None) -> pd.Series:
    if labels:
        values = [labels.get(value) or value for value in values]
    if stored_as == "float":
        # Stata's usual type has 32 bits. Widened as it is, a score of 0.7 would fall below a threshold of 0.7.
        values = [float(str(np.float32(it))) if isinstance(it, float) and not it.is_integer() else it for it in values]
    return as_column([as_part(values)])
