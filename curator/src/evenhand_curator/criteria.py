"""What must be equal between the groups."""

from dataclasses import dataclass

from evenhand_curator.choices import CriterionName


@dataclass(frozen=True)
class Criterion:
    """A condition on the decision Ŷ, the outcome Y and the group A."""

    term: str
    """The literature's name, as an audit's list of named criteria has it."""
    judged_rates: tuple[str, ...]
    """A rate and its complement stand side by side: they are one test."""
    told_rates: tuple[str, ...]
    """One of each test, the one that people speak of."""
    moment: str
    """Its class in `fairlearn.reductions`."""
    is_given_outcome: bool = True
    """Whether it compares only people with the same outcome."""


CRITERIA: dict[CriterionName, Criterion] = {
    # Ŷ ⊥ A | Y
    "error-rates": Criterion("equalised_odds", ("tpr", "fnr", "fpr", "tnr"), ("fnr", "fpr"), "EqualizedOdds"),
    # Ŷ ⊥ A | Y = 1
    "equal-opportunity": Criterion("equal_opportunity", ("tpr", "fnr"), ("fnr",), "TruePositiveRateParity"),
    # Ŷ ⊥ A
    "parity": Criterion(
        "statistical_parity", ("selection",), ("selection",), "DemographicParity", is_given_outcome=False
    ),
}
