"""What each tool hides and costs, and whether its fairness survives another threshold: the same splits and trees."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from evenhand_curator import Sanitise
from tests.benchmarks.adversary import attack, boosted_scores, boosted_trees, model_input
from tests.benchmarks.harness import heading, line, main
from tests.benchmarks.peer_inputs import plain

SPLITS = 3
OTHER_SHARES = (0.1, 0.3, 0.5)


@dataclass(frozen=True)
class Result:
    """For the rows that were not trained on."""

    score: np.ndarray
    decision: np.ndarray
    adversary: float | None = None
    """None where the vendor must be given the group."""


def aif360_di(data, known):
    from aif360.algorithms.preprocessing import DisparateImpactRemover
    from aif360.datasets import BinaryLabelDataset

    # It has no way to repair later rows, so it gets all of them at once.
    frame = data.matrix.reset_index().assign(label=data.outcome)
    dataset = BinaryLabelDataset(df=frame, label_names=["label"], protected_attribute_names=["group"])
    return pd.DataFrame(DisparateImpactRemover().fit_transform(dataset).features[:, 1:])


def aif360_lfr(data, known):
    from aif360.sklearn.preprocessing import LearnedFairRepresentations

    matrix = data.matrix
    peer = LearnedFairRepresentations("group", random_state=0).fit(matrix[known], data.outcome[known])
    return peer.transform(matrix).reset_index(drop=True)


def fairlearn_remover(data, known):
    from fairlearn.preprocessing import CorrelationRemover

    frame = data.matrix.reset_index()
    return pd.DataFrame(CorrelationRemover(sensitive_feature_ids=["group"]).fit(frame[known]).transform(frame))


def ours(technique, **settings):
    def release(data, known):
        sanitise = Sanitise(technique, settings=settings or None)
        training = sanitise.fit_transform(data.features[known], data.outcome[known], group=data.group[known])
        return pd.concat([training, sanitise.transform(data.features[~known], group=data.group[~known])]).sort_index()

    return release


def handed_over(release):
    """The vendor trains on what `release` gives, and flags those who more likely than not have the outcome."""

    def tool(data, known):
        released = release(data, known)
        score = boosted_scores(model_input(released), data.outcome, known, ~known)
        attacks = attack(released, data.group, data.outcome, ~known)
        return Result(score, score >= 0.5, max(auc for auc, _ in attacks.values()))

    return tool


def exponentiated_gradient(data, known):
    """It gives only decisions, so other thresholds are laid on the mean score of its mixture's models."""
    from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient

    features = model_input(data.features)
    peer = ExponentiatedGradient(boosted_trees(), EqualizedOdds())
    peer.fit(features[known], data.outcome[known], sensitive_features=data.group[known])
    used = peer.weights_[peer.weights_ > 0]
    score = sum(weight * peer.predictors_[one].predict_proba(features[~known])[:, 1] for one, weight in used.items())
    return Result(score, peer.predict(features[~known], random_state=0))


def oxonfair_inferred(data, known):
    """Thresholds by inferred group, chosen on a third of the training rows that neither model has seen."""
    from oxonfair import DataDict, FairPredictor, group_metrics

    features = model_input(data.features)
    tuning = known & (np.random.default_rng(0).random(len(known)) < 1 / 3)
    fitting = known & ~tuning
    risk, group = (boosted_trees().fit(features[fitting], one[fitting]) for one in (data.outcome, data.group))
    rows = DataDict(data.outcome[tuning], features[tuning], data.group[tuning])
    peer = FairPredictor(risk, rows, inferred_groups=group)
    peer.fit(group_metrics.accuracy, group_metrics.equalized_odds, 0.01)
    shifted = np.asarray(peer.predict_proba({"data": features[~known]}))
    return Result(shifted[:, 1] - shifted[:, 0], shifted.argmax(axis=1))


TOOLS = {
    "Dropping the column": handed_over(lambda data, known: data.features),
    "AIF360 DisparateImpactRemover": handed_over(aif360_di),
    "AIF360 LearnedFairRepresentations": handed_over(aif360_lfr),
    "Fairlearn CorrelationRemover": handed_over(fairlearn_remover),
    "Fairlearn ExponentiatedGradient": exponentiated_gradient,
    "OxonFair, inferred groups": oxonfair_inferred,
    **{f"Evenhand {name}": handed_over(ours(name)) for name in ("erase", "di", "optimized", "transport")},
    "Evenhand lfr, blind": handed_over(ours("lfr", balance="blind")),
}


def figures(tool, data, seed):
    """AUC, accuracy and the adversary's AUC; then the differences in FPR and TPR at each threshold."""
    random = np.random.default_rng(seed)
    known = random.random(len(data.outcome)) < 0.7
    result, outcome, group = tool(data, known), data.outcome[~known], data.group[~known]
    place = np.lexsort((random.random(len(outcome)), -result.score)).argsort() / len(outcome)
    decisions = [result.decision, *(place < share for share in OTHER_SHARES)]
    rates = np.array([pd.Series(one).groupby([outcome, group]).mean().unstack() for one in decisions])
    accuracy = (result.decision == outcome).mean()
    return [roc_auc_score(outcome, result.score), accuracy, result.adversary or np.nan], rates[..., 0] - rates[..., 1]


def compared(table, tools=TOOLS):
    gaps = "Gap: own threshold", *(f"top {share:.0%}" for share in OTHER_SHARES)
    heading(f"{table} by sex, means of {SPLITS} splits", "Tool", "AUC", "Accuracy", "Adversary", *gaps)
    data = plain(table)
    for name in tools:
        measures, differences = zip(*(figures(TOOLS[name], data, seed) for seed in range(SPLITS)), strict=True)
        auc, accuracy, adversary = np.mean(measures, axis=0).tolist()
        points = 100 * np.abs(np.mean(differences, axis=0)).max(axis=1)
        told = "is told" if np.isnan(adversary) else adversary
        line(name, auc, accuracy, told, *(f"{gap:.1f}" for gap in points))


if __name__ == "__main__":
    main({"adult": lambda: compared("adult")}, ["aif360", "fairlearn", "oxonfair"])
