"""From a raw loan log and a table of screenings to a register with the AIR features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand_curator.air.features import AidScheme, Histories
from evenhand_curator.choices import DateOrder
from evenhand_curator.dataset.days import required_dates
from evenhand_curator.identity.identity import person_column, person_keys
from evenhand_curator.reading.dates import read_dates
from evenhand_curator.reading.table import Table
from evenhand_shared.errors import BadInput, quoted

_CODE_DIGITS = 6


@dataclass(frozen=True)
class RawColumns:
    person: str = "CitizenId"
    code: str = "IsoCode"
    lent: str = "LendDate"
    returned: str = "ReturnDate"
    date: str = "ScreeningDate"
    name: str | None = None
    """A column of aid names, to name the features by. Without it they are named by code."""
    dates: DateOrder | None = None


def air_features(
    loans: pd.DataFrame | Table,
    screenings: pd.DataFrame | Table,
    columns: RawColumns | None = None,
    scheme: AidScheme | None = None,
) -> tuple[pd.DataFrame, AidScheme]:
    """The screenings with their features, and the scheme: the one given, or else one learnt from these."""
    loans, screenings, columns = (
        Table.of(loans, "The loans"),
        Table.of(screenings, "The screenings"),
        columns or RawColumns(),
    )
    visitors, borrowers = (person_keys(person_column(table, columns.person)) for table in (screenings, loans))
    screened, everyone = pd.factorize(visitors)
    person = pd.Index(everyone).get_indexer(borrowers)
    if (person < 0).all():
        raise BadInput(
            f"Nobody in {screenings.source} has a loan in {loans.source}. Check {quoted([columns.person])} in both."
        )
    lent, returned = (
        required_dates(loans, columns.lent, columns.dates),
        read_dates(loans, columns.returned, columns.dates),
    )
    loans.reject(columns.returned, returned < lent, f"must not lie before {quoted([columns.lent])}", "Correct them")
    histories = Histories.of(
        pd.DataFrame({"person": person, "aid": _aids(loans, columns), "lent": lent, "returned": returned}),
        pd.DataFrame({"person": screened, "date": required_dates(screenings, columns.date, columns.dates)}),
    )
    scheme = scheme or histories.scheme()
    features = histories.features(scheme)
    if taken := [name for name in features if screenings.has(name)]:
        raise BadInput(f"{screenings.source} already has the columns {quoted(taken)}. Remove or rename them.")
    return pd.concat([screenings.frame, features], axis=1), scheme


def _aids(loans: Table, columns: RawColumns) -> pd.Categorical:
    cells = loans.categories(columns.code)
    digits = pd.Series(cells.categories).str.replace(r"[\s.\-]", "", regex=True)
    # ISO 9999 codes are pairs of digits, so an odd length means that a spreadsheet dropped a leading zero.
    codes = digits.mask(digits.str.len() % 2 == 1, "0" + digits).str.slice(0, _CODE_DIGITS)
    wrong = np.append(~codes.str.fullmatch(r"\d+").to_numpy(bool), True)[cells.codes]
    loans.reject(columns.code, wrong, "must hold ISO 9999 codes", "Correct them or remove those rows")
    aids = pd.Series(pd.Categorical(codes).take(cells.codes))
    if columns.name is None:
        return aids.array
    names = pd.Series(loans.categories(columns.name)).groupby(aids, observed=True).agg(_commonest)
    return pd.Categorical(names.astype("str").fillna(names.index.to_series().astype("str")).reindex(aids))


def _commonest(names: pd.Series) -> str | None:
    return next(iter(names.mode()), None)
