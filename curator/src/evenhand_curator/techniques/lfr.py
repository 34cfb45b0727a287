"""Learning fair representations (Zemel et al. 2013): each person is replaced by a prototype.

There are two fits. The blind one needs neither the group nor chance when scoring, and is preferred. The
paper's is balanced by group, or released as its blend.
"""

from dataclasses import replace
from typing import Any, Literal, Self

import pandas as pd
from pydantic import model_validator

from evenhand_curator.catalogue import Traits
from evenhand_curator.dataset.people import People
from evenhand_curator.language import translatable
from evenhand_curator.techniques.base import Setup, Technique
from evenhand_curator.techniques.blind.prototypes import BlindPrototypes
from evenhand_curator.techniques.lfr_choice import advantage_of_group
from evenhand_curator.techniques.lfr_paper import PaperPrototypes
from evenhand_curator.techniques.lfr_settings import LfrSettings as LfrSettings
from evenhand_shared.records import Array

_WITH_REASON = {
    "policy": translatable(
        "Your data is replaced by that of a typical person whom you resemble. Neither your group nor chance decides "
        "which, as the policy does not allow both. The group is guessed from your other data in order to cancel it, "
        "so that all groups use the types alike."
    ),
    "as good": translatable(
        "Your data is replaced by that of a typical person whom you resemble. Neither your group nor chance decides "
        "which, as using them was not clearly better. The group is guessed from your other data in order to cancel "
        "it, so that all groups use the types alike."
    ),
    "accuracy": translatable(
        "Your data is replaced by that of the typical person whom you resemble most, with some people moved between "
        "types by their group and a random draw so that the types say nothing about the group. Without group and "
        "chance, the predictions were clearly worse."
    ),
    "balance": translatable(
        "Your data is replaced by that of the typical person whom you resemble most, with some people moved between "
        "types by their group and a random draw so that the types say nothing about the group. Without group and "
        "chance, the group was clearly less well hidden."
    ),
}
_CHOICES = {
    "policy": translatable("lfr was fitted blind, since the policy does not allow both group and chance at scoring."),
    "as good": translatable("lfr was fitted blind, since balancing by group was not clearly better."),
    "accuracy": translatable("lfr was balanced by group, since the blind fit lost more than 0.01 AUC."),
    "balance": translatable("lfr was balanced by group, since the blind fit hid the group clearly less well."),
}


class FairRepresentation(Technique):
    summary = BlindPrototypes.summary
    enough_rows = 250_000

    method: BlindPrototypes | PaperPrototypes
    reason: Literal["settings", "policy", "as good", "accuracy", "balance"] = "settings"
    """Why it is that fit. The last two name what balancing by group was clearly better in."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, content: Any) -> Any:
        return {"method": content} if isinstance(content, dict) and "method" not in content else content

    @classmethod
    def fit(cls, people: People, outcome: Array, setup: Setup) -> Self:
        own = setup.own(LfrSettings)
        if own.release == "soft" or own.balance == "group":
            return cls(method=PaperPrototypes.fit(people, outcome, setup))
        blind, risk = BlindPrototypes.fit_and_rank(people, outcome, setup)
        if own.balance == "blind":
            return cls(method=blind)
        if not (setup.policy.group_at_scoring and setup.policy.chance_at_scoring):
            return cls(method=blind, reason="policy")
        if advantage := advantage_of_group(people, outcome, risk, setup):
            return cls(method=PaperPrototypes.fit(people, outcome, setup), reason=advantage)
        return cls(method=blind, reason="as good")

    @property
    def balance(self) -> Literal["blind", "group"]:
        return "blind" if isinstance(self.method, BlindPrototypes) or self.method.blind else "group"

    def apply(self, people: People) -> pd.DataFrame:
        return self.method.apply(people)

    def release(self, people: People, trains: Array) -> pd.DataFrame:
        return self.method.release(people, trains)

    def describe(self) -> str:
        return _WITH_REASON.get(self.reason) or self.method.describe()

    @property
    def own_choice(self) -> str | None:
        return _CHOICES.get(self.reason)

    def segment_chances(self, people: People) -> Array | None:
        return self.method.segment_chances(people)

    @classmethod
    def foreseen(cls, listed: Traits, setup: Setup) -> Traits:
        own = setup.own(LfrSettings)
        if own.release == "soft":
            return Traits()
        by_group = own.balance == "group"
        return replace(
            listed if own.columns == "all" else Traits(),
            uses_group=by_group,
            uses_chance=by_group,
            infers_group=not by_group,
        )

    def traits(self, listed: Traits) -> Traits:
        return self.method.traits(listed)

    @property
    def unsteered_groups(self) -> list[int]:
        return self.method.unsteered_groups
