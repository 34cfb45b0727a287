"""A release in memory, which can show its report."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evenhand_curator.auditing.suppression import Published, publish
from evenhand_curator.choices import CriterionName
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.language import Language
from evenhand_curator.proposing.proposal import propose_settings
from evenhand_curator.reading.table import Table
from evenhand_curator.release.figures import ReleaseFigures
from evenhand_curator.release.preparation import Draft, History
from evenhand_curator.release.prepared import Prepared
from evenhand_curator.report.wording.release import worded_release
from evenhand_curator.settings import Settings
from evenhand_shared.errors import BadInput
lazy from evenhand_curator.report.pages import framed, page


@dataclass(frozen=True, repr=False)
class ReleaseInMemory(Prepared):
    @property
    def report(self) -> dict[str, Any]:
        """What `report.json` holds."""
        return self._published().content.model_dump()

    @property
    def certificate(self) -> dict[str, Any]:
        return self.report["certificate"]

    def to_html(self) -> str:
        return page("release.html", self._published(), self.settings.release.language)

    def _published(self) -> Published[ReleaseFigures]:
        return publish(worded_release(self.figures, Language(self.settings.release.language)))

    def _repr_html_(self) -> str:
        return framed(self.to_html())


def prepare(
    data: pd.DataFrame | Table,
    settings: Settings | None = None,
    *,
    outcome: str | None = None,
    positive: object = None,
    protected: str | Sequence[str] | None = None,
    negative: object = None,
    reference: object = None,
    person: str | None = None,
    also_by: str | Sequence[str] | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    exclude: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    technique: str | None = None,
    criterion: CriterionName | None = None,
    group_at_scoring: bool | None = None,
    chance_at_scoring: bool | None = None,
    own_rows: bool | None = None,
    capacity: float | str | None = None,
    seed: int | None = None,
    secret: bytes | None = None,
) -> ReleaseInMemory:
    """A release from `settings`, or from the arguments of `propose_settings`.

    The `secret` decides the split, the draws and the row ids; without one, each call makes its own.
    Nothing is signed or remembered, so for a real hand-over use `workspace.prepare`.
    """
    arguments: dict[str, Any] = {
        "outcome": outcome, "positive": positive, "protected": protected, "negative": negative, "reference": reference,
        "person": person, "also_by": also_by, "bands": bands, "exclude": exclude, "categorical": categorical,
    }  # fmt: skip
    given = {name: value for name, value in arguments.items() if value is not None}
    if settings and given:
        raise BadInput(f"Give either settings or {', '.join(given)}, not both.")
    if not settings and not given.keys() >= {"outcome", "positive", "protected"}:
        raise BadInput("Give either settings, or outcome, positive and protected.")
    table = Table.of(data)
    settings = (settings or propose_settings(data, **given)).overridden(
        technique=technique, criterion=criterion, seed=seed, group_at_scoring=group_at_scoring,
        chance_at_scoring=chance_at_scoring, own_rows=own_rows, capacity=capacity,
    )  # fmt: skip
    draft = Draft.of(table, settings, Secret(secrets.token_bytes(32) if secret is None else secret), History())
    return ReleaseInMemory(**vars(draft.finish()))
