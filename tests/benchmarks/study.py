"""`curator study`: its speed against a plain loop, its accuracy, and its honesty."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import evenhand_vendor
from evenhand_curator import compare, propose_settings, read_table
from evenhand_curator.air.synthetic import synthetic_register
from evenhand_curator.study.presets import STUDY_PRESETS
from evenhand_vendor.catalogue import MODELS
from tests.benchmarks import plain_loop
from tests.benchmarks.harness import heading, line, main, run, timed
from tests.real_tables import TABLES

ROLES = {"outcome": "Fall", "positive": 1, "protected": "Gender", "reference": 1, "person": "CitizenId"}
FITS, CORES, NETWORKS = 50, 2, 4
COMPAS_COLUMNS = [
    "age",
    "race",
    "sex",
    "c_charge_degree",
    "c_charge_desc",
    "juv_fel_count",
    "juv_misd_count",
    "priors_count",
    "is_recid",
]
PUBLISHED = {
    "lr": (76.3, 46, 53.6, 27.3),
    "svm": (70.9, 44.8, 46.9, 24.9),
    "rf": (69.5, 42.4, 52.3, 29.3),
    "ffnn": (67, 38.5, 41.3, 19.2),
}
QUICK_MODELS = [model for model in MODELS if model != "ffnn"]


def plain_fold(matrix, label, known):
    for technique in STUDY_PRESETS["air"].techniques:
        rows, labels = plain_loop.mitigated(technique, matrix[known], label[known])
        for model in QUICK_MODELS:
            plain_loop.scores(model, rows.to_numpy(), labels, matrix[~known][rows.columns].to_numpy())


def network_trial(rows, unseen, preset):
    """Seconds to fit the network on one core, and its AUC."""
    features, unseen_features = (part.drop(columns=["CitizenId", "Fall"]) for part in (rows, unseen))
    with threadpool_limits(1):
        seconds, model = timed(lambda: evenhand_vendor.fit(features, rows["Fall"], "ffnn", preset=preset))
    return seconds, roc_auc_score(unseen["Fall"], model.score(unseen_features))


def networks(rows):
    """By preset, the mean of `network_trial`. One fold's AUC is too noisy, so many more people judge."""
    register = synthetic_register(40_000).register
    part = register["CitizenId"].factorize()[0] % (len(register) // rows)
    unseen = register[part >= NETWORKS]
    return {
        preset: np.mean(
            Parallel(CORES)(delayed(network_trial)(register[part == one], unseen, preset) for one in range(NETWORKS)),
            axis=0,
        )
        for preset in ("default", "air")
    }


def speed():
    register = synthetic_register().register
    with tempfile.TemporaryDirectory() as folder:
        register.to_csv(Path(folder, "register.csv"), index=False)
        run(folder, "curator", "init", "register.csv", *(f"--{key}={value}" for key, value in ROLES.items()))
        default = run(
            folder, "curator", "study", "--all-rows", f"--techniques={','.join(STUDY_PRESETS['air'].techniques)}"
        )
        air = run(
            folder,
            "curator",
            "study",
            "--all-rows",
            "--preset=air",
            f"--models={','.join(QUICK_MODELS)}",
            "--repeats=2",
        )

    matrix, label = plain_loop.as_matrix(register), register["Fall"].to_numpy()
    fold = register["CitizenId"].factorize()[0] % 5
    quick, _ = timed(lambda: [plain_fold(matrix, label, fold != one) for one in range(2)])
    torch.set_num_threads(CORES)
    network, _ = timed(
        lambda: plain_loop.scores("ffnn", matrix[fold > 0].to_numpy(), label[fold > 0], matrix[:2].to_numpy())
    )
    ours = networks(np.count_nonzero(fold > 0))
    # Six networks' worth in each fold, since swap doubles the rows.
    loop = FITS * (quick / 2 + 6 * network)
    preset = 5 * air.seconds + FITS * 6 * ours["air"][0] / CORES
    heading("5 techniques × 5 models × 50 fits on 2,144 synthetic rows", "Way", "Seconds", "Times faster")
    line(f"Plain loop, extrapolated from 2 folds and one network ({network:.0f} s)", f"{loop:,.0f}", 1)
    line(f"`--preset air`, extrapolated from 10 folds, {NETWORKS} networks", f"{preset:,.0f}", f"{loop / preset:.1f}")
    line("Default models, measured", f"{default.seconds:,.0f}", f"{loop / default.seconds:.0f}")

    heading("AUC under `none`", "Model", "Default", "air")
    for model in QUICK_MODELS:
        line(model, *(one.output["results"]["none"]["models"][model]["auc"] for one in (default, air)))
    line(f"ffnn, {NETWORKS} fits judged on fresh people", *(float(auc) for _, auc in ours.values()))


def compas():
    table = read_table(TABLES["compas"].path, COMPAS_COLUMNS).frame[COMPAS_COLUMNS].astype(str)
    settings = propose_settings(table, outcome="is_recid", positive=1, protected="race")
    heading(
        "COMPAS: TPR / FPR of African-American, then Caucasian defendants",
        "Model",
        "Ours",
        "Published",
        "Largest distance",
    )
    for preset, models in (("air", ["lr", "svm", "rf"]), ("default", list(PUBLISHED))):
        results = compare(table, settings, techniques=["none"], models=models, repeats=2, preset=preset)["results"][
            "none"
        ]["models"]
        for model, cell in results.items():
            ours = [
                100 * cell["groups"][group]["rates"][rate]["value"]
                for group in ("African-American", "Caucasian")
                for rate in ("tpr", "fpr")
            ]
            texts = (" / ".join(f"{rate:.1f}" for rate in rates) for rates in (ours, PUBLISHED[model]))
            line(f"{model}, {preset}", *texts, f"{np.abs(np.subtract(ours, PUBLISHED[model])).max():.1f}")


def called_biased(rows, seed, biased, **plan):
    register = synthetic_register(rows, seed, biased=biased).register
    if not biased:  # fewer columns, to fit 200 studies into minutes
        register = register[["CitizenId", "Gender", "Age", "NumberAts", "LoanPeriod", "Ats_Nødalarmsystemer", "Fall"]]
    result = compare(register, propose_settings(register, **ROLES), jobs=1, techniques=["none"], **plan)
    return result["biased"], result["results"]["none"]["models"]["xgboost"]["groups"]["0"]["ratios"]["fnr"]["value"]


def honesty():
    heading("Studies of `none` with lr and xgboost, 5 folds × 2", "Tables", "Rows", "Mean FNR ratio", "Called biased")
    for name, count, rows, biased in (("No bias", 200, 2_144, False), ("Planted bias", 6, 20_000, True)):
        found = Parallel(CORES)(
            delayed(called_biased)(rows, seed, biased, models=["lr", "xgboost"], repeats=2) for seed in range(count)
        )
        called, ratio = np.nanmean(np.array(found, float), axis=0)
        line(f"{name}, {count}", f"{rows:,}", f"{ratio:.2f}", f"{called:.1%}")


if __name__ == "__main__":
    main({"speed": speed, "compas": compas, "honesty": honesty}, ["scikit-learn", "torch", "aif360"])
