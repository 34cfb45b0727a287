import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest

from evenhand_curator.reading.dates import read_dates
from evenhand_curator.reading.inference import inferred_kind
from evenhand_curator.reading.reader import read_table
from evenhand_curator.reading.table import Table
from evenhand_shared.errors import BadInput
from evenhand_shared.limits import Limits

CLEAN = "id,Køn,vægt,hjælp\n007,Kvinde,61.5,None\n008,Mand,1082.25,NA\n009,Kvinde,,Kørestol\n010,Kvinde,70,None\n"
DANISH = CLEAN.replace(",", ";").replace(".", ",")
KINDS = {"id": "category", "Køn": "category", "vægt": "number", "hjælp": "category"}


def frame():
    return pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, keep_default_na=False, na_values=[""])


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return file.getvalue()


AS_SAVED = {
    "clean": lambda: CLEAN.encode(),
    "semicolons and decimal commas": lambda: DANISH.encode(),
    "thousands marks": lambda: DANISH.replace("1082", "1.082").encode(),
    "tabs": lambda: CLEAN.replace(",", "\t").encode(),
    "pipes": lambda: CLEAN.replace(",", "|").encode(),
    "byte-order mark": lambda: CLEAN.encode("utf-8-sig"),
    "windows-1252": lambda: DANISH.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": lambda: CLEAN.encode("utf-16"),
    "title": lambda: f"Udtræk, 2020;;;\nsep=;\n\n{DANISH}".encode(),
    "empty rows": lambda: CLEAN.replace("\n", "\n,,,\n \n\n").encode(),
    "stray spaces and case": lambda: CLEAN.replace("009,Kvinde", "009, KVINDE ").replace("Køn", " køn").encode(),
    "trailing separator on rows": lambda: CLEAN.replace("\n", ",\n").replace("hjælp,", "hjælp").encode(),
    "missing as a word": lambda: CLEAN.replace(",,", ",NA,").encode(),
    "a total below": lambda: f"{CLEAN}I alt,,1213.75,\n".encode(),
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "parquet": lambda: frame().to_parquet(),
    "excel": lambda: workbook(Notes=pd.DataFrame({"note": ["hello"]}), Data=frame()),
}


@pytest.fixture
def read(tmp_path):
    def read(content, expected=("id", "Køn"), **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "table", expected, **options)

    return read


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(read, form):
    table = read(AS_SAVED[form]())
    assert {name: inferred_kind(table, name) for name in KINDS} == KINDS
    assert len(table.frame.columns) == 4
    typed = table.typed(KINDS)
    assert list(typed["id"]) == ["007", "008", "009", "010"]
    assert list(typed["Køn"]) == ["Kvinde", "Mand", "Kvinde", "Kvinde"]
    assert list(typed["hjælp"]) == ["None", "NA", "Kørestol", "None"]
    np.testing.assert_array_equal(typed["vægt"], [61.5, 1082.25, np.nan, 70])


def test_an_ambiguous_number_names_the_setting_that_decides_it(read):
    with pytest.raises(BadInput, match=r"'1\.234' \(data row 2\).*--decimal"):
        read("id;x\na;12\nb;1.234\n").numbers("x")
    assert list(read("id;x\na;12\nb;1.234\n", decimal="comma").numbers("x")) == [12, 1234]
    assert list(read("id;x;y\na;12;0,5\nb;1.234;1\n").numbers("x")) == [12, 1234]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data rows"),
        ("id,Køn\n", "no data rows"),
        ("id,Køn,x\n1,F,5\n2,M\n3,F,6\n", "data row 2 has 2 cell"),
        ("id,Køn\n1,F\n2,M\n3,F,extra\n", "data row 3 has 3 cell"),
        (b"\x89PNG\0\0\0", "not a table"),
        (b"PAR1 cut short", "damaged Parquet"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
    ],
)
def test_a_bad_file_gets_its_cause_named(read, content, message):
    with pytest.raises(BadInput, match=message):
        read(content)


def test_a_binary_column_is_text(read):
    assert list(read(pd.DataFrame({"id": [b"\xff", b"a"] * 9}).to_parquet()).categories("id")[:2]) == ["\\xff", "a"]


def test_two_sheets_with_the_columns_need_a_choice(read):
    content = workbook(Old=frame(), New=frame()[:2])
    with pytest.raises(BadInput, match="--sheet"):
        read(content)
    assert len(read(content, sheet="New")) == 2


def test_a_misspelt_column_gets_a_suggestion(read):
    with pytest.raises(BadInput, match="Did you mean 'vægt'"):
        read(CLEAN).numbers("vaegt")


def test_a_stray_word_among_numbers_is_not_silently_a_category():
    with pytest.raises(BadInput, match=r"data row 41 has 'ukendt'.*--categorical"):
        inferred_kind(Table.of(pd.DataFrame({"age": [*map(str, range(40)), "ukendt"]})), "age")


@pytest.mark.parametrize("negative", ["({})", "{}-"])
def test_negatives_as_accounts_write_them_are_not_silently_a_category(negative):
    texts = [*map(str, range(20)), *map(negative.format, range(1, 20))]
    with pytest.raises(BadInput, match=r"data row 21 has .*a minus in front"):
        inferred_kind(Table.of(pd.DataFrame({"balance": texts})), "balance")


@pytest.mark.parametrize(
    ("content", "limits", "message"),
    [
        (CLEAN, Limits(file_bytes=10), "the limit is 10"),
        (CLEAN, Limits(columns=3), "4 columns"),
        (gzip.compress(b"a\n" * 10**6), Limits(unpacked_bytes=10**5), "unpacks to more"),
        (pd.DataFrame({"id": np.zeros(10**5)}).to_parquet(), Limits(cells=10**4), "100,000 cells"),
        (workbook(Data=frame()), Limits(unpacked_bytes=100), "unpacks to more"),
    ],
    ids=["size", "columns", "gzip", "parquet", "excel"],
)
def test_input_past_a_limit_is_refused(read, content, limits, message):
    with pytest.raises(BadInput, match=message):
        read(content, limits=limits)


@pytest.mark.parametrize("form", ["clean", "utf-16", "gzip", "parquet", "excel"])
def test_fuzzed_files_give_only_clear_errors(read, form):
    generator, content, refused = random.Random(0), AS_SAVED[form](), 0
    for _ in range(150):
        at = generator.randrange(len(content))
        try:
            read(
                content[:at] + generator.randbytes(generator.randrange(3)) + content[at + generator.randrange(3) :]
            ).typed(KINDS)
        except BadInput:
            refused += 1
    assert refused > 0


@pytest.mark.parametrize(
    "texts",
    [
        ["2020-03-04", "2020-03-25 14:30:00"],
        ["04-03-2020", "25-03-2020"],
        ["3/4/2020", "3/25/20"],
        ["4.3.2020", "25.03.2020"],
        ["4 March 2020", "Mar 25, 2020"],
        ["20200304", "20200325"],
    ],
)
def test_dates_however_spelt(texts):
    days = read_dates(Table.of(pd.DataFrame({"day": [*texts, ""]})), "day", None)
    assert list(days.astype(str)) == ["2020-03-04", "2020-03-25", "NaT"]


def test_ambiguous_and_impossible_dates_are_named():
    table = Table.of(pd.DataFrame({"day": ["01/02/2020"], "wrong": ["31/02/2020"]}))
    with pytest.raises(BadInput, match="--dates day-first"):
        read_dates(table, "day", None)
    assert str(read_dates(table, "day", "day-first")[0]) == "2020-02-01"
    with pytest.raises(BadInput, match="must hold dates"):
        read_dates(table, "wrong", None)
