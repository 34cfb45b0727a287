"""Each stratum's own verdict and ratios, beside the pooled ones."""

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.comparisons import SMALL_GROUPS, Comparer, Ratio
from evenhand_curator.auditing.intervals import ratio_interval
from evenhand_curator.auditing.strata import chance_of_disagreement
from evenhand_curator.auditing.suppression import mask_for
from evenhand_curator.auditing.tally import RATES, TRIALS, Tally, rate_places
from evenhand_curator.auditing.verdict import Counts, worst
from evenhand_shared.manifest import Verdict
from evenhand_shared.records import Array, Record

_COMPLEMENTS = {"tpr": "fnr", "tnr": "fpr"}


class Failure(Record):
    groups: list[str]
    rate: str


class StratumFigures(Record):
    verdict: Verdict | None
    """On its own ratios. None where no two groups are large enough there."""
    fails_on: Failure | None
    ratios: dict[str, Ratio]


class StrataFigures(Record):
    groups: list[str]
    """The pair that matters most. All ratios here are the first's rate over the second's."""
    pooled: dict[str, Ratio]
    each: dict[str, StratumFigures]
    disagreement: dict[str, float | None]
    """By rate, the p-value for all strata having one true ratio."""
    disagree: bool


def strata_figures(comparer: Comparer) -> StrataFigures | None:
    """None where no two groups can be compared."""
    assessment, pairs = comparer.assessment, comparer.assessment.pairs
    if not assessment.strata or not (notable := comparer.notable_pairs()):
        return None
    names = [*assessment.cases.groups.names, SMALL_GROUPS]
    failures = {at: _failure(assessment, at) for at in np.flatnonzero(assessment.failing_strata).tolist()}
    told = next(iter(failures.values())) if failures and notable[0].verdict != "fail" else notable[0]
    groups = told.groups[::-1] if told.groups[0] == names[assessment.reference] else told.groups
    first, second = map(names.index, groups)
    pair = int(np.flatnonzero((pairs.first == min(first, second)) & (pairs.second == max(first, second)))[0])
    rates = _rates_to_show(assessment, told.rate)

    own_ratios, sides = _own_ratios(comparer, first, second), (np.array([first]), np.array([second]))
    together = comparer.compared(*sides)[1][0]
    comparable = assessment.strata.can_compare(pairs, assessment.significance.policy.min_group)
    own, each = assessment.own_tests, {}
    verdicts = np.select([own.fails, own.passes], ["fail", "pass"], "inconclusive").astype(object)
    verdicts[~comparable] = None
    for stratum, name in enumerate(assessment.strata.names):
        needed = verdicts[stratum][pairs.can_block & comparable[stratum]][:, rate_places(assessment.needed_rates)]
        each[name] = StratumFigures(
            verdict="fail" if stratum in failures else worst(needed.ravel()) if needed.size else None,
            fails_on=failures.get(stratum),
            ratios={
                rate: Ratio.of(own_ratios[stratum, place], verdict=verdicts[stratum, pair, place])
                for rate, place in rates.items()
            },
        )
    is_usable = comparable[:, [pair]] & ~assessment.strata.is_unknown(first, second)
    recorded = np.array(assessment.strata.apart(pairs, *sides)[0])[:, :, 0] * is_usable
    chances = {rate: chance_of_disagreement(tuple(recorded[..., place])) for rate, place in rates.items()}
    return StrataFigures(
        groups=groups,
        pooled={rate: Ratio.of(together[at], verdict=comparer.verdict(pair, at)) for rate, at in rates.items()},
        each=each,
        disagreement={rate: chance and round(chance, 3) for rate, chance in chances.items()},
        disagree=any(
            one is not None and one < assessment.significance.fail_error / len(rates) for one in chances.values()
        ),
    )


def _failure(assessment: Assessment, stratum: int) -> Failure:
    """A rate that people speak of goes before its complement."""
    names, pairs = [*assessment.cases.groups.names, SMALL_GROUPS], assessment.pairs
    rates = sorted(assessment.judged_rates, key=lambda rate: rate in _COMPLEMENTS)
    rate, pair = np.argwhere(assessment.own_tests.fails[stratum][:, rate_places(rates)].T)[0]
    return Failure(groups=[names[pairs.first[pair]], names[pairs.second[pair]]], rate=rates[rate])


def _rates_to_show(assessment: Assessment, worst_rate: str) -> dict[str, int]:
    """The worst, and one rate for each other test that a pass needs, with their places."""
    said = [*_COMPLEMENTS, _COMPLEMENTS.get(worst_rate, worst_rate)]
    rates = [worst_rate, *(rate for rate in assessment.needed_rates if rate not in said)]
    return dict(zip(rates, rate_places(rates), strict=True))


@np.errstate(divide="ignore", invalid="ignore")
def _own_ratios(comparer: Comparer, first: int, second: int) -> Array:
    """By stratum and rate, the value and limits. NaN is hidden or undefined."""
    assessment, sides = comparer.assessment, (np.array([first]), np.array([second]))
    assert assessment.strata
    readings: list[Counts]
    if comparer.min_cell == 1:
        recorded, *readings = assessment.strata.apart(assessment.pairs, *sides)
    else:
        readings = [recorded := comparer.apart(*sides)]
    limits = np.array([ratio_interval(*counts, assessment.significance.ratio_z(counts)) for counts in readings])
    value = recorded[0] / recorded[1] / (recorded[2] / recorded[3])
    ratios = np.stack([value, limits[:, 0].min(axis=0), limits[:, 1].max(axis=0)], axis=-1)[:, 0]
    is_hidden = _hidden(comparer, [first, second]).repeat(2, axis=1) @ TRIALS > 0
    is_hidden |= assessment.strata.is_unknown(first, second) | np.isnan(value[:, 0])
    return np.where(is_hidden[..., None], np.nan, ratios)


def _hidden(comparer: Comparer, groups: list[int]) -> Array:
    """By stratum and outcome. A ratio's interval gives its counts away, and the groups' totals are shown.

    So strata are hidden in company, as groups are in an audit's own table.
    """
    assert comparer.assessment.strata
    heads = comparer.assessment.strata.tally.heads
    together = comparer.assessment.pairs.with_together(heads)[:, -1:]
    shown = np.concatenate([np.nan_to_num(list(map(comparer.mask.basis, heads))), together], axis=1)[:, groups]
    no_effects = np.ones((len(heads), len(RATES)))
    tallies = [Tally(shown.sum(axis=1), own, own.sum(axis=1), no_effects) for own in shown.transpose(1, 0, 2)]
    return mask_for(tallies, comparer.min_cell).hidden
