"""Is the verdict honest? Simulated tables with a known truth, judged by the product's own code."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri

from evenhand_curator.auditing.assessment import ERROR_FOR_TOPS, TOP_SHARES, Assessment
from evenhand_curator.auditing.intervals import ratio_interval, wilson
from evenhand_curator.auditing.rule import Rule
from evenhand_curator.auditing.shift import Shift
from evenhand_curator.auditing.tally import RATES, Cases, Tally, rate_places
from evenhand_curator.auditing.verdict import Significance, is_surely_outside, judge_pairs, paired
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.settings import Policy
from tests.benchmarks.harness import heading, line, main

TABLES = 2_000
BASE_RATE, FNR, FPR = 0.25, 0.32, 0.2
SHARES = {2: [0.6, 0.4], 6: [0.35, 0.25, 0.15, 0.12, 0.08, 0.05]}
ALIKE = 0.7
"""How often a person's further row copies their first."""
CAPACITY = 0.1
CUT = ndtri(1 - FPR)
"""Scores are normal, around 0 for those without the outcome. Here the score that is shown reaches 0.5."""


def simulated(random, rows, groups, fnr_ratio=1.0):
    """People with about three rows each. The second group is missed `fnr_ratio` times as often as the others."""
    person = np.sort(random.integers(0, rows // 3, rows))
    group = np.searchsorted(np.cumsum(SHARES[groups])[:-1], random.random(person[-1] + 1))[person]
    draws = random.random((2, rows))
    draws = np.where(random.random(rows) < ALIKE, draws[:, np.searchsorted(person, person)], draws)
    outcome = draws[0] < BASE_RATE
    decision = np.where(outcome, draws[1] >= FNR * np.where(group == 1, fnr_ratio, 1), draws[1] < FPR)
    names = Groups([str(name) for name in range(groups)], group)
    return Cases(names, outcome.astype(np.int8), decision.astype(np.int8), None, person)


class Judged(Assessment):
    """Without the rates that no verdict rests on, for speed."""

    @property
    def families(self):
        return [self.judged_rates]


@dataclass(frozen=True)
class Counted(Judged):
    """From counts by group and cell, at the true cuts, for speed. Each row is its own person."""

    cells: np.ndarray = None
    treated_cells: np.ndarray = None
    top_cells: tuple = ()

    @classmethod
    def of(cls, cells, significance=None, **more):
        no_scores = Cases(Groups([], np.zeros(0, int)), np.zeros(0), np.zeros(0))
        return cls(no_scores, 0, significance or Significance(Policy()), cells=cells, **more)

    @staticmethod
    def tally_of(cells):
        return Tally(cells, cells, cells.sum(axis=1), np.ones((len(cells), len(RATES))))

    @cached_property
    def tally(self):
        return self.tally_of(self.cells)

    @cached_property
    def treated(self):
        return None if self.treated_cells is None else self.tally_of(self.treated_cells)

    @cached_property
    def auc_readings(self):
        return [self.auc] if self.auc else []

    @cached_property
    def tops(self):
        significance = replace(self.significance, family=len(TOP_SHARES) / ERROR_FOR_TOPS)
        return [self.of(cells, significance, treated_cells=treated, is_a_top=True) for cells, treated in self.top_cells]


def judged(cases):
    return Judged(cases, 0, Significance(Policy()))


def counted(random, rows, groups, fnr_ratio=1.0):
    """As `simulated` would give them."""
    missed = FNR * np.where(np.arange(groups) == 1, fnr_ratio, 1)
    cells = np.column_stack([np.full(groups, 1 - FPR), np.full(groups, FPR), missed, 1 - missed])
    chances = cells * np.outer(SHARES[groups], np.repeat([1 - BASE_RATE, BASE_RATE], 2))
    return random.multinomial(rows, chances.ravel()).reshape(groups, 4)


def coverage(assessments):
    """Of the FNR and FPR, and of their ratios, over all covered groups of unbiased tables."""
    hits, trials = np.array([one.tally.effective() for one in assessments]).transpose(1, 0, 2, 3)[
        ..., rate_places(["fnr", "fpr"])
    ]
    covered, z = np.array([one.covered for one in assessments]), assessments[0].significance.z
    low, high = (limit[covered] for limit in wilson(hits, trials, z))
    rates = ((low <= [FNR, FPR]) & (high >= [FNR, FPR]))[~np.isnan(low)].mean()
    low, high = (limit[:, 1:][covered[:, 1:]] for limit in ratio_interval(hits, trials, hits[:, :1], trials[:, :1], z))
    return rates, ((low <= 1) & (high >= 1))[~np.isnan(low)].mean()


def errors():
    columns = (
        "No bias: fail",
        "No bias: pass",
        "At the edge: pass",
        "Ratio 1.5: fail",
        "Rates covered",
        "Ratios covered",
    )
    heading(f"{TABLES:,} tables for each figure", "Rows", "Groups", "Repeated people", *columns)
    random = np.random.default_rng(0)

    def table(rows, groups, ratio, repeated):
        return (
            judged(simulated(random, rows, groups, ratio))
            if repeated
            else Counted.of(counted(random, rows, groups, ratio))
        )

    for rows in (300, 2_000, 15_000, 100_000):
        for groups, repeated in [(2, False), (6, False), *([(2, True), (6, True)] if rows < 100_000 else [])]:
            fair, verdicts = [], {}
            for ratio in (1, 1.25, 1.5):
                verdicts[ratio] = []
                for _ in range(TABLES):
                    one = table(rows, groups, ratio, repeated)
                    verdicts[ratio].append(one.verdict)
                    if ratio == 1:
                        object.__setattr__(one, "cases", None)  # only its tally is needed now
                        fair.append(one)
            wanted = [(1, "fail"), (1, "pass"), (1.25, "pass"), (1.5, "fail")]
            shares = [np.mean(np.array(verdicts[ratio]) == verdict) for ratio, verdict in wanted]
            line(
                f"{rows:,}",
                groups,
                "yes" if repeated else "no",
                *(f"{share:.1%}" for share in [*shares, *coverage(fair)]),
            )


def more_people():
    heading(
        "Unbiased, inconclusive tables, after adding the people asked for",
        "Rows",
        "Groups",
        "Tables",
        "Median asked for",
        "Conclusive",
    )
    random = np.random.default_rng(1)
    for rows, groups, tables in [
        (300, 2, TABLES),
        (2_000, 2, TABLES),
        (2_000, 6, TABLES // 4),
        (15_000, 6, TABLES // 4),
    ]:
        asked, settled = [], []
        while len(asked) < tables:
            first = counted(random, rows, groups)
            if more := Counted.of(first).more_people:
                asked.append(more)
                settled.append(Counted.of(first + counted(random, more, groups)).verdict != "inconclusive")
        line(f"{rows:,}", groups, f"{tables:,}", f"{np.median(asked):,.0f}", f"{np.mean(settled):.1%}")


@dataclass(frozen=True)
class Model:
    """Normal scores for two groups, with the usual rates at `CUT`. Only the second group's true cases can differ."""

    shift: float = 0
    spread: float = 1

    @property
    def means(self):
        return np.array([[0, CUT - ndtri(FNR)], [0, CUT - ndtri(FNR) + self.shift]])

    @property
    def spreads(self):
        return np.array([[1, 1], [1, self.spread]])

    def flagged(self, cut):
        """By group and outcome."""
        return ndtr((self.means - cut) / self.spreads)

    def cut(self, capacity):
        return brentq(lambda cut: (kinds() * self.flagged(cut)).sum() - capacity, -9, 9) if capacity else CUT

    def ratio(self, capacity):
        """Of those found under a capacity, and else of those missed."""
        found = self.flagged(self.cut(capacity))[:, 1]
        return found[1] / found[0] if capacity else (1 - found[1]) / (1 - found[0])

    @classmethod
    def biased(cls, by, capacity=None, spread=1):
        wanted = 1 / by if capacity else by
        return cls(brentq(lambda shift: cls(shift, spread).ratio(capacity) - wanted, -3, 3), spread)

    def bands(self, capacity):
        """The chance of each group and outcome below the rule's cut, and between it and each top share's."""
        cuts = [self.cut(capacity), *([] if capacity else map(self.cut, sorted(TOP_SHARES, reverse=True)))]
        assert cuts == sorted(cuts)
        return -np.diff([self.flagged(cut) for cut in [-np.inf, *cuts, np.inf]], axis=0) * kinds()

    def cases(self, random, rows, capacity=None):
        group, outcome = np.divmod(np.repeat(np.arange(4), random.multinomial(rows, kinds().ravel())), 2)
        score = expit(random.normal(self.means[group, outcome], self.spreads[group, outcome]) - CUT)
        return Cases.scored(Groups(["0", "1"], group), outcome, score, Rule.of(Policy(capacity=capacity)))


def kinds():
    return np.outer(SHARES[2], [1 - BASE_RATE, BASE_RATE])


def share_of(verdict, assessments):
    return f"{np.mean([one.verdict == verdict for one in assessments]):.1%}"


def rules():
    columns = "No bias: fail", "No bias: pass", "At the edge: pass", "Ratio 1.5: fail", "Edge ratio covered"
    heading(f"Scores, {TABLES:,} tables for each figure", "Rule", "Rows", *columns)
    random = np.random.default_rng(3)

    def audits(model, rows, capacity):
        for _ in range(TABLES):
            yield Judged(model.cases(random, rows, capacity), 0, Significance(Policy()), tests_the_top=not capacity)

    def is_covered(one, rate, truth):
        counts = paired(*(own[:, rate_places([rate])] for own in one.tally.effective()), [1], [0])
        low, high = ratio_interval(*counts, one.significance.z)
        return low.item() <= truth <= high.item()

    for capacity in (None, CAPACITY):
        for rows in (300, 2_000, 15_000, *([50_000] if capacity else [])):
            # With a narrower spread the ratio moves with the cut, so that estimating the cut matters.
            edge = Model.biased(1.25, capacity, spread=0.5 if capacity else 1)
            fair = np.array([one.verdict for one in audits(Model(), rows, capacity)])
            rate, truth = "tpr" if capacity else "fnr", edge.ratio(capacity)
            at_edge = [(one.verdict == "pass", is_covered(one, rate, truth)) for one in audits(edge, rows, capacity)]
            passed, covered = np.mean(at_edge, axis=0)
            shares = (f"{share:.1%}" for share in [np.mean(fair == "fail"), np.mean(fair == "pass"), passed])
            gross = share_of("fail", audits(Model.biased(1.5, capacity), rows, capacity))
            line("Top 10%" if capacity else "None declared", f"{rows:,}", *shares, gross, f"{covered:.1%}")


def looks(random, model, capacity, people, count):
    """Whether each of `count` looks passes and fails, by pool. From counts between the true cuts, for speed."""
    chances = model.bands(capacity)
    counts = random.multinomial(people, chances.ravel(), (TABLES, count)).cumsum(axis=1)
    at_or_above = counts.reshape(TABLES, count, -1, 2, 2)[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]

    def at(place):
        trials, flagged = at_or_above[:, :, 0], at_or_above[:, :, place]
        hits = np.stack([flagged, trials - flagged], axis=-1).reshape(TABLES, count, 2, 4)
        return paired(hits, trials.repeat(2, axis=-1), [1], [0])

    significance = Significance(Policy(), None, look=1)
    found = judge_pairs(at(1), significance if capacity else replace(significance, family=1 / (1 - ERROR_FOR_TOPS)))
    fails, top_significance = found.fails, replace(significance, family=len(TOP_SHARES) / ERROR_FOR_TOPS)
    for top in map(at, range(2, len(chances))):
        fails = fails | (judge_pairs(top, top_significance).fails & is_surely_outside(top, top_significance))
    fails = fails.any(axis=(2, 3))
    return found.passes.all(axis=(2, 3)) & ~fails, fails


def monitoring():
    first_year = "No bias: passed in a year", "No bias: a pass at its end", "Ratio 1.5: failed in a year"
    five_years = "No bias: any fail in five years", "At the edge: any pass in five years"
    heading(f"{TABLES:,} pools for each figure", "Rule", "People a year", "Looks", *first_year, *five_years)
    random = np.random.default_rng(2)
    for capacity in (None, CAPACITY):
        for people, yearly in [(2_400, 12), (12_000, 12), (12_000, 52)]:
            fair, edge, gross = (
                looks(random, Model.biased(by, capacity), capacity, people // yearly, 5 * yearly)
                for by in (1, 1.25, 1.5)
            )
            events = [fair[0][:, :yearly], fair[0][:, [yearly - 1]], gross[1][:, :yearly], fair[1], edge[0]]
            shares = (f"{happened.any(axis=1).mean():.1%}" for happened in events)
            line(
                "Top 10%" if capacity else "None declared",
                f"{people:,}",
                {12: "monthly", 52: "weekly"}[yearly],
                *shares,
            )


def treatment():
    columns = "No bias: pass", "No bias: fail", "At the edge: pass", "Ratio 1.5: fail"
    heading(f"60,000 people, all flagged treated, 20% prevented; {TABLES:,} pools for each figure", "Rule", *columns)
    random = np.random.default_rng(4)

    def verdict(chances):
        counts = random.multinomial(60_000, chances.ravel()).reshape(chances.shape)
        spared = random.binomial(counts[1:, :, 1], 0.2)
        counts[1:] += spared[..., None] * [1, -1]

        def cells(first, cut):
            return np.stack([counts[first:cut].sum(axis=0), counts[cut:].sum(axis=0)], axis=-1).reshape(2, 4)

        (own, treated), *tops = [(cells(0, cut), cells(1, cut)) for cut in range(1, len(counts))]
        return Counted.of(own, Significance(Policy(), None, look=1), treated_cells=treated, top_cells=tops).equality

    for capacity in (None, CAPACITY):
        bands = {by: Model.biased(by, capacity).bands(capacity) for by in (1, 1.25, 1.5)}
        found = {by: np.array([verdict(chances) for _ in range(TABLES)]) for by, chances in bands.items()}
        wanted = [(1, "pass"), (1, "fail"), (1.25, "pass"), (1.5, "fail")]
        line("Top 10%" if capacity else "None declared", *(f"{np.mean(found[by] == own):.1%}" for by, own in wanted))


def changes():
    heading(
        f"Two equally good models; {TABLES:,} tables for each figure", "Rows", "Miss ratio", "A gap is said to change"
    )
    random = np.random.default_rng(5)

    def is_claimed(model, rows):
        after = model.cases(random, rows)
        means = model.means[after.groups.codes, after.outcome]
        own_noise = np.log(after.score / (1 - after.score)) + CUT - means
        before = replace(after, score=means + 0.8 * own_noise + 0.6 * random.normal(size=rows)).at_share_of(after)
        return bool(Shift.between(judged(before), judged(after)).gaps)

    for rows in (300, 4_000):
        for by in (1, 1.5):
            model = Model.biased(by)
            line(f"{rows:,}", f"{by:g}", f"{np.mean([is_claimed(model, rows) for _ in range(TABLES)]):.1%}")


if __name__ == "__main__":
    parts = errors, more_people, rules, monitoring, treatment, changes
    main({part.__name__.replace("_", "-"): part for part in parts})
