"""A study and a description as their JSON files hold them."""

from datetime import date
from typing import Self

from pydantic import Field

from evenhand_curator.auditing.change import GroupChange
from evenhand_curator.auditing.curves import Curve
from evenhand_curator.auditing.figures import Judgement, Ratio
from evenhand_curator.auditing.shift import Shift
from evenhand_curator.certificate.choice import Reason
from evenhand_curator.certificate.concealment import ConcealmentFigures
from evenhand_curator.settings import About, Policy, Settings
from evenhand_curator.study.distributions import Correlations, Distribution
from evenhand_curator.study.drivers import Shap
from evenhand_curator.study.plan import Plan
from evenhand_curator.study.regression import Gap, Regression
from evenhand_shared.records import Record


class Heading(Record):
    """What a study or description is of."""

    outcome: str
    positive: str
    protected: list[str]
    date: str
    all_rows: bool
    policy: Policy
    about: About

    @classmethod
    def of(cls, settings: Settings, all_rows: bool) -> Self:
        roles = settings.roles
        return cls(
            outcome=roles.outcome,
            positive=roles.positive,
            protected=roles.protected,
            date=date.today().isoformat(),
            all_rows=all_rows,
            policy=settings.policy,
            about=settings.about,
        )


class GroupSize(Record):
    rows: int
    outcome_share: float


class Description(Record):
    findings: list[str] = []
    is_sample: bool
    reference: str
    groups: dict[str, GroupSize]
    left_out: list[str]
    distributions: dict[str, Distribution]
    items: dict[str, dict[str, dict[str, float]]]
    """By yes/no column, group and outcome: the share who have it."""
    correlations: Correlations
    proxies: dict[str, float]
    regressions: list[Regression]
    decomposition: dict[str, dict[str, Gap]]
    """By group, for the outcome and for the score."""
    shap: dict[str, Shap]


class DescriptionFigures(Heading, Description):
    pass


class Spread(Record):
    mean: float
    sd: float


class SpreadOverFolds(Record):
    auc: Spread | None
    groups: dict[str, dict[str, Spread | None]]


class MeanGroupChange(GroupChange):
    """In people, as a mean over the repeats, and in mean score."""

    mean_score: dict[str, float] | None


class MeanChange(Record):
    groups: dict[str, MeanGroupChange]
    beyond_chance: Shift
    before: Judgement = Field(exclude=True)
    """The baseline with as many flagged, which the findings compare with."""
    findings: list[str] = []


class ModelResult(Judgement):
    unequal: bool
    cost: float
    """Missed people and false alarms per 1,000, in false alarms: at the capacity, or else at the best threshold."""
    balanced_accuracy: float
    scores: dict[str, Curve]
    spread_over_folds: SpreadOverFolds
    change: MeanChange | None = None


class Disagreement(Record):
    """How often models give the same person different decisions."""

    any: float
    pairs: dict[str, float]


class TechniqueResult(Record):
    concealment: ConcealmentFigures
    conceals_by_construction: bool
    fidelity: float
    uses_group: bool
    uses_chance: bool
    allowed: bool
    """By the policy, in every fold."""
    models: dict[str, ModelResult]
    disagreement: Disagreement


class DiLevel(Record):
    level: float
    auc: float | None
    adversary_auc: float | None
    ratios: dict[str, dict[str, Ratio]]


class Recommendation(Record):
    technique: str | None
    model: str | None
    ground: Reason
    reason: str = ""
    """The ground in words."""


class Design(Plan):
    seed: int


class StudyFigures(Heading):
    findings: list[str] = []
    biased: bool
    recommendation: Recommendation
    plan: Design
    rows: int
    left_out: list[str]
    results: dict[str, TechniqueResult]
    in_processing: ModelResult | None
    """A vendor who is trusted with the group."""
    di_levels: list[DiLevel]
    description: Description
