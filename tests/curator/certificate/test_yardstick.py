import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from evenhand_curator import prepare, verify
from evenhand_curator.auditing.tally import Cases
from evenhand_curator.auditing.yardstick import Yardstick
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.settings import Policy
from evenhand_vendor import train
from tests.registers import ROLES, SECRET, make_register


def test_the_audit_sets_the_vendor_beside_the_rehearsal():
    release = prepare(make_register(4000), technique="drop", secret=SECRET, **ROLES)
    predictions = train(release.bundle).predict(release.bundle)
    rehearsed = release.certificate["fairness"]["models"]["xgboost"]["after"]["auc"]
    yardstick = verify(release, predictions).figures().yardstick
    assert (yardstick.vendor, yardstick.rehearsal_auc) == ("alike", pytest.approx(rehearsed, abs=0.001))

    noisy = (predictions["score"] + np.random.default_rng(1).random(len(predictions))) / 2
    figures = verify(release, predictions.assign(score=noisy, decision=(noisy >= 0.5).astype(int))).figures()
    assert f"less well than the curator's own rehearsal on the same bundle. The AUC is {figures.auc:.3f}" in " ".join(
        figures.findings
    )


def test_equally_good_models_are_told_apart_no_more_often_than_stated():
    random, told = np.random.default_rng(0), 0
    person = np.arange(1200) // 3
    for _ in range(300):
        outcome = (random.random(400) < 0.3).astype(int)[person]
        one, other = outcome + random.normal(size=400)[person] + random.normal(size=(2, 400))[:, person]
        yardstick = Yardstick.of(Cases(Groups(["F"], person * 0), outcome, outcome, one, person), other, Policy())
        told += yardstick.vendor != "alike"
    assert yardstick.vendor_auc == round(roc_auc_score(outcome, one), 3) and 5 <= told <= 24


def test_an_auc_from_merged_bins_is_the_only_one_shown():
    yardstick = Yardstick(rehearsal_auc=0.716, vendor_auc=0.716, vendor="alike")
    assert yardstick.beside(0.7162) == yardstick and yardstick.beside(0.706).vendor_auc is None
