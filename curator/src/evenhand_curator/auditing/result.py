"""A whole audit: the verdict and all that stands behind it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.change import change
from evenhand_curator.auditing.compatibility import MOST_GROUPS, compatibility
from evenhand_curator.auditing.curves import score_curves
from evenhand_curator.auditing.figures import Figures, figures
from evenhand_curator.auditing.suppression import Mask, is_small, mask_for, publishable, share_a_subtotal
from evenhand_curator.choices import LanguageCode
from evenhand_curator.language import Language
from evenhand_curator.settings import About, Roles
from evenhand_shared.manifest import Verdict


class Supplement(Protocol):
    """A further section, such as monitoring's trend. It is given the figures shown so far, and may add findings."""

    def figures(self, mask: Mask | None, shown: Figures, _: Language, /) -> Figures: ...


@dataclass(frozen=True, repr=False)
class Audit:
    """`to_dict` holds exact counts, for the curator's eyes. `published` and `to_html` hide small ones."""

    assessment: Assessment
    roles: Roles
    about: About = field(default_factory=About)
    rows_without_outcome: int = 0
    before: Assessment | None = None
    """A reference model on the unsanitised data, judged on the same people."""
    is_same_ranking: bool = False
    """`before` is other thresholds on the same scores, so a change is the very people between them."""
    other_attributes: dict[str, Assessment] = field(default_factory=dict)
    consistency: float | None = None
    flips: int | None = None
    """Under `swap`, how many decisions change with the group alone."""
    context: dict[str, Any] = field(default_factory=dict)
    """Publishable facts about where the predictions come from."""
    supplement: Supplement | None = None

    @property
    def verdict(self) -> Verdict:
        return self.assessment.verdict

    @property
    def rates(self) -> pd.DataFrame:
        """Exact counts and rates, a row for each group."""
        rows = {
            name: {key: group[key] for key in ("n", "tp", "fp", "fn", "tn")}
            | {rate: estimate["value"] for rate, estimate in group["rates"].items()}
            for name, group in figures(self.assessment)["groups"].items()
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    def to_dict(self, language: LanguageCode = "en") -> Figures:
        return self._figures(Language(language), None)

    def published(self, language: LanguageCode = "en") -> Figures:
        tallies = [one.tally for one in (self.assessment, self.before) if one]
        mask = mask_for(tallies, self.assessment.bar.policy.min_cell)
        result = self._figures(Language(language), mask)
        curves = score_curves(self.assessment, mask)
        return result | {"scores": curves, "compatibility": self._compatibility(mask, curves)}

    def to_html(self, language: LanguageCode = "en") -> str:
        from evenhand_curator.report.pages import audit_page

        return audit_page(self.published(language), language)

    def __repr__(self) -> str:
        return "\n".join([f"Audit: {self.verdict}", *self.to_dict()["findings"]])

    def _repr_html_(self) -> str:
        from evenhand_curator.report.pages import framed

        return framed(self.to_html())

    def _figures(self, _: Language, mask: Mask | None) -> Figures:
        min_cell = self.assessment.bar.policy.min_cell if mask else 1
        result = figures(self.assessment, mask, _)
        masks = self._masks_of_others(mask) if mask else {}
        others = {name: figures(other, masks.get(name), _) for name, other in self.other_attributes.items()}
        if self.rows_without_outcome:
            result["findings"].append(left_out_sentence(self.rows_without_outcome, min_cell, _))
        if unequal := [name for name, other in others.items() if other["verdict"] == "fail"]:
            result["findings"].append(
                _(
                    "The predictions fail the same test by {attributes}, which the verdict does not cover.",
                    attributes=unequal,
                )
            )
        before = self.before and figures(self.before, mask and self._mask_of_before(self.before, mask), _)
        result |= {
            "outcome": self.roles.outcome,
            "positive": self.roles.positive,
            "protected": self.roles.protected,
            "rows_without_outcome": publishable(self.rows_without_outcome, min_cell),
            "before": before,
            "change": before and change(before, result, _),
            "other_attributes": others,
            "consistency": self.consistency and round(self.consistency, 2),
            "flips": self._flips(min_cell),
            "about": self.about.model_dump(),
            **self.context,
        }
        return result | self.supplement.figures(mask, result, _) if self.supplement else result

    def _masks_of_others(self, mask: Mask) -> dict[str, Mask]:
        """A table that shares a subtotal with an earlier one could undo the hiding, and then gives verdicts only."""
        shown, masks = [(self.assessment.cases.groups, mask)], {}
        for name, other in self.other_attributes.items():
            groups, own = other.cases.groups, mask_for([other.tally], other.bar.policy.min_cell)
            if any((own.hidden.any() or its.hidden.any()) and share_a_subtotal(groups, one) for one, its in shown):
                own = Mask.everything(len(groups.names))
            else:
                shown.append((groups, own))
            masks[name] = own
        return masks

    def _mask_of_before(self, before: Assessment, mask: Mask) -> Mask:
        if not self.is_same_ranking:
            return mask
        tallies, min_cell = [self.assessment.tally, before.tally], before.bar.policy.min_cell
        few_moved = is_small(np.abs(tallies[0].cells - tallies[1].cells), min_cell)[:, ::2]
        return mask_for(tallies, min_cell, also=few_moved | mask.hidden) if few_moved.any() else mask

    def _flips(self, min_cell: int) -> Figures | None:
        if self.flips is None:
            return None
        rows = len(self.assessment.cases.outcome)
        shown = None not in (publishable(self.flips, min_cell), publishable(rows - self.flips, min_cell))
        return {"share": self.flips / rows if shown else None}

    def _compatibility(self, mask: Mask, curves: dict[str, Figures]) -> Figures | None:
        names, cells = self.assessment.cases.groups.names, mask.basis(self.assessment.tally.cells)
        by_outcome = cells.reshape(-1, 2, 2).sum(axis=2)
        usable = np.flatnonzero((by_outcome > 0).all(axis=1) & self.assessment.covered)
        chosen = sorted(usable, key=lambda group: -cells[group].sum())[:MOST_GROUPS]
        if len(chosen) < 2:
            return None
        points = [
            np.array([[point["fpr"], point["tpr"]] for point in curves[names[group]]["bins"]])
            if curves
            else (cells[group, 1::2] / by_outcome[group])[None]
            for group in chosen
        ]
        return {
            "base_rates": {names[group]: float(by_outcome[group, 1] / cells[group].sum()) for group in chosen},
            "combinations": compatibility(cells[chosen], points),
        }


def left_out_sentence(rows: int, min_cell: int, _: Language) -> str:
    if rows < min_cell:
        return _("A few rows have no outcome and are left out.")
    return _("Rows left out because they have no outcome: {count:,}.", count=rows)
