"""The peer of the default `curator prepare`: read the file, and only fit Fairlearn's reduction on XGBoost."""

import sys

import pandas as pd
from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient
from xgboost import XGBClassifier

if __name__ == "__main__":
    path, outcome, protected, *unused = sys.argv[1:]
    table = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path)
    features = table.drop(columns=[outcome, protected, *unused])
    # Categories as their codes, which is the quickest for the trees.
    numbers = features.apply(lambda column: column if column.dtype.kind in "biuf" else pd.factorize(column)[0])
    trees = XGBClassifier(n_estimators=100, max_depth=5)
    reduction = ExponentiatedGradient(trees, EqualizedOdds(difference_bound=0.005))
    reduction.fit(numbers.to_numpy("float32"), table[outcome].astype(int), sensitive_features=table[protected])
