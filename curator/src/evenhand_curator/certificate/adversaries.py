"""Models that try to recover the group. Each learns from some rows and gives others a score from 0 to 1.

A score of 0.5 is the group's own share, so deciding there gives the balanced error rate.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import evenhand_vendor
from evenhand_shared.records import Array

Adversary = Callable[[pd.DataFrame, Array, pd.DataFrame, int], Array]
_ROWS_A_KIND = 20


def _vendor_model(model: str, known: pd.DataFrame, member: Array, unknown: pd.DataFrame, seed: int) -> Array:
    return evenhand_vendor.fit(known, member, model, seed=seed).score(unknown)


def look_up(known: pd.DataFrame, member: Array, unknown: pd.DataFrame, seed: int) -> Array:
    """Remember who had each exact row, or each exact value where rows seldom repeat.

    This finds values that only one group can take, which a model that bins its inputs may miss.
    """
    both = pd.concat([known, unknown], ignore_index=True)
    values = [pd.factorize(column, use_na_sentinel=False)[0] for _, column in both.items()]
    rows = np.zeros(len(both), np.int64)
    for codes in values:
        rows, kinds = pd.factorize(rows * (codes.max() + 1) + codes)
        if len(kinds) * _ROWS_A_KIND > len(known):
            break
    else:
        values = [rows]
    share, evidence = member.mean(), np.zeros(len(unknown))
    for codes in values:
        seen, size = codes[: len(known)], codes.max() + 1
        rates = (np.bincount(seen, member, size) + 2 * share) / (np.bincount(seen, minlength=size) + 2)
        evidence += (logit(rates) - logit(share))[codes[len(known) :]]
    return expit(evidence / len(values))


ADVERSARIES: dict[str, Adversary] = {
    "trees": partial(_vendor_model, "xgboost"),
    "linear": partial(_vendor_model, "lr"),
    "look-up": look_up,
}
