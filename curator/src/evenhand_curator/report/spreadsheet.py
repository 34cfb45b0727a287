"""A table for a person to open in Excel, in which users' text stays text."""

import codecs
import io

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evenhand_curator.reading.kinds import kind_of
from evenhand_shared.errors import BadInput

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[-+]?\d+([.,]\d+)?$"
_EXCEL_ROWS = 1_048_575


def spreadsheet(table: pd.DataFrame, suffix: str) -> bytes:
    if suffix.lower() == ".xlsx":
        return _workbook(table)
    if suffix.lower() != ".csv":
        raise BadInput("--out must name a file that ends in .csv or .xlsx.")
    columns = [
        _guarded(pa.array(column.astype("str"))) if kind_of(column) == "category" else pa.array(column)
        for _, column in table.items()
    ]
    names = _guarded(pa.array(table.columns.tolist())).to_pylist()
    sink = pa.BufferOutputStream()
    sink.write(codecs.BOM_UTF8)  # without it, Excel takes the file for Windows-1252
    pyarrow.csv.write_csv(pa.table(columns, names=names), sink)
    return sink.getvalue().to_pybytes()


def _guarded(texts: pa.Array) -> pa.Array:
    """An apostrophe in front keeps a spreadsheet from running a cell as a formula."""
    risky = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def _workbook(table: pd.DataFrame) -> bytes:
    if len(table) > _EXCEL_ROWS:
        raise BadInput(f"Excel holds {_EXCEL_ROWS:,} rows, and this list has {len(table):,}. Write it as .csv.")
    file, options = io.BytesIO(), {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with pd.ExcelWriter(file, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        table.to_excel(writer, sheet_name="People", index=False, freeze_panes=(1, 0))
        writer.sheets["People"].autofit()
    return file.getvalue()
