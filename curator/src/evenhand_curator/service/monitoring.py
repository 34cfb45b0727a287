"""The audit of a growing pool of scored people, with its trend, and with treated people set apart."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from pydantic import model_serializer

from evenhand_curator.auditing.any_table import by_other_attributes
from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.figures import Counts, Ratio, judgement
from evenhand_curator.auditing.result import AuditFigures, AuditResult, Origin
from evenhand_curator.auditing.suppression import Mask, is_small, mask_for, publishable
from evenhand_curator.auditing.tally import Cases, Tally
from evenhand_curator.auditing.verdict import Bar
from evenhand_curator.dataset.groups import Groups, require_two
from evenhand_curator.reading import spelling
from evenhand_curator.reading.table import Table
from evenhand_curator.release.delivery import Release
from evenhand_curator.release.verification import reference_among, with_attributes
from evenhand_curator.service.pooling import TREATED, Pool
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Array, Record

_MOST_PERIODS = 12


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
    """The treated people's counts, and the error rates under the two extreme readings of them."""

    as_recorded: ErrorRates | None = None
    if_all_prevented: ErrorRates | None = None


class MonitoringFigures(Record):
    deliveries: int
    waiting: int | None
    unmatched: int | None
    trend: list[Period]
    treated: dict[str, Treated] | None


class MonitoredFigures(AuditFigures):
    monitoring: MonitoringFigures


@dataclass(frozen=True)
class Monitoring:
    untreated: Assessment
    treated: Assessment | None
    delivery: Array
    """For each untreated row, a place in `dates`."""
    dates: list[str]
    waiting: int
    unmatched: int

    def added_to(self, shown: AuditFigures, mask: Mask | None) -> AuditFigures:
        min_cell, treated = self.untreated.bar.policy.min_cell if mask else 1, None
        if self.treated:
            groups = judgement(self.treated, mask and mask_for([self.treated.tally], min_cell)).groups
            treated = {name: _treated(shown.groups[name], own) for name, own in groups.items()}
        monitoring = MonitoringFigures(
            deliveries=len(self.dates),
            waiting=publishable(self.waiting, min_cell),
            unmatched=publishable(self.unmatched, min_cell),
            trend=self._trend(mask or Mask.nothing(len(shown.groups)), min_cell),
            treated=treated,
        )
        return MonitoredFigures(**dict(shown), monitoring=monitoring)

    def _trend(self, mask: Mask, min_cell: int) -> list[Period]:
        """Periods that share nobody, joined until none holds a small count."""
        whole, cases = self.untreated, self.untreated.cases
        groups = np.flatnonzero(mask.has_rates.all(axis=1) & whole.covered)
        if whole.reference not in groups or len(groups) < 2:
            return []
        counted_in = mask.counted_in[cases.groups.codes, cases.outcome]
        rows = np.isin(counted_in, groups)
        names = [cases.groups.names[group] for group in groups]
        cases = replace(cases[rows], groups=Groups(names, np.searchsorted(groups, counted_in[rows])), score=None)
        delivery, end = self.delivery[rows], len(self.dates)

        def between(first: int, after: int) -> Cases:
            return cases[(delivery >= first) & (delivery < after)]

        starts = [int(delivery.min())]
        for start in np.unique(
            np.quantile(delivery, np.arange(1, _MOST_PERIODS) / _MOST_PERIODS, method="lower")
        ).tolist():
            heads = np.array([Tally.of(part).heads for part in (between(starts[-1], start), between(start, end))])
            if heads.any(axis=(1, 2)).all() and not is_small(heads, min_cell).any():
                starts.append(start)
        reference, bar = int(np.searchsorted(groups, whole.reference)), Bar(whole.bar.policy)
        trend = []
        for first, after in pairwise([*starts, end]):
            period = judgement(Assessment(between(first, after), reference, bar)).groups
            ratios = {
                name: {rate: group.ratios[rate] for rate in whole.judged_rates}
                for name, group in period.items()
                if name != names[reference]
            }
            trend.append(Period(start=self.dates[first], to=self.dates[after - 1], ratios=ratios))
        return trend


def monitor(release: Release, pool: Pool, bar: Bar, also_by: list[str]) -> AuditResult:
    """Treatment changes the outcome, so the untreated are judged. The verdict must also hold with everyone counted."""
    held, roles = Table(pool.register, "The scored batches"), release.settings.roles
    group = spelling.as_categories(pool.people["group"])
    groups = require_two(Groups(list(group.categories), group.codes.astype(np.intp)), held, roles.protected)
    unit = "token" if roles.person else "row_id"  # without names, equal rows in two batches are two people
    columns = (pool.people[name].to_numpy() for name in ("outcome", "decision", "score", unit))
    everyone = Assessment(Cases(groups, *columns), reference_among(groups, release), bar)
    treated = pool.people[TREATED].to_numpy() == 1
    if treated.all():
        raise BadInput("Everyone with an outcome was treated, so nothing shows what would have happened to them.")
    untreated = replace(everyone, cases=everyone.cases[~treated], cross_check=everyone if treated.any() else None)
    monitoring = Monitoring(
        untreated,
        replace(everyone, cases=everyone.cases[treated]) if treated.any() else None,
        pool.people["delivery"].to_numpy()[~treated],
        pool.dates,
        pool.waiting,
        pool.unmatched,
    )
    held = Table(pool.register[~treated].reset_index(drop=True), held.source)
    roles = with_attributes(roles, held, also_by)
    return AuditResult(
        untreated,
        roles,
        release.settings.about,
        other_attributes=by_other_attributes(untreated, held, roles),
        origin=Origin(release=release.id, technique=release.technique),
        supplement=monitoring,
    )


def pool_digest(pool: Pool) -> str:
    """The same for the same pool, so that running a command twice is not a second look."""
    rows = pool.people[["row_id", "score", "decision", "outcome", TREATED]]
    return f"{int(pd.util.hash_pandas_object(rows, index=False).to_numpy().sum()):016x}"


def _treated(untreated: Counts, treated: Counts) -> Treated:
    counts = {cell: getattr(treated, cell) for cell in Counts.model_fields}
    cells = np.array([[group.tp, group.fn, group.fp, group.tn] for group in (untreated, treated)], float)
    if np.isnan(cells).any():
        return Treated(**counts)
    tp, fn, fp, tn = cells.sum(axis=0)
    spared_flagged, spared_cleared = cells[1, 2:]
    return Treated(
        **counts,
        as_recorded=_error_rates(tp, fn, fp, tn),
        if_all_prevented=_error_rates(
            tp + spared_flagged, fn + spared_cleared, fp - spared_flagged, tn - spared_cleared
        ),
    )


def _error_rates(tp: float, fn: float, fp: float, tn: float) -> ErrorRates:
    return ErrorRates(fnr=fn / (tp + fn) if tp + fn else None, fpr=fp / (fp + tn) if fp + tn else None)
