"""Is the verdict honest? Simulated tables with a known truth, judged by the product's own code."""

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.intervals import ratio_interval, wilson
from evenhand_curator.auditing.tally import Cases, rate_places
from evenhand_curator.auditing.verdict import Bar
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.settings import Policy
from tests.benchmarks.harness import heading, line, main

TABLES = 2_000
BASE_RATE, FNR, FPR = 0.25, 0.32, 0.2
SHARES = {2: [0.6, 0.4], 6: [0.35, 0.25, 0.15, 0.12, 0.08, 0.05]}
ALIKE = 0.7
"""How often a person's further row copies their first."""


def simulated(random, rows, groups, fnr_ratio=1.0, repeated=False, first_person=0):
    """The second group is missed `fnr_ratio` times as often as the others."""
    person = np.sort(random.integers(0, rows // 3, rows)) if repeated else np.arange(rows)
    group = np.searchsorted(np.cumsum(SHARES[groups])[:-1], random.random(person[-1] + 1))[person]
    draws = random.random((2, rows))
    if repeated:
        draws = np.where(random.random(rows) < ALIKE, draws[:, np.searchsorted(person, person)], draws)
    outcome = draws[0] < BASE_RATE
    decision = np.where(outcome, draws[1] >= FNR * np.where(group == 1, fnr_ratio, 1), draws[1] < FPR)
    names = Groups([str(name) for name in range(groups)], group)
    return Cases(
        names, outcome.astype(np.int8), decision.astype(np.int8), None, person + first_person if repeated else None
    )


def judged(cases, **bar):
    return Assessment(cases, 0, Bar(Policy(), **bar))


def joined(parts):
    columns = (np.concatenate([getattr(part, name) for part in parts]) for name in ("outcome", "decision"))
    return Cases(Groups(parts[0].groups.names, np.concatenate([part.groups.codes for part in parts])), *columns)


def coverage(assessments):
    """Of the FNR and FPR, and of their ratios, over all covered groups of unbiased tables."""
    hits, trials = np.array([one.tally.effective() for one in assessments]).transpose(1, 0, 2, 3)[
        ..., rate_places(["fnr", "fpr"])
    ]
    covered, z = np.array([one.covered for one in assessments]), assessments[0].bar.z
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
    for rows in (300, 2_000, 15_000, 100_000):
        for groups, repeated in [(2, False), (6, False), (2, True), (6, True)]:
            fair, verdicts = [], {}
            for ratio in (1, 1.25, 1.5):
                verdicts[ratio] = []
                for _ in range(TABLES):
                    one = judged(simulated(random, rows, groups, ratio, repeated))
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
    for rows, groups in [(300, 2), (2_000, 2), (2_000, 6), (15_000, 6)]:
        asked, settled = [], []
        while len(asked) < TABLES:
            first = simulated(random, rows, groups)
            if more := judged(first).more_people:
                asked.append(more)
                settled.append(judged(joined([first, simulated(random, more, groups)])).verdict != "inconclusive")
        line(f"{rows:,}", groups, f"{TABLES:,}", f"{np.median(asked):,.0f}", f"{np.mean(settled):.1%}")


def monitoring():
    columns = "No bias: any false alarm", "At the edge: any pass", "No bias: passed", "Ratio 1.5: failed"
    heading(f"{TABLES:,} years of twelve looks", "People a month", *columns)
    random = np.random.default_rng(2)
    for monthly in (50, 200, 1_000):
        years = {ratio: [] for ratio in (1, 1.25, 1.5)}
        for ratio, own in years.items():
            for _ in range(TABLES):
                year = simulated(random, 12 * monthly, 2, ratio)
                own.append(
                    {judged(year[slice(look * monthly)], submission=None, look=look).verdict for look in range(1, 13)}
                )
        wanted = [(1, "fail"), (1.25, "pass"), (1, "pass"), (1.5, "fail")]
        line(
            f"{monthly:,}", *(f"{np.mean([verdict in year for year in years[ratio]]):.1%}" for ratio, verdict in wanted)
        )


if __name__ == "__main__":
    main({"errors": errors, "more-people": more_people, "monitoring": monitoring})
