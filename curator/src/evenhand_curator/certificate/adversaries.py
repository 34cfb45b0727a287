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
from evenhand_vendor.presets import Hyperparameters, TreeSchedule
from evenhand_vendor.repeats import kinds_of_row

Adversary = Callable[[pd.DataFrame, Array, pd.DataFrame, int], Array]
_ROWS_A_KIND = 20
_QUICK = Hyperparameters(xgboost_bins=32, xgboost_schedule=TreeSchedule(rounds=30, rate=0.3, depth=4, least_weight=5))


def _vendor_model(model: str, known: pd.DataFrame, member: Array, unknown: pd.DataFrame, seed: int) -> Array:
    return evenhand_vendor.fit(known, member, model, seed=seed).score(unknown)


def quick_trees(known: pd.DataFrame, member: Array, unknown: pd.DataFrame, seed: int) -> Array:
    """Weaker than the others. It can show that a release fails, but never that one passes."""
    return evenhand_vendor.fit(known, member, "xgboost", seed=seed, preset=_QUICK).score(unknown)


def look_up(known: pd.DataFrame, member: Array, unknown: pd.DataFrame, seed: int) -> Array:
    """Remember who had each exact row, or each exact value where rows seldom repeat.

    This finds values that only one group can take, which a model that bins its inputs may miss.
    """
    both = pd.concat([known, unknown], ignore_index=True)
    rows = kinds_of_row(both, len(known) / _ROWS_A_KIND)
    values = [pd.factorize(column, use_na_sentinel=False)[0] for _, column in both.items()] if rows is None else [rows]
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
