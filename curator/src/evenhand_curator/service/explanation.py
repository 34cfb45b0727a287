"""What one person may be told about their own data and score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand_curator.auditing.rule import Rule
from evenhand_curator.dataset.outcomes import NOT_KNOWN
from evenhand_curator.identity.keyed import Secret
from evenhand_curator.release.delivery import Delivery, Release, Sent
from evenhand_curator.release.figures import Method
from evenhand_curator.release.linking import risk_score
from evenhand_curator.service.record import Scored
from evenhand_curator.service.surrogate import Surrogate, people_of
from evenhand_curator.service.thresholds import Thresholds
from evenhand_curator.service.what_if import Cell, Pathway, WhatIf, plain, what_if
from evenhand_curator.settings import About
from evenhand_curator.techniques.sanitiser import Sanitiser
from evenhand_shared.predictions import THRESHOLD
from evenhand_shared.records import Record

_COMPARED_PEOPLE = 100_000


class Held(Record):
    held: dict[str, Cell]
    outcome: bool | None
    treated: bool
    use: str | None
    sent: dict[str, Cell]


class Result(WhatIf):
    risk_score: int | None = None
    flagged: bool | None = None
    rule: Rule | None = None
    tied: bool = False
    """They shared the score at which the places ran out."""
    left_open: bool = False
    adjusted: bool = False
    draws_a_threshold: bool = False
    flagged_unadjusted: bool | None = None
    """The decision that the vendor's own score would have given."""


class Explanation(Result, Held):
    """What `explanation.json` holds."""

    findings: list[str] = []
    person: str
    date: str
    screened: str
    explained: Sent
    deliveries: list[Sent]
    outcome_column: str
    method: Method
    about: About


@dataclass(frozen=True)
class OwnList:
    """The list that the person was on, and how it was made."""

    scored: Scored
    rule: Rule
    adjusted: bool
    thresholds: Thresholds | None
    unadjusted: pd.DataFrame | None


def held_about(
    delivery: Delivery, row: int, observed: pd.DataFrame | None, sanitiser: Sanitiser, secret: Secret
) -> Held:
    sent = delivery.rows.loc[delivery.rows["source_row"] == row, "split"]
    known = delivery.people.loc[row] if observed is None else observed.loc[row]
    outcome, use = known.get("outcome", NOT_KNOWN), sent.iloc[0] if len(sent) else None
    person = people_of(delivery, pd.Index([row]), sanitiser, secret)
    return Held(
        held=_values(delivery.register.loc[[row]]),
        outcome=None if outcome == NOT_KNOWN else bool(outcome),
        treated=bool(known.get("treated", False)),
        use=use,
        sent=_values(sanitiser.apply(person, trains=use == "train")) if use else {},
    )


def result_of(
    own: OwnList, row: int, vendors: Sequence[Scored], release: Release, sanitiser: Sanitiser, secret: Secret
) -> Result:
    """`vendors` holds every score that the vendor gave under this release, before any adjustment."""
    scores = own.scored.scores
    score, (cut, share_at_cut) = scores.loc[row, "score"], _cut(own, vendors)
    result = Result(
        risk_score=int(risk_score(np.array(score))),
        flagged=bool(scores.loc[row, "decision"]),
        rule=own.rule,
        tied=own.rule.kind == "capacity" and score == cut and share_at_cut < 1,
        left_open=bool(scores.loc[row].get("left_open", False)),
        adjusted=own.adjusted,
        draws_a_threshold=_draws_a_threshold(own, row),
        flagged_unadjusted=_flagged_unadjusted(own, row),
    )
    if (own.adjusted and not own.thresholds) or not (surrogate := Surrogate.fit(vendors, sanitiser, secret)):
        return result
    person = people_of(own.scored.delivery, pd.Index([row]), sanitiser, secret)
    pathway = Pathway(surrogate, own.thresholds, cut, share_at_cut)
    if (vendors_own := own.unadjusted if own.adjusted else scores) is not None and surrogate.levels is None:
        pathway = replace(pathway, offset=vendors_own.loc[row, "score"] - surrogate.score(person)[0])
    register = people_of(
        release, release.people.index[:: len(release.people) // _COMPARED_PEOPLE + 1], sanitiser, secret
    )
    return result.model_copy(
        update=dict(what_if(person, score, bool(result.flagged), pathway, register, release.settings.policy.min_cell))
    )


def _cut(own: OwnList, vendors: Sequence[Scored]) -> tuple[float, float]:
    """The score from which people were flagged, and the share of those with exactly that score who were."""
    scores = own.scored.scores
    if own.rule.kind == "capacity":
        cut = own.rule.decide(scores["score"].to_numpy()).cut or 0.0
        return cut, float(scores.loc[scores["score"] == cut, "decision"].mean())
    if own.adjusted:
        return THRESHOLD, 1.0
    # The vendor's own threshold shows best in all its lists together.
    scores = pd.concat([scores, *(one.scores for one in vendors if _is_alike(one.scores, scores))])
    flagged, score = scores["decision"].to_numpy() == 1, scores["score"].to_numpy()
    return float(score[flagged].min(initial=1) + score[~flagged].max(initial=0)) / 2, 1.0


def _is_alike(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether one threshold gives the decisions on both lists."""
    both = pd.concat([one, other])
    flagged, score = both["decision"].to_numpy() == 1, both["score"].to_numpy()
    return bool(score[~flagged].max(initial=0) < score[flagged].min(initial=2))


def _draws_a_threshold(own: OwnList, row: int) -> bool:
    if not own.thresholds:
        return own.adjusted
    group = own.scored.delivery.people.loc[row, "group"]
    return len(own.thresholds.groups.get(group, own.thresholds.others).thresholds) > 1


def _flagged_unadjusted(own: OwnList, row: int) -> bool | None:
    """None where that is not known, as for someone who would have been tied at the cut."""
    if not own.adjusted or own.unadjusted is None:
        return None
    decided = own.rule.decide(own.unadjusted["score"].to_numpy(), own.unadjusted["decision"].to_numpy())
    place = own.unadjusted.index.get_loc(row)
    return None if decided.tied[place] else bool(decided.flagged[place])


def _values(row: pd.DataFrame) -> dict[str, Cell]:
    return {name: plain(column.iloc[0]) for name, column in row.items()}
