"""One synthetic table, saved in the ways that go wrong without a word."""

import io
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evenhand_curator.reading import spelling
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.reader import read_table
from evenhand_curator.reading.table import Table
from evenhand_shared.errors import BadInput

NAMES = ["person", "køn", "weight", "fell", "note"]
ROWS = [
    [f"B{n:03}", "Kvinde" if n < 20 else "Mand", 60.125 + n, n % 2, ["ingen", "på æ"][n % 3 > 0]] for n in range(40)
]
KINDS = {"person": "category", "køn": "category", "weight": "number", "fell": "integer", "note": "category"}


def as_csv(rows):
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows).encode()


def as_excel(rows, merge=(), other=()):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(row)
    for cells in merge:
        workbook.active.merge_cells(cells)
    sheet = workbook.create_sheet("Other")
    for cell in other:
        sheet[cell] = "x"
    workbook.save(file)
    return file.getvalue()


def as_parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size=2)
    return file.getvalue()


def changed(column, cells):
    return [NAMES, *([*row[:column], cells.get(n, row[column]), *row[column + 1 :]] for n, row in enumerate(ROWS))]


def assert_whole(table):
    assert {name: inferred_kind(table, name) for name in table.frame} == KINDS
    assert table.typed(KINDS).to_numpy().tolist() == ROWS


@pytest.fixture
def read(tmp_path):
    def read(content, expected=("køn", "fell"), **options):
        (tmp_path / "table").write_bytes(content)
        return read_table(tmp_path / "table", expected, **options)

    return read


both_forms = pytest.mark.parametrize("save", [as_csv, as_excel])


def test_a_stray_byte_does_not_garble_the_rest(read, caplog):
    content = as_csv(changed(4, {7: "@"})).replace(b"@", b"\xe6")
    with pytest.raises(BadInput, match=r"partly UTF-8.*--encoding utf-8"):
        read(content)
    assert read(content, encoding="utf-8").categories("note")[1] == "på æ"
    assert "1 character(s) are not utf-8 and were replaced, the first in line 9" in caplog.text


def test_another_encoding_is_named_and_never_guessed(read):
    content = "køn,fell\nØ,1\n".encode("cp850")
    with pytest.raises(BadInput, match="--encoding"):
        read(content)
    assert list(read(content, encoding="cp850").categories("køn")) == ["Ø"]
    with pytest.raises(BadInput, match="'dansk' is not an encoding"):
        read(content, encoding="dansk")


@pytest.mark.parametrize(
    ("column", "cells"),
    [(4, {8: '"alone'}), (1, {8: '"Mand'}), (4, {8: '"alone', 20: '"a, b"'}), (4, {8: '"alone', 9: 'stick 30"'})],
    ids=["to the end", "mid-row", "up to a quoted cell", "up to another stray"],
)
def test_an_open_quote_is_named_by_its_line(read, column, cells):
    with pytest.raises(BadInput, match="line 10 is left open"):
        read(as_csv(changed(column, cells)))


def test_quotes_and_line_breaks_within_a_cell_are_fine(read):
    assert len(read(as_csv(changed(4, {3: '"one, two\nthree, a, b, c, d, e"', 5: '30" stick', 7: '"Bo" fell'})))) == 40


@both_forms
def test_a_repeated_column_matters_only_if_it_differs_and_is_used(read, save):
    assert_whole(read(save([[*row, row[2]] for row in [NAMES, *ROWS]])))
    table = read(save([[*NAMES, "Weight"], *([*row, 1] for row in ROWS)]))
    assert table.numbers("fell").sum() == 20 and not table.can_use("weight")
    with pytest.raises(BadInput, match="more than one column named 'weight'"):
        table.rows(np.arange(40) > 3).numbers("weight")


@both_forms
@pytest.mark.parametrize("expected", [("køn", "fell"), ("Kvinde", "0"), ()])
def test_a_file_without_a_header_is_refused(read, save, expected):
    with pytest.raises(BadInput, match="seems to have no header"):
        read(save(ROWS), expected)


@pytest.mark.parametrize("names", [[0, 1, 2, 3, 4], ["person", "køn", 2019, 1, "ingen"], ["a", "b", "c", 0.5, 1]])
def test_odd_names_are_still_a_header(read, names):
    assert len(read(as_csv([names, *ROWS]))) == 40


CLUTTER = {
    "subtotal": ["I alt Kvinde", None, None, 10, None],
    "as Excel writes it": [None, "Kvinde Total", 1392.5, 10, None],
    "after its group": ["Kvinde", "I alt", 1392.5, 10, "x"],
    "sum": ["Sum:", None, 1392.5, None, None],
    "source": ["Kilde: fagsystem", None, None, None, None],
    "short line": ["Udtrukket den 3. maj"],
    "one word": ["Fortroligt"],
    "two cells": ["Udtrukket af", "BI"],
    "under the groups": [None, "Foreløbig", None, None, None],
    "row count": ["(40 rows affected)"],
    "header": NAMES,
}


@both_forms
@pytest.mark.parametrize("name", CLUTTER)
def test_totals_and_notes_are_left_out_and_counted(read, save, name, caplog):
    assert_whole(read(save([NAMES, *ROWS[:20], CLUTTER[name], *ROWS[20:], [], CLUTTER[name]])))
    assert "left out 2 row(s)" in caplog.text


