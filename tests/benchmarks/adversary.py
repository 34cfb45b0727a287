"""The benchmarks' own adversary. It shares no code with the certificate's."""

import numpy as np
import pandas as pd
import xgboost
from sklearn.metrics import roc_auc_score

_ROWS = 60_000
_LEAST_PEOPLE = 30


def model_input(features):
    """Categories for XGBoost's own handling, under names that it accepts."""
    columns = {
        f"x{place}": column.astype(float) if pd.api.types.is_numeric_dtype(column) else column.astype("category")
        for place, (_, column) in enumerate(features.items())
    }
    return pd.DataFrame(columns)


def boosted_trees():
    return xgboost.XGBClassifier(n_estimators=100, max_depth=5, learning_rate=0.1, enable_categorical=True)


def boosted_scores(features, target, known, unknown):
    known = np.random.default_rng(0).permutation(np.flatnonzero(known))[:_ROWS]
    return boosted_trees().fit(features.iloc[known], target[known]).predict_proba(features[unknown])[:, 1]


def attack(features, group, strata, audit):
    """AUC and its standard error on the audit rows, by (group, stratum), for trees trained on the others."""
    features, results = model_input(features), {}
    names = pd.Series(group[audit]).value_counts().loc[lambda counts: counts >= _LEAST_PEOPLE].index
    for name in sorted(names)[: 1 if len(names) == 2 else None]:
        for stratum in np.unique(strata):
            member, here = group == name, strata == stratum
            sizes = np.bincount(member[audit & here], minlength=2)
            if sizes.min() >= _LEAST_PEOPLE:
                auc = roc_auc_score(member[audit & here], boosted_scores(features, member, ~audit & here, audit & here))
                results[name, stratum] = auc, _hanley_mcneil(auc, *sizes)
    return results


def _hanley_mcneil(auc, negatives, positives):
    spread = (positives - 1) * (auc / (2 - auc) - auc**2) + (negatives - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    return float(np.sqrt((auc * (1 - auc) + spread) / (negatives * positives)))
