"""A whole audit: the verdict and all that stands behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from pydantic import SerializerFunctionWrapHandler, model_serializer

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.change import Change, change
from evenhand_curator.auditing.compatibility import MOST_GROUPS, Compatibility, compatibility
from evenhand_curator.auditing.curves import Curve, score_curves, with_blurred_scores
from evenhand_curator.auditing.earlier import (
    Earlier,
    ShownAudit,
    beside_earlier,
    curves_differ_by_few,
    is_near_any,
)
from evenhand_curator.auditing.figures import Judgement, judgement
from evenhand_curator.auditing.hidden_rows import HiddenRows, hidden_rows
from evenhand_curator.auditing.shift import Shift
from evenhand_curator.auditing.suppression import Mask, is_small, mask_for, publishable, share_a_subtotal
from evenhand_curator.auditing.yardstick import Yardstick
from evenhand_curator.settings import About, Roles
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record


class Origin(Record):
    """Where the predictions come from, and in a signed audit when and by whom they were judged."""

    release: str | None = None
    technique: str | None = None
    date: str | None = None
    ledger: str | None = None
    signer: str | None = None


class Flips(Record):
    share: float | None


class AuditFigures(Origin, Judgement):
    """What `audit.json` holds."""

    caveats: list[str] = []
    """Those of the findings that limit what the headline says. The citizens' section repeats them."""
    outcome: str
    positive: str
    protected: list[str]
    rows_without_outcome: int | None
    further_rows: int | None = 0
    before: Judgement | None
    change: Change | None
    other_attributes: dict[str, Judgement]
    consistency: float | None
    flips: Flips | None
    about: About
    scores: dict[str, Curve] = {}
    compatibility: Compatibility | None = None
    yardstick: Yardstick | None = None
    hidden_rows: dict[str, HiddenRows] = {}

    @model_serializer(mode="wrap")
    def _without_what_does_not_apply(self, serialise: SerializerFunctionWrapHandler) -> Any:
        absent = {key for key in Origin.model_fields if getattr(self, key) is None}
        absent |= {"scores", "compatibility", "hidden_rows"} if self.is_exact else set()
        return {key: value for key, value in serialise(self).items() if key not in absent}


class Supplement(Protocol):
    """A further section, such as monitoring's trend."""

    def added_to(self, shown: AuditFigures, mask: Mask | None, earlier: Sequence[Earlier], /) -> AuditFigures: ...


