"""The audit of a growing cohort of scored people, with its trend, its treated people and its outlook."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import model_serializer

from evenhand_curator.auditing.any_table import by_other_attributes
from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.comparisons import Comparer
from evenhand_curator.auditing.earlier import Earlier, cells_among, differs_by_few, is_near_any
from evenhand_curator.auditing.figures import Counts, Ratio, number
from evenhand_curator.auditing.result import AuditFigures, AuditResult, Origin
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.suppression import Mask, is_small, mask_for, publishable
from evenhand_curator.auditing.tally import CELLS, Cases, Tally
from evenhand_curator.auditing.verdict import Significance
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.reading import spelling
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import Release
from evenhand_curator.release.verification import reference_among, with_attributes
from evenhand_curator.service.cohort import TREATED, Cohort
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Record

LONGEST_WAIT_MONTHS = 60
_MOST_PERIODS = 12
_DAYS_A_MONTH = 365.25 / 12


class Period(Record):
    start: str
    to: str
    ratios: dict[str, dict[str, Ratio]]

    @model_serializer
    def _under_its_json_names(self) -> dict[str, object]:
        return {"from": self.start, "to": self.to, "ratios": self.ratios}


class ErrorRates(Record):
    fnr: float | None
    fpr: float | None


class Treated(Counts):
    """The treated people's counts, and the whole group's error rates under each reading of them."""

    as_recorded: ErrorRates | None = None
    at_least_effect: ErrorRates | None = None
    at_most_effect: ErrorRates | None = None


class ReleaseVerdict(Record):
    """Another release's verdict, on its own people."""

    release: str
    verdict: Verdict
    rows: int | None
    in_use: bool = False


class MonitoringFigures(Record):
    rows_in_use: int | None
    """Those of the release in use, which the verdict is about. The audit's `rows` is the total over all releases."""
    deliveries: int
    waiting: int | None
    unmatched: int | None
    trained_on: int | None
    people_a_month: int | None
    months_to_settle: int | None
    outlook: Literal["settled", "settles", "never", "unknown"]
    """Never is not within `LONGEST_WAIT_MONTHS`, at the present pace and with the present share flagged."""
    trend: list[Period]
    treatment_effect: list[float]
    treated: dict[str, Treated] | None
    earlier: list[ReleaseVerdict]


class MonitoredFigures(AuditFigures):
    monitoring: MonitoringFigures


