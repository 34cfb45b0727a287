"""How many of a release's rows a vendor could pair with the same people's rows in another release.

One who knows exactly which row a person has, and its label, must still guess among the n people who share both, and is
right once in n. If a share p of all pairs is right, and a right pair gave the group away completely, the adversary's
AUC would be about 0.5 + p / 2. So a release is matchable where p could take it past the limit for concealment.
"""

import numpy as np
import pandas as pd

from evenhand_curator.certificate.concealment import CONCEALED_AUC
from evenhand_curator.certificate.view import View
from evenhand_curator.dataset.people import headcount

MATCHABLE_SHARE = round(2 * (CONCEALED_AUC - 0.5), 6)
_KINDS_OF_LABEL = 3
"""Training rows with each outcome, and audit rows, which have none."""


def matched_share(training: View, audit: View) -> float:
    """The most that such guessing gets right, as a share of the rows."""
    right = 0.0
    for view, label in ((training, training.outcome), (audit, 0)):
        row = pd.factorize(pd.util.hash_pandas_object(view.features, index=False))[0]
        kind, kinds = pd.factorize(2 * row + label)
        right += np.sum(1 / headcount(kind, view.person, len(kinds))[kind])
    return float(right / (len(training) + len(audit)))


def most_types(people: int) -> int:
    """A release of no more types than this is never matchable."""
    return int(MATCHABLE_SHARE * people / _KINDS_OF_LABEL)
