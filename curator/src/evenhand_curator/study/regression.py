"""Linear probability models: nested regressions, and the Blinder-Oaxaca decomposition of a gap."""

import warnings

import numpy as np
import pandas as pd
lazy from statsmodels.regression.linear_model import OLS  # type: ignore[import-untyped, unused-ignore]
lazy from statsmodels.tools.sm_exceptions import ModelWarning  # type: ignore[import-untyped, unused-ignore]

from evenhand_curator.auditing.figures import number
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.reading.kinds import floats, kind_of
from evenhand_shared.records import Array, Record

_MOST_LEVELS = 8


class Term(Record):
    term: str
    coefficient: float
    error: float
    p: float | None


class Regression(Record):
    adds: str
    p_of_added: float | None
    terms: list[Term]


class Gap(Record):
    gap: float
    explained: float
    unexplained: float
    columns: dict[str, float]


def nested_regressions(
    numbers: pd.DataFrame, groups: Groups, reference: int, outcome: Array, person: Array
) -> list[Regression]:
    """The outcome on the group; then also on the standardised `numbers`; then also on their products.

    Each is least squares, β = (XᵀX)⁻¹Xᵀy. One person's rows are not independent, so the covariance is
    c (XᵀX)⁻¹ Σ sₚsₚᵀ (XᵀX)⁻¹, where sₚ = Xₚᵀ(yₚ - Xₚβ) is over the rows of person p. With G people, n rows and k
    terms, c = G / (G - 1) · (n - 1) / (n - k). Wald's test says whether the terms that a step adds are all zero.
    """
    members = [
        (name, (groups.codes == place).astype(float)) for place, name in enumerate(groups.names) if place != reference
    ]
    columns = [(name, _standardised(floats(column))) for name, column in numbers.items()]
    products = [(f"{group} × {name}", member * column) for group, member in members for name, column in columns]
    terms, models = [("", np.ones(len(outcome)))], []
    for step, added in (("group", members), ("columns", columns), ("interactions", products)):
        added = [(name, values) for name, values in added if values.any()]
        terms = terms + added
        if not added or len(terms) >= len(outcome):
            break
        models.append(_regression(step, terms, len(added), outcome, person))
    return models


def _regression(step: str, terms: list[tuple[str, Array]], added: int, outcome: Array, person: Array) -> Regression:
    names, columns = zip(*terms, strict=True)
    # Columns that repeat each other are common in a register. They share one effect, and count once in the test.
    with warnings.catch_warnings(action="ignore", category=ModelWarning), np.errstate(all="ignore"):
        model = OLS(outcome.astype(float), np.column_stack(columns), hasconst=True)
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": person.astype(int)})
        p_of_added = fit.wald_test(np.eye(len(names))[-added:], scalar=True).pvalue
        estimates = [
            Term(term=name, coefficient=float(value), error=float(error), p=number(p))
            for name, value, error, p in zip(names, fit.params, np.nan_to_num(fit.bse), fit.pvalues, strict=True)
        ]
    return Regression(adds=step, p_of_added=number(p_of_added), terms=estimates)


def decomposition(features: pd.DataFrame, member: Array, reference: Array, targets: dict[str, Array]) -> dict[str, Gap]:
    """Each target's gap: what the columns explain at the reference group's slopes, and the rest.

    With β the least-squares slopes in the reference group r, the gap of group g is
    ȳ_g - ȳ_r = (x̄_g - x̄_r)·β + unexplained. A column's part is the sum over its own terms of the first product.
    """
    blocks = {name: _terms(column) for name, column in features.items()}
    design, stacked = np.hstack(list(blocks.values())), np.column_stack(list(targets.values()))
    centred = design[reference] - design[reference].mean(axis=0)
    slopes = np.linalg.pinv(centred.T @ centred, hermitian=True, rcond=1e-10) @ (centred.T @ stacked[reference])
    explained = (design[member].mean(axis=0) - design[reference].mean(axis=0))[:, None] * slopes
    by_column = np.add.reduceat(explained, np.cumsum([0, *(block.shape[1] for block in blocks.values())])[:-1])
    # What is left is how far the group lies from what the reference group's model predicts for it.
    predicted = stacked[reference].mean(axis=0) + (design[member] - design[reference].mean(axis=0)) @ slopes
    unexplained = (stacked[member] - predicted).mean(axis=0)
    return {
        name: Gap(
            gap=float(target[member].mean() - target[reference].mean()),
            explained=float(by_column[:, place].sum()),
            unexplained=float(unexplained[place]),
            columns=dict(
                sorted(zip(blocks, by_column[:, place].tolist(), strict=True), key=lambda item: -abs(item[1]))
            ),
        )
        for place, (name, target) in enumerate(targets.items())
    }


def _terms(column: pd.Series) -> Array:
    if kind_of(column) != "category":
        return _standardised(floats(column))[:, None]
    codes = column.array.codes
    common = np.argsort(-np.bincount(codes.astype(np.intp) + 1), kind="stable")[:_MOST_LEVELS] - 1
    return (codes[:, None] == common).astype(float)


def _standardised(values: Array) -> Array:
    known = values[~np.isnan(values)]
    return np.nan_to_num((values - known.mean()) / (known.std() or 1)) if len(known) else np.zeros(len(values))
