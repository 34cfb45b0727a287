"""Are verdicts honest under weights, within strata and across audits? Synthetic counts with a known truth."""

import numpy as np

from evenhand_curator.auditing.assessment import Assessment
from evenhand_curator.auditing.comparisons import Comparer
from evenhand_curator.auditing.hidden_rows import hidden_rows
from evenhand_curator.auditing.intervals import wilson
from evenhand_curator.auditing.suppression import Mask, mask_for
from evenhand_curator.auditing.tally import CELLS, RATES, Cases, rate_places
from evenhand_curator.auditing.verdict import Significance
from evenhand_curator.combining.joint import Joint
from evenhand_curator.combining.signed_audit import SignedAudit
from evenhand_curator.dataset.groups import Groups
from evenhand_curator.settings import Policy
from tests.benchmarks.harness import heading, line, main

TABLES = 2_000
POLICY, NAMES = Policy(), ["women", "men", "unknown"]
EDGE, BIASED = 1.25, 1.5
COLUMNS = "No bias: fail", "No bias: pass", "At the edge: pass", "Ratio 1.5: fail", "Ratios covered"


def results(assess, tables=TABLES):
    """`assess` simulates a table in which men are missed a given number of times as often as women."""
    verdicts, covered = {1: [], EDGE: [], BIASED: []}, []
    for ratio, own in verdicts.items():
        for _ in range(tables // 4 if ratio == BIASED else tables):
            one = assess(ratio)
            own.append(one.verdict)
            if ratio != BIASED:
                comparer = Comparer(one, Mask.nothing(len(one.covered)))
                limits = comparer.compared(np.array([1]), np.array([0]))[1][0, rate_places(["fnr", "fpr"])]
                covered += [
                    low <= true <= high for (_, low, high), true in zip(limits, [ratio, 1], strict=True) if low >= 0
                ]
    wanted = [(1, "fail"), (1, "pass"), (EDGE, "pass"), (BIASED, "fail")]
    shares = [np.mean(np.array(verdicts[ratio]) == verdict) for ratio, verdict in wanted]
    return [f"{share:.1%}" for share in [*shares, np.mean(covered)]]


def places(random, count, people, ratio, unknown=0):
    """Cells by place and group. Places with more men also have more outcomes and a lower threshold."""
    lean = random.random(count)
    men, base_rate = 0.25 + 0.3 * lean, 0.15 + 0.2 * lean
    fnr, fpr = np.outer(0.45 - 0.25 * lean, [1, ratio, 1]), (0.1 + 0.2 * lean)[:, None].repeat(3, axis=1)
    chances = (
        np.stack([1 - fpr, fpr, fnr, 1 - fnr], axis=-1) * np.repeat([1 - base_rate, base_rate], 2, axis=0).T[:, None]
    )
    chances *= np.column_stack([(1 - men) * (1 - unknown), men * (1 - unknown), np.full(count, unknown)])[..., None]
    return random.multinomial(people, chances.reshape(count, -1)).reshape(count, 3, 4)[:, : 3 if unknown else 2]


def counted(cells):
    """From cells by stratum and group."""
    stratum, group, cell = np.indices(cells.shape).reshape(3, -1)
    strata = Groups(list(map(str, range(len(cells)))), stratum) if len(cells) > 1 else None
    cases = Cases(Groups(NAMES[: cells.shape[1]], group), cell // 2, cell % 2, stratum=strata, count=cells.ravel())
    return Assessment(cases, 0, Significance(POLICY))


def weights():
    heading(f"Survey weights, {TABLES:,} tables for each figure", "Rows", "Weights", *COLUMNS)
    random = np.random.default_rng(0)

    def sampled(rows, kind, ratio):
        chances = np.outer([0.6, 0.4], [0.6, 0.15, 0, 0])
        chances[:, 2:] = np.array([[0.6], [0.4]]) * 0.25 * np.array([[0.32, 0.68], [0.32 * ratio, 1 - 0.32 * ratio]])
        # Flagged women are four times as likely to be sampled, so unweighted rates would be far off.
        weight = np.array([[1, 0.25, 1, 0.25], [1, 1, 1, 1]] if kind == "by group and decision" else np.ones((2, 4)))
        drawn = (chances / weight).ravel()
        place = np.repeat(np.arange(8), random.multinomial(rows, drawn / drawn.sum()))
        own = weight.ravel()[place] * random.lognormal(0, 1 if kind == "log-normal" else 0.5, rows)
        cases = Cases(Groups(NAMES[:2], place // 4), place // 2 % 2, place % 2, weight=own / own.mean())
        return Assessment(cases, 0, Significance(POLICY))

    for rows in (1_000, 20_000):
        for kind in ("log-normal", "by group and decision"):
            line(f"{rows:,}", kind, *results(lambda ratio, rows=rows, kind=kind: sampled(rows, kind, ratio)))


def strata():
    heading(
        f"Strata, {TABLES:,} tables for each figure", "Strata", "People in each", *COLUMNS, "No bias: added counts fail"
    )
    random = np.random.default_rng(1)
    for count, people in [(4, 250), (12, 1_500), (12, 5_000), (200, 20), (200, 100)]:
        added = [counted(places(random, count, people, 1).sum(axis=0, keepdims=True)).verdict for _ in range(TABLES)]
        own = results(lambda ratio, count=count, people=people: counted(places(random, count, people, ratio)))
        line(count, f"{people:,}", *own, f"{np.mean(np.array(added) == 'fail'):.1%}")


@np.errstate(divide="ignore", invalid="ignore")
def published(cells, copies):
    """What combining reads of an audit with these people, each with `copies` equal rows, under the product's hiding."""
    one = counted(cells[None] * copies)
    tally = counted(cells[None]).tally
    mask = mask_for([tally], POLICY.min_cell)
    hits, trials = tally.effective(mask.basis(tally.cells))
    rates = np.stack([hits / trials, *wilson(hits, trials, one.significance.z)], axis=-1)
    rates, counts = (np.where(np.isnan(own), None, own) for own in (rates, mask.counts(cells * copies)))
    groups = {
        name: dict(zip(CELLS, counts[group], strict=True))
        | {
            "n": None if mask.hidden_sizes[group] else cells[group].sum() * copies,
            "covered": cells[group].sum() >= POLICY.min_group,
            "hidden": mask.hidden[group].any(),
            "rates": {
                rate: dict(zip(("value", "low", "high"), own, strict=True))
                for rate, own in zip(RATES, rates[group], strict=True)
            },
        }
        for group, name in enumerate(one.cases.groups.names)
    }
    alone = counted(cells[None])
    auc = alone.auc_estimate(alone.auc)
    return SignedAudit.model_validate(
        POLICY.model_dump()
        | dict.fromkeys(["signer", "release", "date", "outcome", "positive"], "")
        | {"about": {}, "protected": [], "submission": 1, "look": None, "one_threshold": True, "groups": groups}
        | {"rows": cells.sum() * copies, "people": cells.sum(), "hidden_rows": hidden_rows(one, mask)}
        | {"auc": auc.value, "auc_interval": vars(auc), "usefulness": alone.usefulness}
        # An audit's own verdict is read only where it hides counts.
        | {"verdict": alone.verdict if mask.hidden.any() else "inconclusive"}
    )


def combined():
    tables = TABLES // 2
    heading(
        f"Twelve audits, {tables:,} times for each figure", "People in each", "Rows a person", "Unknown group", *COLUMNS
    )
    random = np.random.default_rng(2)

    def joint(people, copies, unknown, ratio):
        cells = places(random, 12, people, ratio, unknown)
        audits = {str(place): published(own, copies) for place, own in enumerate(cells)}
        return Joint.of(audits, NAMES[: cells.shape[1]], [np.arange(cells.shape[1])] * 12)

    for case in [(5_000, 1, 0), (1_500, 1, 0), (1_500, 3, 0), (1_500, 1, 0.002), (300, 1, 0)]:
        line(f"{case[0]:,}", case[1], f"{case[2]:.1%}", *results(lambda ratio, case=case: joint(*case, ratio), tables))


if __name__ == "__main__":
    main({"weights": weights, "strata": strata, "combined": combined})