@dataclass(frozen=True, repr=False)
class AuditResult:
    assessment: Assessment
    roles: Roles
    about: About = field(default_factory=About)
    rows_without_outcome: int = 0
    further_rows: int = 0
    """Rows that were not judged because their person counts once, by another."""
    before: Assessment | None = None
    """A reference model on the unsanitised data, judged on the same people and with as many flagged."""
    is_same_ranking: bool = False
    """`before` is other thresholds on the same scores, so a change is the very people between them."""
    other_attributes: dict[str, Assessment] = field(default_factory=dict)
    consistency: float | None = None
    flips: int | None = None
    """Under `swap`, how many decisions change with the group alone."""
    origin: Origin = field(default_factory=Origin)
    yardstick: Yardstick | None = None
    supplement: Supplement | None = None
    earlier: Sequence[Earlier] = ()
    digest: str = ""
    """What counts as this submission: the predictions, and any capacity."""

    @property
    def verdict(self) -> Verdict:
        return self.assessment.verdict

    def exact(self) -> AuditFigures:
        return self._figures(None)

    def suppressed(self) -> AuditFigures:
        tallies = [one.tally for one in (self.assessment, self.before) if one]
        mask = with_blurred_scores(self.assessment, mask_for(tallies, self.assessment.significance.policy.min_cell))
        mask, min_cell = (
            beside_earlier(mask, self.assessment, self._related),
            self.assessment.significance.policy.min_cell,
        )
        curves = score_curves(self.assessment, mask) if mask.shift is None else {}
        curves = {} if curves_differ_by_few(curves, self._related, min_cell) else curves
        shown = (self if mask.shift is None else replace(self, before=None, flips=None))._figures(mask)
        is_near = is_near_any(shown.people, [one.shown.people for one in self._related], min_cell)
        return shown.model_copy(
            update={
                "people": None if is_near else shown.people,
                "scores": curves,
                "hidden_rows": hidden_rows(self.assessment, mask) if self.origin.signer else {},
                "compatibility": self._compatibility(mask, curves),
            }
        )

    def _figures(self, mask: Mask | None) -> AuditFigures:
        min_cell = self.assessment.significance.policy.min_cell if mask else 1
        judged, masks = judgement(self.assessment, mask), self._masks_of_others(mask) if mask else {}
        before = judgement(self.before, mask and self._mask_of_before(self.before, mask)) if self.before else None
        shown = AuditFigures(
            **dict(judged),
            **dict(self.origin),
            outcome=self.roles.outcome,
            positive=self.roles.positive,
            protected=self.roles.protected,
            rows_without_outcome=publishable(self.rows_without_outcome, min_cell),
            further_rows=publishable(self.further_rows, min_cell),
            before=before,
            change=before and self.before and change(before, judged, Shift.between(self.before, self.assessment)),
            other_attributes={name: judgement(other, masks.get(name)) for name, other in self.other_attributes.items()},
            consistency=self.consistency and round(self.consistency, 2),
            flips=self._flips(min_cell),
            about=self.about,
            yardstick=self.yardstick.beside(judged.auc) if self.yardstick and judged.auc is not None else None,
        )
        return self.supplement.added_to(shown, mask, self.earlier if mask else ()) if self.supplement else shown

    def _masks_of_others(self, mask: Mask) -> dict[str, Mask]:
        """A table that shares a subtotal with an earlier one could undo the hiding, and then gives verdicts only."""
        shown, masks = [(self.assessment.cases.groups, mask)], {}
        for name, other in self.other_attributes.items():
            groups, own = other.cases.groups, mask_for([other.tally], other.significance.policy.min_cell)
            undoes = any((own.hidden.any() or its.hidden.any()) and share_a_subtotal(groups, one) for one, its in shown)
            if undoes or mask.shift is not None or self._is_near_earlier(name, own):
                own = Mask.everything(len(groups.names))
            else:
                shown.append((groups, own))
            masks[name] = replace(own, scores=mask.scores, shift=None if mask.shift is None else np.zeros(4))
        return masks

    @property
    def _related(self) -> list[Earlier]:
        return [one for one in self.earlier if not one.is_about_others]

    def _is_near_earlier(self, attribute: str, mask: Mask) -> bool:
        other = self.other_attributes[attribute]
        tables = [(one, one.shown.other_attributes.get(attribute)) for one in self._related]
        earlier = [replace(one, shown=ShownAudit(**dict(table))) for one, table in tables if table]
        return beside_earlier(mask, other, earlier).shift is not None

    def _mask_of_before(self, before: Assessment, mask: Mask) -> Mask:
        if not self.is_same_ranking:
            return replace(mask, scores=None)
        tallies, min_cell = [self.assessment.tally, before.tally], before.significance.policy.min_cell
        few_moved = is_small(np.abs(tallies[0].cells - tallies[1].cells), min_cell)[:, ::2]
        own = mask_for(tallies, min_cell, also=few_moved | mask.hidden) if few_moved.any() else mask
        return with_blurred_scores(before, replace(own, scores=None))

    def _flips(self, min_cell: int) -> Flips | None:
        if self.flips is None:
            return None
        rows = len(self.assessment.cases.outcome)
        shown = None not in (publishable(self.flips, min_cell), publishable(rows - self.flips, min_cell))
        return Flips(share=self.flips / rows if shown else None)

    def _compatibility(self, mask: Mask, curves: dict[str, Curve]) -> Compatibility | None:
        names, cells = self.assessment.cases.groups.names, mask.basis(self.assessment.tally.cells)
        by_outcome = cells.reshape(-1, 2, 2).sum(axis=2)
        usable = np.flatnonzero((by_outcome > 0).all(axis=1) & self.assessment.covered)
        chosen = sorted(usable, key=lambda group: -cells[group].sum())[:MOST_GROUPS]
        if len(chosen) < 2:
            return None
        points = [(cells[group, 1::2] / by_outcome[group])[None] for group in chosen]
        if curves:
            others = ([[point.fpr, point.tpr] for point in curves[names[group]].bins] for group in chosen)
            points = [np.vstack(both) for both in zip(points, others, strict=True)]
        return Compatibility(
            base_rates={names[group]: float(by_outcome[group, 1] / cells[group].sum()) for group in chosen},
            combinations=compatibility(cells[chosen], points),
        )
