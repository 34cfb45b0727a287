"""Adversaries who hold several deliveries about the same people: two releases, or a year of batches.

They are never told which rows belong together. They pair the rows that are most alike, and are then told the true
groups of some people, as the certificate's adversaries are.
"""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from evenhand_curator import prepare
from tests.benchmarks.adversary import attack
from tests.benchmarks.harness import heading, line, main
from tests.registers import ROLES, make_register

SET_UPS = 3


def as_sent(sent, rows):
    """The features in the vendor's order, indexed by the register's row, which only the judging uses."""
    return sent.drop(columns=["row_id", "split", "label"]).set_axis(rows["source_row"].to_numpy())


def as_points(features):
    """Each column on a scale of its own, so that releases in other units can be compared."""
    points = pd.get_dummies(features, dummy_na=True, dtype=float).astype(float)
    return ((points - points.mean()) / points.std()).fillna(0)


def partners(one, other, kinds):
    """For each row of `one`, a place in `other`: the likeliest pairing among rows of the same kind, such as label."""
    points = as_points(one).align(as_points(other), join="inner", axis=1)
    found = np.empty(len(one), int)
    for kind in np.unique(kinds):
        here, there = (np.flatnonzero(kinds[rows.index] == kind) for rows in (one, other))
        distances = cdist(points[0].iloc[here], points[1].iloc[there], "sqeuclidean")
        found[here] = there[linear_sum_assignment(distances)[1]]
    return found


def recovered(features, table, judged):
    rows = features.index
    attacks = attack(features, table["gender"].to_numpy()[rows], table["fell"].to_numpy()[rows], judged[rows])
    return max(auc for auc, _ in attacks.values())


def with_two_releases(table, first, second):
    """The share of rows that are paired rightly, and the adversary's AUC from the first release and from the pairs."""
    one, other = (as_sent(release.bundle, release.rows) for release in (first, second))
    judged = table.index.isin(first.rows.query("split == 'audit'")["source_row"])
    other = other.iloc[partners(one, other, np.where(judged, 2, table["fell"]))]
    numbers = one.select_dtypes("number").columns.intersection(other.select_dtypes("number").columns)
    moved = one[numbers].astype(float) - other[numbers].to_numpy(float, na_value=np.nan)
    pairs = pd.concat([one, other.set_axis(one.index), moved], axis=1, keys=range(3))
    return float(np.mean(other.index == one.index)), recovered(one, table, judged), recovered(pairs, table, judged)


def a_year_of(people, seed=0):
    """Twelve screenings of the same people, whose frailty drifts and who each have a birthday."""
    random, birthday = np.random.default_rng(seed), np.random.default_rng(seed + 1).integers(0, 12, len(people))
    drift = random.normal(0, 0.05, (12, len(people))).cumsum(axis=0)
    return [
        people.assign(frailty=(people["frailty"] + drift[month]).round(2), age=people["age"] + (month > birthday))
        for month in range(12)
    ]


def with_twelve_batches(people, batches, *, is_told_who=False):
    """As `with_two_releases`, following each row from month to month. Its mean and spread over the year are used."""
    first, *later = (as_sent(batch.batch, batch.rows) for batch in batches)
    year = [first]
    for month in later:
        found = month.index.get_indexer(first.index) if is_told_who else partners(year[-1], month, people.index * 0)
        year.append(month.iloc[found])
    points = as_points(pd.concat(year)).to_numpy().reshape(len(year), len(first), -1)
    summary = pd.DataFrame(np.hstack([points.mean(axis=0), points.std(axis=0), points[0]]), first.index)
    judged = np.arange(len(people)) % 2 == 0
    followed = float(np.mean(year[-1].index == first.index))
    return followed, recovered(first, people, judged), recovered(summary, people, judged)


def two_releases():
    columns = "First", "Second", "Called matchable", "Paired rightly", "Adversary: one", "Adversary: both"
    heading(f"6,000 synthetic people, means of {SET_UPS} set-ups", *columns)
    pairs = [("lfr", "lfr"), ("lfr", "transport"), ("transport", "lfr"), ("transport", "transport"), ("di", "drop")]
    found, matchable = {pair: [] for pair in pairs}, {}
    for seed in range(SET_UPS):
        table, made = make_register(6000, seed), {}
        for pair in pairs:
            for own in enumerate(pair):
                if own not in made:
                    made[own] = prepare(table, technique=own[1], seed=own[0], secret=bytes([seed]), **ROLES)
            found[pair].append(with_two_releases(table, *(made[own] for own in enumerate(pair))))
            matchable[pair] = all(made[own].report["method"]["matchable"] for own in enumerate(pair))
    for pair in pairs:
        line(*pair, "yes" if matchable[pair] else "no", *np.mean(found[pair], axis=0).tolist())


def twelve_batches():
    columns = "Technique", "Followed rightly", "Adversary: one batch", "Twelve", "Twelve, if told who is who"
    heading(f"3,000 new synthetic people, means of {SET_UPS} set-ups", *columns)
    for technique in ("lfr", "optimized", "transport"):
        found = []
        for seed in range(SET_UPS):
            release = prepare(make_register(6000, seed), technique=technique, secret=bytes([seed]), **ROLES)
            people = make_register(3000, 100 + seed, first=50_000)
            batches = [release.transform(month.drop(columns="fell")) for month in a_year_of(people)]
            found.append(
                [*with_twelve_batches(people, batches), with_twelve_batches(people, batches, is_told_who=True)[2]]
            )
        line(technique, *np.mean(found, axis=0).tolist())


if __name__ == "__main__":
    main({"two-releases": two_releases, "twelve-batches": twelve_batches})
