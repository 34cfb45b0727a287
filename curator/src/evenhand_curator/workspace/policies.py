"""Which policy holds for a release in service."""

from dataclasses import replace

from evenhand_curator.release.delivery import Delivery
from evenhand_curator.settings import Policy
from evenhand_curator.settings_file import read_settings_if_any
from evenhand_curator.vault.releases import Stored


def policy_in_service(
    stored: Stored, *, capacity: float | str | None = None, horizon_days: int | None = None
) -> Policy:
    """The release's own, so that no verdict can be had by changing the bar. How the service is run is today's."""
    own = stored.record.settings.policy
    if settings := read_settings_if_any(stored.vault.folder):
        today = settings.policy
        own = own.overridden(
            capacity=today.capacity,
            horizon_days=today.horizon_days,
            treatment_effect=today.treatment_effect,
            group_at_scoring=own.group_at_scoring and today.group_at_scoring,
            chance_at_scoring=own.chance_at_scoring and today.chance_at_scoring,
        )
    return own.overridden(capacity=capacity, horizon_days=horizon_days)


def under[Kept: Delivery](delivery: Kept, policy: Policy) -> Kept:
    return replace(delivery, settings=delivery.settings.model_copy(update={"policy": policy}))
