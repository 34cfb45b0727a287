"""What each tool's output hides and costs: the same split, vendor model and adversary for all."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from evenhand_curator import Sanitise
from tests.benchmarks.adversary import attack, boosted_scores, model_input
from tests.benchmarks.harness import heading, line, main
from tests.benchmarks.peer_inputs import plain

SPLITS = 3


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


def ours(technique):
    def release(data, known):
        fitted = Sanitise(technique).fit(data.features[known], data.outcome[known], group=data.group[known])
        return fitted.transform(data.features, group=data.group)

    return release


TOOLS = {
    "Dropping the column": lambda data, known: data.features,
    "AIF360 DisparateImpactRemover": aif360_di,
    "AIF360 LearnedFairRepresentations": aif360_lfr,
    "Fairlearn CorrelationRemover": fairlearn_remover,
    **{f"Evenhand {name}": ours(name) for name in ("erase", "di", "lfr", "optimized")},
}


def figures(tool, data, seed):
    known = np.random.default_rng(seed).random(len(data.outcome)) < 0.7
    released = tool(data, known)
    score = boosted_scores(model_input(released), data.outcome, known, ~known)
    outcome, group = data.outcome[~known], data.group[~known]
    wrong = pd.Series((score >= data.outcome[known].mean()) != outcome).groupby([outcome, group]).mean()
    adversary = max(auc for auc, _ in attack(released, data.group, data.outcome, ~known).values())
    return roc_auc_score(outcome, score), wrong[1, 0] / wrong[1, 1], wrong[0, 0] / wrong[0, 1], adversary


def adult():
    heading(f"Adult by sex, means of {SPLITS} splits", "Tool", "Model AUC", "FNR ratio", "FPR ratio", "Adversary's AUC")
    data = plain("adult")
    for name, tool in TOOLS.items():
        line(name, *np.mean([figures(tool, data, seed) for seed in range(SPLITS)], axis=0).tolist())


if __name__ == "__main__":
    main({"adult": adult}, ["aif360", "fairlearn"])
