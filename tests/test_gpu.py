"""What can be fitted on a GPU is as good there as on the CPU, and the same every time."""

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import evenhand_curator as curator
import evenhand_vendor as vendor
from tests.registers import ROLES, SECRET, make_register

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

TABLE = make_register(40_000)
FEATURES, LABEL = TABLE.drop(columns=["citizen", "fell"]), TABLE["fell"].to_numpy()
TRAINING, NEW = slice(20_000), slice(20_000, None)


def on_the_gpu(work):
    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    result = work()
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before
    return result


@pytest.mark.parametrize("balance", ["blind", "group"])
def test_lfr(balance):
    def release(device):
        settings = curator.propose_settings(TABLE, **ROLES).overridden(technique="lfr", device=device)
        settings = settings.model_copy(update={"techniques": {"lfr": {"balance": balance}}})
        return curator.prepare(TABLE, settings, secret=SECRET)

    def auc(release):
        return release.certificate["fairness"]["models"]["lr"]["after"]["auc"]

    first, again, on_cpu = on_the_gpu(lambda: release("auto")), release("cuda"), release("cpu")
    assert first.bundle.equals(again.bundle)
    assert first.certificate["concealment"]["verdict"] == on_cpu.certificate["concealment"]["verdict"] == "pass"
    assert auc(first) == pytest.approx(auc(on_cpu), abs=0.01)


def test_the_network():
    def scores(device):
        model = vendor.fit(FEATURES[TRAINING][:4000], LABEL[TRAINING][:4000], "ffnn", device=device)
        return vendor.Classifier.model_validate_json(model.model_dump_json()).score(FEATURES[NEW])

    first = on_the_gpu(lambda: scores("auto"))
    assert np.array_equal(first, scores("cuda"))
    assert roc_auc_score(LABEL[NEW], first) == pytest.approx(roc_auc_score(LABEL[NEW], scores("cpu")), abs=0.01)
