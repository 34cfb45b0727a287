"""Which techniques the policy allows: whether a score may depend on the group or on chance, and whose rows go out."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Self

from evenhand_curator.catalogue import TECHNIQUES, Traits
from evenhand_curator.settings import Policy
from evenhand_curator.techniques.base import Setup
from evenhand_curator.techniques.sanitiser import technique_named
from evenhand_shared.errors import BadInput
from evenhand_shared.records import Record

RANKED = [name for _, name in sorted((entry.rank, name) for name, entry in TECHNIQUES.items() if entry.rank)]


class Candidate(Record):
    technique: str
    settings: dict[str, str] = {}
    """Its keys that differ from `curator.toml`."""

    @classmethod
    def allowed(cls, technique: str, setup: Setup) -> Self | None:
        """As it is set, or else as the table of techniques adapts it."""
        both = cls(technique=technique), cls(technique=technique, settings=TECHNIQUES[technique].adapted)
        return next((one for one in both if not breaches(one.foreseen(setup), setup.policy)), None)

    def variants(self, setup: Setup) -> list[Candidate]:
        """Those of its fits that the policy allows, or itself where its settings leave it no choice."""
        entry = TECHNIQUES[self.technique]
        if (
            not entry.variants
            or not entry.adapted.items() <= dict(self.within(setup).own(entry.settings_class())).items()
        ):
            return [self]
        each = (Candidate(technique=self.technique, settings=keys) for keys in entry.variants)
        distinct = {one.foreseen(setup): one for one in each}
        return [one for traits, one in distinct.items() if not breaches(traits, setup.policy)]

    @property
    def label(self) -> str:
        return ", ".join([self.technique, *self.settings.values()])

    def within(self, setup: Setup) -> Setup:
        if not self.settings:
            return setup
        return setup.with_own(setup.own(TECHNIQUES[self.technique].settings_class()).model_copy(update=self.settings))

    def foreseen(self, setup: Setup) -> Traits:
        return technique_named(self.technique).foreseen(TECHNIQUES[self.technique].traits, self.within(setup))


def is_offered(technique: str, policy: Policy) -> bool:
    """Whether `auto` or a study may propose it unasked."""
    return policy.own_rows or not TECHNIQUES[technique].only_for_own_rows


def candidates(setup: Setup) -> list[Candidate]:
    """What `auto` may take, as far as can be known before fitting, the easiest to defend first."""
    found = (Candidate.allowed(name, setup) for name in RANKED if is_offered(name, setup.policy))
    return [candidate for candidate in found if candidate]


def in_trial_order(allowed: Sequence[Candidate], setup: Setup) -> list[Candidate]:
    """Every technique's first variant comes before any second one, which is seldom needed."""
    return [one for tier in zip_longest(*(one.variants(setup) for one in allowed)) for one in tier if one]


def breaches(traits: Traits, policy: Policy) -> list[str]:
    rules = {
        "uses a person's group when scoring them, against --no-group (group_at_scoring = false)": (
            traits.uses_group and not policy.group_at_scoring
        ),
        "uses a random draw when scoring, against --no-chance (chance_at_scoring = false)": (
            traits.uses_chance and not policy.chance_at_scoring
        ),
        "gives each person one of a set of types, against --own-rows (own_rows = true)": (
            policy.own_rows and not traits.matchable
        ),
    }
    return [breach for breach, is_broken in rules.items() if is_broken]


def require_allowed(technique: str, traits: Traits, setup: Setup) -> None:
    if not (broken := breaches(traits, setup.policy)):
        return
    if (adapted := Candidate.allowed(technique, setup)) and adapted.settings:
        keys = " and ".join(f'{key} = "{value}"' for key, value in adapted.settings.items())
        remedy = f"Set {keys} under [techniques.{technique}] in curator.toml"
    elif others := [one.technique for one in candidates(setup) if TECHNIQUES[one.technique].is_built_to_conceal]:
        remedy = f"Use --technique auto, which can take {' or '.join(others)}"
    else:
        remedy = _without_concealment(setup)
    raise BadInput(f"'{technique}' {', and '.join(broken)}. {remedy}.")


def nothing_meets_the_policy(setup: Setup) -> BadInput:
    return BadInput(
        f"No technique that the policy allows was shown to hide the group in this table. {_without_concealment(setup)}."
    )


def _without_concealment(setup: Setup) -> str:
    return (
        "Hiding it in rows of people's own takes both their group and a random draw. Give up --own-rows, or else "
        "both --no-group and --no-chance, also under [policy] in curator.toml. Naming --technique "
        f"{' or '.join(one.technique for one in candidates(setup))} meets the policy, but may not hide the group"
    )
