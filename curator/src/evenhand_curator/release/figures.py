"""A release as `report.json` holds it. Its sentences are in English, or empty, until `report` words them."""

from typing import Self

from evenhand_curator.certificate.choice import Choice
from evenhand_curator.certificate.figures import CertificateFigures
from evenhand_curator.choices import LanguageCode
from evenhand_curator.settings import About, Policy
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.manifest import Kind
from evenhand_shared.records import Record


class Method(Record):
    """What a technique does to a person's row, and its traits."""

    summary: str
    uses_group: bool
    discloses_group: bool
    uses_chance: bool
    matchable: bool
    conceals_by_construction: bool
    infers_group: bool

    @classmethod
    def of(cls, sanitiser: Sanitiser, **more: object) -> Self:
        return cls.model_validate({"summary": sanitiser.technique.describe(), **vars(sanitiser.traits), **more})


class FittedMethod(Method):
    own_rows: bool
    own_choice: str | None
    settings: dict[str, bool | int | float | str | None]
    unsteered_groups: list[str]


class Datasheet(Record):
    outcome: str
    positive: str
    protected: list[str]
    person: str | None
    training_rows: int | None
    audit_rows: int | None
    rows_without_outcome: int | None
    features: dict[str, Kind]
    withheld: dict[str, str]
    pooled: list[str]
    treated_labels: int | None = 0
    left_out: list[str]
    """Features that the technique does not release."""
    tell_the_outcome: list[str]
    """Features that together give the outcome away, as those do that were recorded after it."""


class ReleaseFigures(Record):
    findings: list[str] = []
    release: str
    date: str
    expires: str | None
    version: str
    technique: str
    certificate: CertificateFigures
    choice: Choice | None
    method: FittedMethod
    datasheet: Datasheet
    policy: Policy
    about: About
    earlier_releases: list[str]
    superseded: list[str]

    @property
    def language(self) -> LanguageCode:
        return self.certificate.fairness.models[self.certificate.fairness.model].after.language