@dataclass(frozen=True)
class Monitoring:
    assessment: Assessment
    cohort: Cohort
    earlier: Sequence[ReleaseVerdict]

    def added_to(self, shown: AuditFigures, mask: Mask | None, reports: Sequence[Earlier]) -> AuditFigures:
        policy, cohort, pace = self.assessment.significance.policy, self.cohort, self._people_a_month()
        min_cell, mask = policy.min_cell if mask else 1, mask or Mask.nothing(len(shown.groups))
        months = math.ceil(shown.more_people / pace) if shown.more_people and pace else None
        wait: Literal["settles", "never"] = "never" if (months or 0) > LONGEST_WAIT_MONTHS else "settles"
        told = [one.shown.monitoring for one in reports if one.shown.monitoring and not one.is_about_others]

        def apart(count: int | None, published: Sequence[int | None]) -> int | None:
            """None where a count is small, or near to one that has been published."""
            return None if count is None or is_near_any(count, [0, *published], min_cell) else count

        monitoring = MonitoringFigures(
            rows_in_use=shown.rows,
            deliveries=len(cohort.dates),
            waiting=apart(cohort.waiting, [one.waiting for one in told]) if mask.shift is None else None,
            unmatched=publishable(cohort.unmatched, min_cell),
            trained_on=publishable(cohort.trained_on, min_cell),
            people_a_month=pace,
            months_to_settle=months,
            outlook="settled" if shown.verdict != "inconclusive" else wait if months else "unknown",
            trend=self._trend(mask, min_cell) if shown.is_exact else list(map(_coarse, self._trend(mask, min_cell))),
            treatment_effect=policy.treatment_effect,
            treated=self._treated(mask, min_cell, [one for one in reports if not one.is_about_others]),
            earlier=[
                one.model_copy(update={"rows": apart(one.rows, _rows_published(one.release, reports))})
                for one in self.earlier
            ],
        )
        # A total is shown only where its parts are, or it would give a hidden one away.
        parts = [shown.rows, *(one.rows for one in monitoring.earlier)]
        rows = None if None in parts else sum(filter(None, parts))
        return MonitoredFigures(**dict(shown) | {"rows": rows}, monitoring=monitoring)

    def _people_a_month(self) -> int | None:
        """Of those with an outcome, to two digits. None until their lists span a week."""
        days = {date.fromisoformat(self.cohort.dates[place][:10]) for place in self.cohort.people["delivery"].unique()}
        if not days or (span := (max(days) - min(days)).days) < 7:
            return None
        pace = self.assessment.tally.people.sum() * (len(days) - 1) / len(days) * _DAYS_A_MONTH / span
        return max(round(float(f"{pace:.2g}")), 1)

    def _treated(self, mask: Mask, min_cell: int, reports: Sequence[Earlier]) -> dict[str, Treated] | None:
        whole, treated = self.assessment, self.assessment.treated
        if not treated:
            return None
        # The untreated are the rest of a shown table, so their counts must not be small either.
        own = mask_for(
            [treated, Tally.of(whole.cases[np.asarray(whole.cases.treated) == 0])], min_cell, also=mask.hidden
        )
        names, untreated = whole.cases.groups.names, whole.tally.cells - treated.cells
        then = [(one.shown, one.shown.monitoring.treated or {}) for one in reports if one.shown.monitoring]
        treated_then = [cells_among(groups, names) for _, groups in then]
        untreated_then = [shown.cells(names) - cells_among(groups, names) for shown, groups in then]
        if differs_by_few(own.counts(treated.cells), treated_then, min_cell) or differs_by_few(
            own.counts(untreated), untreated_then, min_cell
        ):
            own = Mask.everything(len(names))
        readings = {
            "as_recorded": whole.tally,
            "at_least_effect": whole.readings[0],
            "at_most_effect": whole.readings[-1],
        }
        groups = {}
        for group, name in enumerate(whole.cases.groups.names):
            size, cells = int(treated.cells[group].sum()), whole.tally.cells[group]
            if own.hidden[group].any():
                beside = np.abs(size - np.array([0, cells[1::2].sum(), cells.sum()]))
                is_hidden = mask.hidden[group].any() or is_small(beside, min_cell).any()
                is_hidden |= is_near_any(size, [told[name].n for _, told in then if name in told], min_cell)
                groups[name] = Treated(n=None if is_hidden else size, **dict.fromkeys(CELLS))
            else:
                rates = {key: _error_rates(*tally.cells[group]) for key, tally in readings.items()}
                groups[name] = Treated(n=size, **dict(zip(CELLS, treated.cells[group].tolist(), strict=True)), **rates)
        return groups

    def _trend(self, mask: Mask, min_cell: int) -> list[Period]:
        """Periods that share nobody, joined until none holds a small count. Outcomes count as recorded."""
        whole, cases, dates = self.assessment, self.assessment.cases, self.cohort.dates
        groups = np.flatnonzero(mask.has_rates.all(axis=1) & whole.covered)
        if whole.reference not in groups or len(groups) < 2:
            return []
        counted_in = mask.counted_in[cases.groups.codes, cases.outcome]
        rows = np.isin(counted_in, groups)
        names = [cases.groups.names[group] for group in groups]
        in_groups = Groups(names, np.searchsorted(groups, counted_in[rows]))
        cases = replace(cases[rows], groups=in_groups, score=None, treated=None)
        delivery = self.cohort.people["delivery"].to_numpy()[rows]
        if not len(delivery):
            return []
        end = int(delivery.max()) + 1

        def between(first: int, after: int) -> Cases:
            return cases[(delivery >= first) & (delivery < after)]

        starts = [int(delivery.min())]
        for start in np.unique(
            np.quantile(delivery, np.arange(1, 2 * _MOST_PERIODS, 2) / (2 * _MOST_PERIODS), method="lower")
        ).tolist():
            heads = np.array([Tally.of(part).heads for part in (between(starts[-1], start), between(start, end))])
            if heads.any(axis=(1, 2)).all() and not is_small(heads, min_cell).any():
                starts.append(start)
        reference, significance = int(np.searchsorted(groups, whole.reference)), Significance(whole.significance.policy)
        trend = []
        for first, after in pairwise([*starts, end]):
            period = Comparer(
                Assessment(between(first, after), reference, significance), Mask.nothing(len(names))
            ).ratios()
            ratios = {
                name: {rate: own[rate] for rate in whole.needed_rates}
                for name, own in zip(names, period, strict=True)
                if name != names[reference]
            }
            trend.append(Period(start=dates[first], to=max(self.cohort.last_dates[first:after]), ratios=ratios))
        return trend


