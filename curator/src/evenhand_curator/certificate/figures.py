"""The certificate as `report.json` holds it."""

from evenhand_curator.auditing.change import Change
from evenhand_curator.auditing.figures import Judgement
from evenhand_curator.certificate.concealment import ConcealmentFigures
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record


class WithProxies(ConcealmentFigures):
    proxies: dict[str, float]


class AgainstDrop(WithProxies):
    drop: WithProxies


class ZemelMeasures(Record):
    accuracy: float | None
    discrimination: float | None
    consistency: float | None


class Rehearsed(Record):
    """One reference model, on the data as it was and on the bundle."""

    before: Judgement
    after: Judgement
    change: Change
    measures: dict[str, ZemelMeasures]


class Fairness(Record):
    verdict: Verdict
    model: str
    """The one of the `models` that gives the verdict."""
    models: dict[str, Rehearsed]


class CertificateFigures(Record):
    verdict: Verdict
    concealment: AgainstDrop
    fairness: Fairness
    any_model_bound: float | None
    bound_covers: list[str]
    """The groups between which the bound holds."""
    fidelity: float
    fidelity_by_column: dict[str, float]
    changed_by_group: float
    changed_by_chance: float
    matched_share: float
