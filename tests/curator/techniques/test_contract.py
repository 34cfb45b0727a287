"""One contract for every technique."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand_curator.catalogue import TECHNIQUES
from evenhand_curator.dataset.register import read_people
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.proposing.proposal import propose_settings
from evenhand_curator.reading.table import Table
from evenhand_curator.release.preparation import Draft, History
from evenhand_curator.settings import Policy
from evenhand_curator.techniques.base import Setup, technique_settings
from evenhand_curator.techniques.sanitiser import Sanitiser
from tests.registers import ROLES, SECRET, as_people, make_register

VARIANTS = {name: (name, {}) for name in TECHNIQUES} | {
    "di, partial": ("di", {"level": 0.5}),
    "lfr, soft": ("lfr", {"release": "soft"}),
    "lfr, group": ("lfr", {"balance": "group"}),
    "lfr, blind, numeric": ("lfr", {"balance": "blind", "columns": "numeric"}),
    "lfr, blind": ("lfr", {"balance": "blind"}),
    "lfr, 2021": ("lfr", {"release": "soft", "columns": "numeric", "prototypes": 5, "fairness": 50}),
}
TABLE = make_register(1200, groups=("F", "X", "M")).assign(alone=lambda table: table["age"] % 2 == 0)
TABLE.loc[:1, "gender"] = "tiny"
TABLE.loc[1000:, "citizen"] = TABLE["citizen"][:200].to_numpy()
SETTINGS = propose_settings(TABLE, **ROLES)
PEOPLE, OUTCOME = as_people(TABLE)


def setup_for(variant, criterion="error-rates"):
    name, own = VARIANTS[variant]
    return name, Setup(Policy(criterion=criterion), tuple(technique_settings({name: own} if own else {}).values()))


def fit(variant, people=PEOPLE, outcome=OUTCOME, criterion="error-rates"):
    name, setup = setup_for(variant, criterion)
    return Sanitiser.fit(name, people, outcome, setup)


@pytest.fixture(scope="module", params=VARIANTS)
def variant(request):
    return request.param


@pytest.fixture(scope="module")
def sanitiser(variant):
    return fit(variant)


def test_the_fit_repeats_whatever_the_row_order(variant, sanitiser):
    order = np.random.default_rng(0).permutation(len(PEOPLE))
    assert fit(variant, PEOPLE[order], OUTCOME[order]).to_json() == sanitiser.to_json()


def test_a_row_is_released_the_same_alone_or_in_any_batch(sanitiser):
    whole = sanitiser.apply(PEOPLE)
    for rows in ([7], [0], np.random.default_rng(0).permutation(300)):
        pd.testing.assert_frame_equal(sanitiser.apply(PEOPLE[np.array(rows)]), whole.iloc[rows].reset_index(drop=True))


def test_training_rows_are_released_the_same_beside_any_others(sanitiser):
    trains = PEOPLE.draw("side") < 0.7
    released = sanitiser.release(PEOPLE, OUTCOME, trains)
    for side in (True, False):
        rows = (released.twin == 0) & (trains[released.origin] == side)
        alone = sanitiser.apply(PEOPLE[released.origin[rows]], trains=side)
        pd.testing.assert_frame_equal(released.features[rows].reset_index(drop=True), alone)


def test_it_is_stored_and_loaded(sanitiser):
    loaded = Sanitiser.from_json(sanitiser.to_json(), "stored")
    pd.testing.assert_frame_equal(loaded.apply(PEOPLE), sanitiser.apply(PEOPLE))


def test_features_keep_their_names(sanitiser):
    protected = ["gender"] if sanitiser.name in ("none", "swap") else []
    carried = [name for name in SETTINGS.features if name not in sanitiser.technique.left_out]
    assert list(sanitiser.apply(PEOPLE)) == [*carried, *protected]


def test_missing_values_and_unseen_categories_and_groups(sanitiser):
    new = TABLE[:3].assign(
        aid=["hoist", None, "CANE "], gender=["new", None, "f"], age=[np.nan, 200, -5], height=np.nan
    )
    people = read_people(Table.of(new), SETTINGS, sanitiser.protected, sanitiser.group_names, Secret(SECRET))
    released = sanitiser.apply(people)
    assert len(released) == 3
    assert not released.astype(str).isin(["hoist", "new"]).any(axis=None)


def test_its_traits_are_true(sanitiser):
    whole, traits = sanitiser.apply(PEOPLE), sanitiser.traits
    regrouped = replace(PEOPLE, group=PEOPLE.group[::-1], protected=PEOPLE.protected[::-1].reset_index(drop=True))
    assert sanitiser.apply(regrouped).equals(whole) != traits.uses_group
    redrawn = sanitiser.apply(replace(PEOPLE, secret=Secret(b"another")))
    assert redrawn.equals(whole) != traits.uses_chance
    assert (len(whole.drop_duplicates()) > 32) == traits.matchable


def test_the_traits_that_the_settings_decide_are_foreseen(variant, sanitiser):
    name, setup = setup_for(variant)
    if variant != "lfr":  # its default lets the table decide
        assert type(sanitiser.technique).foreseen(TECHNIQUES[name].traits, setup) == sanitiser.traits


def test_parity_works_too(variant):
    assert len(fit(variant, criterion="parity").apply(PEOPLE)) == len(PEOPLE)


def test_a_handful_of_rows_is_enough(variant):
    rows = np.concatenate([np.flatnonzero(outcome == OUTCOME)[:5] for outcome in (0, 1)])
    assert len(fit(variant, PEOPLE[rows], OUTCOME[rows]).apply(PEOPLE)) == len(PEOPLE)


@pytest.mark.parametrize("name", [*TECHNIQUES, "auto"])
def test_labels_are_untouched_and_held_back_outcomes_change_nothing(name):
    table = make_register(1600)
    settings = propose_settings(table, **ROLES).overridden(technique=name)
    first = Draft.of(table, settings, Secret(SECRET), History())
    flipped = table.assign(fell=np.where(first.held_back, 1 - table["fell"], table["fell"]))
    second = Draft.of(flipped, settings, Secret(SECRET), History(split=first.split))

    def by_source(release):
        rows = release.bundle.drop(columns="row_id").join(release.rows[["source_row", "twin"]])
        return rows.sort_values(["source_row", "twin"], ignore_index=True)

    released = by_source(first.finish())
    pd.testing.assert_frame_equal(by_source(second.finish()), released)
    training = released[released["split"] == "train"]
    assert list(training["label"]) == list(table["fell"][training["source_row"]])
