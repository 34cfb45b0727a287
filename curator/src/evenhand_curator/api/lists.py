"""The caseworkers' list, in memory."""

import pandas as pd

from evenhand_curator.auditing.result import AuditResult
from evenhand_curator.reading.table import Table
from evenhand_curator.release.chances import Chances
from evenhand_curator.release.delivery import Delivery
from evenhand_curator.release.linking import Listing, caseworkers_list, holds_predictions, linked_rows
from evenhand_curator.release.submission import Submission


def link(
    delivery: Delivery,
    data: pd.DataFrame | Table,
    *,
    places: int | None = None,
    capacity: float | str | None = None,
    audit: AuditResult | None = None,
) -> pd.DataFrame:
    """Predictions as the caseworkers' list, or a bundle or batch with its people. `chance` comes from the `audit`."""
    table = Table.of(data)
    if not holds_predictions(table):
        return linked_rows(delivery, table)
    policy = delivery.settings.policy.overridden(capacity=capacity)
    listing, chances = Listing.of(delivery, Submission.of(table, delivery), policy, places), None
    if audit and (cases := audit.assessment.cases).score is not None:
        person = pd.RangeIndex(len(cases.score)).to_numpy() if cases.person is None else cases.person
        chances = Chances.of(cases.score, cases.outcome, person)
    return caseworkers_list(delivery, table, listing, chances)