@both_forms
def test_a_total_leaves_a_column_of_numbers_as_numbers(read, save):
    table = read(save([["age", "fell"], [70, 1], [80, 0], ["Total", 1]]))
    assert inferred_kind(table, "age") == "integer" and list(table.numbers("age")) == [70, 80]


@both_forms
def test_a_sum_without_a_label_is_left_out(read, save):
    assert_whole(read(save([NAMES, *ROWS, [None, None, None, 20, None]])))
    assert len(read(save([NAMES, *ROWS, [None, None, 61.5, 1, None]]))) == 41


@both_forms
def test_people_who_resemble_clutter_are_kept(read, save, caplog):
    rows = changed(1, {3: "Total", 39: "Total", 5: "total hip"})
    assert len(read(save([*rows, ["B777", None, None, None, None], [None, "Mand", None, None, None]]))) == 42
    assert len(read(save([["help", "fell"], ["Total", 1], ["None at all", 0], ["Total", 0]]))) == 3
    cannot_walk = [["Total", "Mand", None, 1], ["Some", "Mand", 1.5, 0], ["Little", "Kvinde", 2, 1]] * 3
    assert len(read(save([["help", "køn", "speed", "fell"], *cannot_walk]))) == 9
    few_remarks = [["101", 1, 1, "x"], ["102", 0, None, None], ["10X", 1, None, None]]
    assert len(read(save([["person", "fell", "treated", "remark"], *few_remarks]))) == 3
    assert not caplog.text


@pytest.mark.parametrize("decimal", [None, "comma"])
def test_number_cells_keep_their_value_among_text_cells(read, decimal):
    table = read(as_excel(changed(2, {1: "66,5", 2: "-", 3: 70, 4: -1e-5})), decimal=decimal)
    np.testing.assert_array_equal(table.numbers("weight")[:5], [60.125, 66.5, np.nan, 70, -1e-5])
    assert inferred_kind(table, "weight") == "number" and table.categories("weight")[0] == "60.125"
    assert list(Table.of(pd.DataFrame({"x": [72.308, "66,5"]})).numbers("x")) == [72.308, 66.5]


@pytest.mark.parametrize(("save", "where"), [(as_csv, "data row 5"), (as_excel, "C6")])
def test_error_cells_are_named_where_their_column_is_used(read, save, where):
    table = read(save(changed(2, dict.fromkeys(range(4, 14), "#REF!"))))
    assert table.numbers("fell").sum() == 20
    with pytest.raises(BadInput, match=rf"10 cell\(s\): {where} has #REF!"):
        inferred_kind(table, "weight")
    assert np.isnan(read(save(changed(2, {0: "#N/A"}))).numbers("weight")[0])


def test_a_merged_cell_is_the_value_of_all_its_rows(read):
    rows = [[], ["Title"], NAMES, *ROWS[:10], [], *ROWS[10:], ["Kilde: fagsystem"]]
    assert_whole(read(as_excel(rows, merge=["A2:E2", "B4:B24", "B25:B44", "A45:E45"])))


@pytest.mark.parametrize("expected", [("køn", "fell"), ("person", "køn"), ("person", "køn", "fell")])
@pytest.mark.parametrize("save", [as_csv, as_excel, lambda rows: as_excel(rows, ["A1:A2", "B1:B2", "C1:E1"])])
def test_a_header_of_two_rows(read, save, expected):
    assert_whole(read(save([["person", "køn", "Screening", None, None], [None, None, *NAMES[2:]], *ROWS]), expected))


def test_a_stray_cell_far_out_on_another_sheet(read):
    content = as_excel([NAMES, *ROWS], other=["A1", "XFD1048576"])
    assert_whole(read(content))
    with pytest.raises(BadInput, match=r"'Other'.*stray cell"):
        read(content, sheet="Other")


@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), pa.decimal128(18, 0), pa.decimal128(38, 9)])
def test_long_numbers_keep_every_digit(read, kind):
    ids = [900000000000000001, None, 900000000000000002]
    table = read(as_parquet(person=pa.array(ids, kind), fell=[1, 0, 1]))
    assert list(spelling.as_texts(table.column("person"))) == [str(ids[0]), "", str(ids[2])]


def test_ordinary_decimals_are_numbers(read):
    table = read(as_parquet(x=[Decimal("0.7"), Decimal("12.0")]))
    assert inferred_kind(table, "x") == "number" and list(table.numbers("x")) == pytest.approx([0.7, 12])


def test_an_index_of_consecutive_ids_is_a_column(read):
    frame = pd.DataFrame({"fell": [1, 0, 1]}, pd.RangeIndex(101, 104, name="person"))
    assert list(read(frame.to_parquet()).numbers("person")) == [101, 102, 103]
    assert list(read(frame.reset_index(drop=True).to_parquet()).frame) == ["fell"]


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([[("a", "b")], None, [("a", "b")], []], pa.map_(pa.string(), pa.string())),
        pa.array([["a", "b"], None, ["a", "b"], []]),
        pa.array([{"a": "b", "c": [1]}, None, {"a": "b", "c": [1]}, {"a": "d"}]),
    ],
    ids=["map", "list", "struct"],
)
def test_a_nested_column_is_text(read, cells):
    table = read(as_parquet(fell=[1, 0, 1, 0], nested=cells))
    assert table.column("nested").nunique() == 2 and table.categories("nested").codes[1] == -1