def monitor(
    release: Release,
    cohort: Cohort,
    significance: Significance,
    also_by: Sequence[str],
    earlier: Sequence[ReleaseVerdict] = (),
    rule: Rule | None = None,
) -> AuditResult:
    """The decisions are judged as they were linked. `rule` is how they were made, if not as the policy says."""
    held, roles, people = Table(cohort.register, "The scored batches"), release.settings.roles, cohort.people
    group = spelling.as_categories(people["group"]) if len(people) else release.people["group"].array[:0]
    groups = Groups(list(group.categories), group.codes.astype(np.intp))
    rule = rule or Rule.of(significance.policy, has_decisions=True)
    unit = "token" if roles.person else "row_id"  # without names, equal rows in two batches are two people
    outcome, decision, score, person, key, treated, delivery = (
        people[name].to_numpy() for name in ("outcome", "decision", "score", unit, "token", TREATED, "delivery")
    )
    cases = Cases(groups, outcome, decision, score, person, rule=rule, key=key, treated=treated, delivery=delivery)
    assessment = Assessment(
        cases,
        reference_among(groups, release),
        replace(significance, look=significance.look or 1),
        tests_the_top=rule.kind != "capacity" and not people.empty,
    )
    roles = with_attributes(roles, held, also_by)
    return AuditResult(
        assessment,
        roles,
        release.settings.about,
        other_attributes=by_other_attributes(assessment, held, roles),
        origin=Origin(release=release.id, technique=release.technique),
        supplement=Monitoring(assessment, cohort, earlier),
    )


def _rows_published(release: str, reports: Sequence[Earlier]) -> list[int | None]:
    listed = [own for one in reports if one.shown.monitoring for own in one.shown.monitoring.earlier]
    return [
        *(own.rows for own in listed if own.release == release),
        *(one.shown.rows_judged for one in reports if one.is_about_others),
    ]


def _coarse(period: Period) -> Period:
    """At full precision, ratios and their limits could be solved for a period's counts."""

    def rounded(ratio: Ratio) -> Ratio:
        return ratio.model_copy(update={key: value and round(value, 2) for key, value in ratio if key != "verdict"})

    ratios = {name: {rate: rounded(ratio) for rate, ratio in own.items()} for name, own in period.ratios.items()}
    return period.model_copy(update={"ratios": ratios})


def cohort_digest(cohort: Cohort) -> str:
    """The same for the same cohort, so that running a command twice is not a second look."""
    rows = cohort.people[["row_id", "score", "decision", "outcome", TREATED]]
    return f"{int(pd.util.hash_pandas_object(rows, index=False).to_numpy().sum()):016x}"


@np.errstate(divide="ignore", invalid="ignore")
def _error_rates(tn: float, fp: float, fn: float, tp: float) -> ErrorRates:
    return ErrorRates(fnr=number(np.divide(fn, tp + fn)), fpr=number(np.divide(fp, fp + tn)))
