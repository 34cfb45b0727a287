"""Column roles, policy and technique settings: what `curator.toml` holds."""

from collections import Counter
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from evenhand_curator.catalogue import AUTO, TECHNIQUES
from evenhand_curator.choices import CriterionName, DecimalMark, LanguageCode
from evenhand_shared.errors import quoted
from evenhand_shared.manifest import Kind
from evenhand_shared.records import Record, VersionedRecord
from evenhand_vendor.catalogue import Device


def _as_text(value: Any) -> Any:
    return value if value is None or isinstance(value, list | tuple | set | dict) else str(value)


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _as_share(value: object) -> float:
    text = str(value).strip().replace(",", ".")
    with suppress(ValueError):
        if 0 < (share := round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)) < 1:
            return share
    raise ValueError(f"{quoted([value])} must be a share between 0 and 1, such as 10% or 0.1")


Share = Annotated[float, BeforeValidator(_as_share)]
Value = Annotated[str, BeforeValidator(_as_text)]
"""A cell's value or a column's name. People write 1 as readily as "1"."""
Values = Annotated[list[Value], BeforeValidator(_as_list)]


class Options(Record):
    """Keys that may also come as a command's options or a function's arguments."""

    @classmethod
    def given(cls, **options: object) -> Self:
        """None leaves a key at its default."""
        return cls.checked({key: value for key, value in options.items() if value is not None}, "The options")

    def overridden(self, **options: object) -> Self:
        return self.given(**dict(self) | {key: value for key, value in options.items() if value is not None})


class Source(Options):
    path: str = Field("", description="The register, relative to this file, or a database's URL with no password.")
    sql: str | None = Field(None, description="The query that gives the register, where it is in a database.")
    decimal: DecimalMark | None = Field(
        None, description='"point" or "comma". Needed only where numbers such as 1.234 are ambiguous.'
    )
    sheet: str | None = Field(None, description="Needed only where several Excel sheets hold the columns.")
    encoding: str | None = Field(None, description='Needed only where letters come out wrong, such as "cp850".')
    same_groups: dict[str, Value] = Field(
        {}, description='Other spellings of the groups, in this or later files, such as {Kvinde = "K", Mand = "M"}.'
    )


class Roles(Options):
    outcome: Value = Field(description="The yes/no column to predict.")
    positive: Value = Field(description="Its value that means yes.")
    negative: Values = Field([], description="Its values that mean no. Needed where there are several.")
    protected: Values = Field(min_length=1, description="The columns whose combinations are the groups.")
    reference: Value | None = Field(None, description="The group to compare with. Default: the largest.")
    person: Value | None = Field(None, description="The column that says whose row it is.")
    also_by: Values = Field([], description="Other attributes to audit by, so that a new bias shows.")
    bands: dict[str, list[float]] = Field(
        {}, description="Where a numeric attribute's brackets begin, such as {age = [75, 85]}."
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        _require_one_role(self.columns)
        for name, starts in self.bands.items():
            if not starts or any(low >= high for low, high in pairwise(starts)):
                raise ValueError(f"the bands of '{name}' must be one or more rising numbers")
        return self

    @property
    def columns(self) -> list[str]:
        return [self.outcome, *self.protected, *([self.person] if self.person else [])]


class Policy(Options):
    criterion: CriterionName = Field(
        "error-rates",
        description='"error-rates": misses and false alarms. "equal-opportunity": misses. "parity": share flagged.',
    )
    band: float = Field(
        0.8, gt=0, lt=1, description="Ratios must lie within this and its inverse. A guideline, not a law."
    )
    tolerance: float = Field(
        0.0, ge=0, lt=1, description="A difference surely smaller than this, such as 0.02, passes whatever the ratio."
    )
    least_auc: float = Field(0.5, ge=0.5, lt=1, description="To pass, the AUC must surely be above this.")
    confidence: float = Field(0.95, ge=0.5, le=0.9999, description="The confidence of every interval.")
    audit_share: float = Field(0.3, gt=0, lt=1, description="The share of new people held back for audits.")
    min_group: int = Field(30, ge=1, description="Smaller groups do not block a pass, and are named.")
    min_cell: int = Field(5, ge=1, description="No written report shows a count of fewer people.")
    miss_cost: float = Field(3.0, gt=0, description="How many false alarms one missed person is worth.")
    group_at_scoring: bool = Field(True, description="false: a person's group may not affect their score.")
    chance_at_scoring: bool = Field(True, description="false: equal data must give an equal score.")
    own_rows: bool = Field(False, description="true: the vendor must get a row of its own for each person.")
    capacity: Share | None = Field(
        None, description='The share that can be helped, such as "10%". That share is flagged, from the top.'
    )
    horizon_days: int | None = Field(
        None, ge=1, le=36_500, description="The outcome is an event within this many days after the screening."
    )
    treatment_effect: list[float] = Field(
        [0.0, 0.5], description="The least and the greatest share of outcomes that treatment may prevent."
    )

    @field_validator("treatment_effect")
    @classmethod
    def _is_a_range(cls, ends: list[float]) -> list[float]:
        if len(ends) != 2 or not 0 <= ends[0] <= ends[1] < 1:
            raise ValueError("it must be two rising shares from 0 to under 1, such as [0, 0.5]")
        return ends


class ReleaseSettings(Record):
    technique: str = Field(AUTO, description=f"One of {', '.join([AUTO, *TECHNIQUES])}.")
    seed: int = Field(0, ge=0, description="The same data, settings and seed give the same release.")
    language: LanguageCode = Field("en", description='The language of reports: "en" or "da".')
    device: Device = Field("auto", description='Where lfr is fitted: "auto", "cpu" or "cuda".')
    expires: date | None = Field(
        None, description="From this day, such as 2030-12-31, a release's personal data is erased."
    )

    @field_validator("technique")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name != AUTO and name not in TECHNIQUES:
            raise ValueError(f"{quoted([name])} is not one of {', '.join([AUTO, *TECHNIQUES])}")
        return name


TechniqueKeys = dict[str, dict[str, bool | int | float | str | None]]
"""By technique, its keys as written. Each technique's own class checks them, when it is used."""


class About(Record):
    organisation: str = Field("", description="Who runs the system.")
    purpose: str = Field("", description="What the scores are for. The vendor sees this one.")
    outcome: str = Field("", description='What happened to those with the outcome, as reports should say it: "fell".')
    source: str = Field("", description="Where the register comes from, and what period it covers.")
    responsible: str = Field("", description="Who answers for the system.")
    contest: str = Field("", description="How a citizen can question or contest a score.")


class Settings(VersionedRecord):
    source: Source = Source()
    roles: Roles
    features: dict[str, Kind] = Field(min_length=1)
    withheld: dict[str, str] = {}
    policy: Policy = Policy()
    release: ReleaseSettings = ReleaseSettings()
    techniques: TechniqueKeys = {}
    about: About = About()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        _require_one_role([*self.roles.columns, *self.features, *self.withheld])
        return self

    def overridden(self, **options: object) -> Settings:
        """These settings with some policy, source or release keys replaced. None keeps a key as it is."""
        content = self.model_dump()
        for key, value in options.items():
            if value is not None:
                section = (
                    "policy" if key in Policy.model_fields else "source" if key in Source.model_fields else "release"
                )
                content[section][key] = value
        return Settings.checked(content, "The options")


def _require_one_role(columns: list[str]) -> None:
    counts = Counter(name.strip().lower() for name in columns)
    if repeated := [name for name in dict.fromkeys(columns) if counts[name.strip().lower()] > 1]:
        raise ValueError(f"a column can have only one role, but several are given to {quoted(repeated)}")
