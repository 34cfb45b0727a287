"""A capacity under survey weights: the share is of the population that the rows stand for."""

import numpy as np
import pandas as pd

from evenhand_curator.auditing.rule import Decisions
from evenhand_shared.records import Array


def top_by_weight(score: Array, weight: Array, share: float, kind_of_person: Array, key: Array | None) -> Decisions:
    """Those tied at the cut share what is left in proportion to each kind's weight, the lowest `key` first."""
    rows = pd.DataFrame({"score": score, "kind": kind_of_person, "key": 0 if key is None else key, "weight": weight})
    rows = rows.sort_values(["key", "weight"])
    alike = rows.groupby(["score", "kind"])["weight"]
    rows["turn"] = (alike.cumsum() - rows["weight"] / 2) / alike.transform("sum")
    ranked = rows.sort_values(["score", "turn", "kind"], ascending=[False, True, True])["weight"]
    places = max(int((ranked.cumsum() - ranked / 2 <= share * weight.sum()).sum()), 1)
    flagged = np.zeros(len(score), np.int8)
    flagged[ranked.index[:places]] = 1
    at_cut = score == (cut := float(score[ranked.index[places - 1]]))
    return Decisions(flagged, at_cut & ~flagged[at_cut].all(), cut)
