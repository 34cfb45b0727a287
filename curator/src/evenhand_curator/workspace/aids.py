"""`features` in a folder: the AIR features from raw files, under the scheme that the folder already has."""

from collections.abc import Sequence
from pathlib import Path

from evenhand_curator.air.features import AidScheme
from evenhand_curator.air.raw import RawColumns, air_features
from evenhand_curator.choices import DateOrder, DecimalMark
from evenhand_curator.passphrases import Folder
from evenhand_curator.reading.addresses import queries_for
from evenhand_curator.report.spreadsheet import spreadsheet
from evenhand_curator.settings import Source
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.workspace.folder import AIDS_FILE, Written
from evenhand_curator.workspace.inputs import (
    read_source,
)
from evenhand_curator.workspace.outputs import require_room
from evenhand_shared.errors import BadInput
from evenhand_shared.files import read_bytes, write_file
from evenhand_shared.progress import step
from evenhand_shared.records import Record

_FEATURES_FILE = "features.csv"


class FeaturesMade(Record):
    rows: int
    aids: int
    clusters: int
    reused: bool


def features(
    folder: Folder,
    loans: Path | str,
    screenings: Path | str,
    *,
    person: str = RawColumns.person,
    code: str = RawColumns.code,
    lent: str = RawColumns.lent,
    returned: str = RawColumns.returned,
    date: str = RawColumns.date,
    name: str | None = None,
    dates: DateOrder | None = None,
    out: Path | str | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sql: str | Sequence[str] | None = None,
) -> Written[FeaturesMade]:
    columns = RawColumns(person, code, lent, returned, date, name, dates)
    kept, path = Path(folder, AIDS_FILE), Path(out or folder, _FEATURES_FILE)
    if (settings := read_settings_if_any(folder)) and Path(folder, settings.source.path).resolve() == path.resolve():
        raise BadInput(f"{path} is this folder's register, and would be overwritten. Write elsewhere with --out.")
    require_room(path.parent, [path.name], [loans, screenings])
    saved_as = Source(decimal=decimal, sheet=sheet, encoding=encoding)
    earlier = AidScheme.from_json(read_bytes(kept), str(kept)) if kept.exists() else None
    of_loans, of_screenings = queries_for([loans, screenings], sql)
    log, visits = (
        read_source(loans, [columns.person, columns.code], saved_as.overridden(sql=of_loans)),
        read_source(screenings, [columns.person, columns.date], saved_as.overridden(sql=of_screenings)),
    )
    with step("Making the features"):
        register, scheme = air_features(log, visits, columns, earlier)
        write_file(path, spreadsheet(register, ".csv"), private=True)
    if earlier is None:
        write_file(kept, scheme.to_json())
    report = FeaturesMade(
        rows=len(register),
        aids=len(scheme.aids),
        clusters=len(scheme.modes),
        reused=earlier is not None,
    )
    return Written(report, [path] if earlier else [path, kept])
