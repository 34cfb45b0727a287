"""`describe`: what an analyst should know about the data before choosing a technique."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand_curator.certificate.proxies import proxies
from evenhand_curator.certificate.rehearsal import REFERENCE_MODELS
from evenhand_curator.certificate.view import Sides
from evenhand_curator.dataset.people import People
from evenhand_curator.reading.kinds import floats, kind_of
from evenhand_curator.study.distributions import Parts, common_items, correlations, distribution, is_yes_no
from evenhand_curator.study.drivers import Drivers
from evenhand_curator.study.figures import Description, GroupSize
from evenhand_curator.study.plan import BASELINE, dealt
from evenhand_curator.study.regression import decomposition, nested_regressions
from evenhand_curator.study.reportable import Reportable
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.progress import step, track
from evenhand_shared.records import Array

_ROWS, _VALUES = 200_000, 10_000_000
_MOST_GROUPS, _MOST_DISTRIBUTIONS, _MOST_NUMBERS, _MOST_ITEMS = 4, 6, 4, 10


def description(people: People, outcome: Array, reference: str | None, setup: Setup) -> Description:
    with step("Describing the data"):
        sample = people.sample("description", min(_ROWS, _VALUES // people.features.shape[1]))
        is_sample = len(sample) < len(people)
        shown = _largest_groups(Reportable.of(people[sample], outcome[sample], reference, setup.policy))
        people, outcome, groups = shown.people, shown.outcome, shown.groups
        baseline, half = Sanitiser.fit(BASELINE, people, outcome, setup), dealt(people, outcome, 2, "description") == 1
        released = baseline.apply(people)
        features = released[people.features.columns]
        drivers = {
            model: Drivers.of(model, released, outcome, half, setup.seed)
            for model in track(REFERENCE_MODELS, "Explaining")
        }
        ranked = [name for name in drivers[REFERENCE_MODELS[0]].importance.index if name in features]
        parts = Parts(groups.names, 2 * groups.codes + outcome, people.person, setup.policy.min_cell)
        spread = [name for name in ranked if not is_yes_no(features[name])][:_MOST_DISTRIBUTIONS]
        numbers = features[_safe_numbers(features, ranked, parts)]
        targets = {"outcome": outcome.astype(float), "score": drivers[REFERENCE_MODELS[0]].score}
        others = [group for group in range(len(groups.names)) if group != shown.reference]
        training, judged = Sides.split(people, outcome, half).views(baseline)
        return Description(
            is_sample=is_sample,
            reference=groups.names[shown.reference],
            groups={
                name: GroupSize(rows=int(rows.sum()), outcome_share=float(outcome[rows].mean()))
                for name, rows in zip(groups.names, groups.codes == np.arange(len(groups.names))[:, None], strict=True)
            },
            left_out=shown.left_out,
            distributions={name: found for name in spread if (found := distribution(features[name], parts))},
            items=common_items(features, parts, _MOST_ITEMS),
            correlations=correlations(numbers, parts),
            proxies=proxies(training.without(baseline.protected), judged.without(baseline.protected), setup),
            regressions=nested_regressions(numbers, groups, shown.reference, outcome, people.person),
            decomposition={
                groups.names[group]: decomposition(
                    features, groups.codes == group, groups.codes == shown.reference, targets
                )
                for group in others
            },
            shap={model: own.figures(shown, others) for model, own in drivers.items()},
        )


def _largest_groups(shown: Reportable) -> Reportable:
    sizes = shown.groups.sizes().astype(float)
    sizes[shown.reference] = np.inf
    rows = np.flatnonzero(np.isin(shown.groups.codes, np.argsort(-sizes)[:_MOST_GROUPS]))
    groups = shown.groups[rows].present()
    return replace(
        shown,
        people=shown.people[rows],
        outcome=shown.outcome[rows],
        groups=groups,
        reference=groups.names.index(shown.groups.names[shown.reference]),
        left_out=[*shown.left_out, *(name for name in shown.groups.names if name not in groups.names)],
    )


def _safe_numbers(features: pd.DataFrame, ranked: list[str], parts: Parts) -> list[str]:
    """Where nearly everyone has one value, a coefficient would spell out how many have another."""
    names: list[str] = []
    for name in (name for name in ranked if kind_of(features[name]) != "category"):
        unusual = (floats(features[name]) != floats(features[name].mode(dropna=False))[0]).astype(np.intp)
        if len(names) < _MOST_NUMBERS and (unusual.mean() > 0.5 or parts.is_safe(unusual)):
            names.append(name)
    return names
