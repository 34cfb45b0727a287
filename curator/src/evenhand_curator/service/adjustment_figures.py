"""What an audit says of the thresholds that `adjust` fitted."""

from evenhand_curator.auditing.result import AuditFigures
from evenhand_curator.choices import Goal
from evenhand_shared.records import Record


class Threshold(Record):
    threshold: float
    chance: float


class Cost(Record):
    """Per 1,000 people."""

    missed: float
    false_alarms: float


class AdjustmentFigures(Record):
    goal: Goal
    thresholds: dict[str, list[Threshold]]
    unfitted: list[str]
    per_1000: dict[str, Cost | None]


class AdjustedFigures(AuditFigures):
    adjustment: AdjustmentFigures
