"""The columns that give the group away, each on its own."""

import numpy as np
import pandas as pd

from evenhand_curator.auditing.auc import auc_of_counts
from evenhand_curator.auditing.intervals import z_score
from evenhand_curator.certificate.attacks import target_groups
from evenhand_curator.certificate.concealment import CONCEALED_AUC
from evenhand_curator.certificate.view import View
from evenhand_curator.reading.bins import value_codes
from evenhand_curator.techniques.base import Setup
from evenhand_shared.records import Array

_ROWS = 30_000
_MOST_NAMED = 8


def proxies(training: View, audit: View, setup: Setup) -> dict[str, float]:
    """The strongest columns with their AUC on the audit rows, leaving out those that luck could explain."""
    views = [view.once_each().at_most(_ROWS) for view in (training, audit)]
    group = np.concatenate([view.group for view in views])
    strata = np.concatenate([setup.strata(view.outcome) for view in views])
    part = 2 * np.repeat([0, 1], [len(view) for view in views]) + strata
    targets, groups = target_groups(audit, setup), int(group.max()) + 1
    z = z_score((1 - setup.policy.confidence) / (2 * max(len(targets), 1) * training.features.shape[1]))
    bins = int(np.clip(len(views[0]) // 150, 4, 64))
    found: dict[str, float] = {}
    for name in training.features:
        codes = value_codes(pd.concat([view.features[name] for view in views]), bins)
        counts: Array = np.bincount((codes * 4 + part) * groups + group, minlength=(codes.max() + 1) * 4 * groups)
        counts = counts.reshape(-1, 2, 2, groups)
        for target in (one for one in targets if one < groups):
            members, rows = counts[..., target], counts.sum(axis=-1)
            for stratum in np.unique(strata):
                share = members[:, 0, stratum].sum() / max(rows[:, 0, stratum].sum(), 1)
                rate = (members[:, 0, stratum] + 2 * share) / (rows[:, 0, stratum] + 2)
                scored = np.column_stack([(rows - members)[:, 1, stratum], members[:, 1, stratum]])
                auc = auc_of_counts(scored[np.argsort(rate, kind="stable")])
                if auc and auc.value > CONCEALED_AUC and auc.estimate(z).low > 0.5:
                    found[name] = max(found.get(name, 0), round(auc.value, 2))
    return dict(sorted(found.items(), key=lambda item: -item[1])[:_MOST_NAMED])
