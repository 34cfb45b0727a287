"""Several models on the same people, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.comparisons import Comparer, Pair, number
from evenhand_curator.auditing.curves import with_blurred_scores
from evenhand_curator.auditing.figures import judgement
from evenhand_curator.auditing.suppression import Mask, mask_for
from evenhand_curator.auditing.tally import rate_places
from evenhand_curator.auditing.verdict import Significance
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record


@dataclass(frozen=True)
class SignificanceAmongModels(Significance):
    """Whoever picks a model that passes has had a try with each, so the models share the chance of a false pass."""

    models: int = 1

    @property
    def pass_error(self) -> float:
        return super().pass_error / self.models


class ModelFigures(Record):
    verdict: Verdict
    usefulness: Verdict
    auc: float | None
    accuracy: float | None
    flagged_share: float | None
    worst_gap: float | None
    """The widest difference between two covered groups in a judged rate."""
    worst_pair: Pair | None


def side_by_side(models: Mapping[str, Assessment], mask: Mask | None) -> dict[str, ModelFigures]:
    """Under a mask, a row is hidden for all models if it is for one, and the figures come from rounded counts.

    Two models may differ on a few people only, and exact figures could be subtracted.
    """
    first = next(iter(models.values()))
    unit = first.significance.policy.min_cell if mask else 1
    shared = mask and mask_for([model.tally for model in models.values()], unit, also=mask.hidden)
    return {name: _figures(model, shared, unit) for name, model in models.items()}


def _figures(model: Assessment, mask: Mask | None, unit: int) -> ModelFigures:
    whole, rows = judgement(model, mask and with_blurred_scores(model, mask)), float(model.tally.cells.sum())
    comparer, pairs = Comparer(model, mask or Mask.nothing(len(model.covered)), unit), model.pairs
    gaps = comparer.compared(pairs.first[pairs.can_block], pairs.second[pairs.can_block])[2]
    widths = np.abs(gaps[:, rate_places(model.judged_rates), 0])

    def rounded(share: float | None) -> float | None:
        return share if share is None or unit == 1 else min(round(share * rows / unit) * unit / rows, 1)

    return ModelFigures(
        verdict=model.verdict,
        usefulness=model.usefulness,
        auc=whole.auc,
        accuracy=rounded(whole.accuracy),
        flagged_share=rounded(whole.flagged_share),
        worst_gap=number(widths.max()) if widths.size else None,
        worst_pair=next(iter(comparer.notable_pairs()), None),
    )
