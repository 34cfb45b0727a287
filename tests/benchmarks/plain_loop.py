"""The 2021 study as a plain loop over scikit-learn, torch, XGBoost and AIF360, one fold at a time."""

import numpy as np
import pandas as pd
import torch
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from torch import nn
from xgboost import XGBClassifier

NUMBERS = ["Age", "NumberAts", "LoanPeriod"]


def as_matrix(register):
    matrix = pd.get_dummies(register.drop(columns=["CitizenId", "Fall"]), dtype=float).astype(float)
    matrix[NUMBERS] = (matrix[NUMBERS] - matrix[NUMBERS].mean()) / matrix[NUMBERS].std()
    return matrix


def mitigated(technique, matrix, label):
    from aif360.algorithms.preprocessing import DisparateImpactRemover
    from aif360.datasets import BinaryLabelDataset
    from aif360.sklearn.preprocessing import LearnedFairRepresentations

    if technique == "none":
        return matrix, label
    if technique == "swap":
        return pd.concat([matrix, matrix.assign(Gender=1 - matrix["Gender"])]), np.tile(label, 2)
    result = matrix.drop(columns="Gender")
    if technique == "di":
        frame = matrix[[*NUMBERS, "Gender"]].assign(label=label)
        dataset = BinaryLabelDataset(df=frame, label_names=["label"], protected_attribute_names=["Gender"])
        result[NUMBERS] = DisparateImpactRemover().fit_transform(dataset).features[:, : len(NUMBERS)]
    if technique == "lfr":
        numbers = matrix.set_index("Gender")[NUMBERS]
        result[NUMBERS] = LearnedFairRepresentations("Gender", random_state=0).fit_transform(numbers, label).to_numpy()
    return result, label


def network_scores(rows, label, unseen):
    layers = []
    for inputs in (rows.shape[1], 500, 500, 500, 500):
        layers += [nn.Linear(inputs, 500), nn.ReLU(), nn.BatchNorm1d(500), nn.Dropout(0.4)]
    network = nn.Sequential(*layers, nn.Linear(500, 1), nn.Flatten(0))
    optimiser = torch.optim.Adam(network.parameters(), lr=0.001, weight_decay=0.05)
    rows, label, unseen = (torch.tensor(values, dtype=torch.float32) for values in (rows, label, unseen))
    for _ in range(400):
        for batch in (batch for batch in torch.randperm(len(rows)).split(40) if len(batch) > 1):
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(network(rows[batch]), label[batch]).backward()
            optimiser.step()
    return network.eval()(unseen).detach().numpy()


def scores(model, rows, label, unseen):
    if model == "ffnn":
        return network_scores(rows, label, unseen)
    classifier = {
        "lr": LogisticRegression(max_iter=1000, class_weight="balanced"),
        "svm": CalibratedClassifierCV(SVC(class_weight="balanced"), ensemble=False),
        "rf": RandomForestClassifier(100),
        "xgboost": XGBClassifier(n_estimators=400, learning_rate=0.1, scale_pos_weight=(1 - label).sum() / label.sum()),
    }[model]
    return classifier.fit(rows, label).predict_proba(unseen)[:, 1]
