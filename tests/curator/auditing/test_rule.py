import numpy as np

from evenhand_curator.auditing.rule import Rule
from evenhand_curator.settings import Policy

TIED_AT_THE_TOP = np.repeat([0.9, 0.2], 500)


def test_what_the_curator_declares_goes_first():
    score, vendors = np.array([0.9, 0.6, 0.4, 0.1]), np.array([1, 1, 1, 0])

    def flagged(policy, **given):
        return Rule.of(policy, **given).decide(score, vendors).flagged.tolist()

    assert flagged(Policy()) == [1, 1, 0, 0]
    assert flagged(Policy(), has_decisions=True) == [1, 1, 1, 0]
    assert flagged(Policy(capacity="25%"), has_decisions=True) == [1, 0, 0, 0]
    assert flagged(Policy(capacity="25%"), places=9) == [1, 1, 1, 1]


def test_a_draw_chooses_the_same_tied_people_in_any_order():
    random = np.random.default_rng(0)
    draw, order = random.random(1000), random.permutation(1000)
    rule = Rule.of(Policy(), places=100)
    decided = rule.decide(TIED_AT_THE_TOP, draw=draw)
    assert (decided.flagged.sum(), decided.tied.sum(), decided.cut) == (100, 500, 0.9)
    assert (rule.decide(TIED_AT_THE_TOP[order], draw=draw[order]).flagged == decided.flagged[order]).all()
    assert 35 < decided.flagged[:250].sum() < 65


def test_with_no_draw_the_tied_are_marked_and_not_chosen():
    decided = Rule.top(0.6).decide(TIED_AT_THE_TOP)
    assert (decided.flagged == (TIED_AT_THE_TOP == 0.9)).all()
    assert (decided.tied == (TIED_AT_THE_TOP == 0.2)).all()
    assert not Rule.top(0.5).decide(TIED_AT_THE_TOP).tied.any()


def test_an_audit_shares_the_places_as_the_tie_is_mixed():
    kind = np.repeat([0, 1, 2, 0], [300, 150, 50, 500])
    flagged = Rule.top(0.1).decide_evenly(TIED_AT_THE_TOP, None, kind).flagged
    assert np.bincount(kind, flagged).tolist() == [60, 30, 10]
