"""Linear probability models: nested regressions, and the Blinder-Oaxaca decomposition of a gap."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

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


def least_squares(design: Array, target: Array, person: Array) -> tuple[Array, Array]:
    """Coefficients, and their covariance with the person as the unit."""
    inverse = np.linalg.pinv(design.T @ design, hermitian=True)
    coefficients = inverse @ design.T @ target
    scores = design * (target - design @ coefficients)[:, None]
    by_person = np.column_stack([np.bincount(person, column) for column in scores.T])
    (rows, terms), people = design.shape, len(by_person)
    correction = people / (people - 1) * (rows - 1) / max(rows - terms, 1)
    return coefficients, correction * inverse @ (by_person.T @ by_person) @ inverse


def nested_regressions(
    numbers: pd.DataFrame, groups: Groups, reference: int, outcome: Array, person: Array
) -> list[Regression]:
    """The outcome on the group; then also on the standardised `numbers`; then also on their products."""
    members = [
        (name, (groups.codes == place).astype(float)) for place, name in enumerate(groups.names) if place != reference
    ]
    columns = [(name, _standardised(floats(column))) for name, column in numbers.items()]
    products = [(f"{group} × {name}", member * column) for group, member in members for name, column in columns]
    terms, models = [("", np.ones(len(outcome)))], []
    for step, added in (("group", members), ("columns", columns), ("interactions", products)):
        if not added:
            break
        terms = terms + added
        design = np.column_stack([values for _, values in terms])
        coefficients, covariance = least_squares(design, outcome.astype(float), person)
        errors, new = np.sqrt(np.diag(covariance).clip(1e-300)), slice(-len(added), None)
        wald = coefficients[new] @ np.linalg.pinv(covariance[new, new]) @ coefficients[new]
        estimates = [
            Term(
                term=name,
                coefficient=float(value),
                error=float(error),
                p=number(2 * ndtr(-abs(value) / error)),
            )
            for (name, _), value, error in zip(terms, coefficients, errors, strict=True)
        ]
        models.append(Regression(adds=step, p_of_added=number(chdtrc(len(added), wald)), terms=estimates))
    return models


def decomposition(features: pd.DataFrame, member: Array, reference: Array, targets: dict[str, Array]) -> dict[str, Gap]:
    """Each target's gap: what the columns explain at the reference group's slopes, and the rest."""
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
