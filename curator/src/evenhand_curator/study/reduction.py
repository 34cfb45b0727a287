"""The in-processing baseline: what a vendor could do if trusted with the group, by Fairlearn's reduction.

Agarwal et al. (2018) train a mixture of classifiers whose decisions meet the criterion. It needs the group to train
and a random draw to decide. It makes that one decision fair, and gives no ranking.
"""

from importlib.util import find_spec

import numpy as np
lazy from fairlearn import reductions

from evenhand_curator.certificate.view import Sides, one_row_each
from evenhand_curator.criteria import CRITERIA
from evenhand_curator.dataset.people import People
from evenhand_curator.techniques.base import Setup, steering_groups
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array
from evenhand_vendor.encoding import Encoding
lazy from evenhand_vendor.boosting import xgboost

_ROWS = 30_000
_ROUNDS = 20


def is_installed() -> bool:
    return find_spec("fairlearn") is not None


def require_installed() -> None:
    if not is_installed():
        raise BadInput('The in-processing baseline needs Fairlearn. In the checkout, run: pip install ".[baseline]"')


def chances_of_a_flag(sides: Sides, others: list[People], setup: Setup) -> list[Array]:
    """Trains on the training side, and gives the mixture's chance of flagging each row of each of the `others`.

    The mixture Q minimises Σ Q(h) cost(h) over classifiers h, subject to Σ Q(h) γⱼ(h) ≤ ε, where γⱼ is how far a
    group's rate lies from everyone's. A false alarm costs r and a miss 1 - r, so that flagging pays above the risk r.
    Exponentiated gradient seeks the saddle point of cost(Q) + λ·(γ(Q) - ε). A row's chance is Σ Q(h) h(x).
    """
    require_installed()
    people, outcome = sides.training, sides.training_outcome
    steers = steering_groups(people, setup.strata(outcome), setup.policy.min_group)[people.group]
    rows = np.intersect1d(people.sample("reduction", _ROWS), np.flatnonzero(steers & one_row_each(people, outcome)))
    people, outcome = people[rows], outcome[rows]
    encoding = Encoding.fit(people.features, outcome)
    matrix = encoding.matrix(people.features, "compact")
    # It balances its training rows, so trees that overfit a small table would leave a gap on new people.
    depth = 2 if len(rows) < 10_000 else 5
    trees = xgboost.XGBClassifier(n_estimators=40, max_depth=depth, learning_rate=0.2, min_child_weight=10, n_jobs=1)

    # Flagging pays above this risk: the average, as for the vendor's models, or where a capacity runs out.
    risk = float(outcome.mean())
    if setup.policy.capacity is not None:
        risk = float(np.quantile(trees.fit(matrix, outcome).predict_proba(matrix)[:, 1], 1 - setup.policy.capacity))
    mixture = reductions.ExponentiatedGradient(
        trees,
        getattr(reductions, CRITERIA[setup.policy.criterion].moment)(),
        objective=reductions.ErrorRate(costs={"fp": risk, "fn": 1 - risk}),
        max_iter=_ROUNDS,
    )
    mixture.fit(matrix, outcome, sensitive_features=people.group)
    used = mixture.weights_[mixture.weights_ > 0]
    matrices = (encoding.matrix(one.features, "compact") for one in others)
    return [used.to_numpy() @ [mixture.predictors_[which].predict(one) for which in used.index] for one in matrices]
