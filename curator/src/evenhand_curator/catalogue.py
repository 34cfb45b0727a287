"""The table of techniques. A new one is a file in `techniques/` and a line here.

Nothing heavy loads here, so `--help` stays quick.
"""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

AUTO = "auto"


@dataclass(frozen=True)
class Traits:
    """What matters legally, and for a second release."""

    uses_group: bool = False
    """Scoring a new person needs their group."""
    discloses_group: bool = False
    uses_chance: bool = False
    """What is released about a person depends on a random draw."""
    matchable: bool = True
    """Rows keep enough of themselves to be matched with another such release."""
    conceals_by_construction: bool = False
    """The groups are balanced over everything that is released, so no model can tell them apart."""
    infers_group: bool = False
    """It estimates a person's group from their other data, in order to cancel it."""


@dataclass(frozen=True)
class Entry:
    fitter: str
    """`module:class`, within `techniques`."""
    traits: Traits
    """Under the default settings. The fitted technique has the last word."""
    rank: int | None
    """Its place when `auto` has equally good ones, the easiest to defend first. Without one it is never tried."""
    settings: str | None = None
    """The class of its section in `curator.toml`, in the same module."""
    adapted: dict[str, str] = field(default_factory=dict)
    """The keys with which it follows the policy by itself. `auto` sets them where the policy forbids it as it is."""
    variants: tuple[dict[str, str], ...] = ()
    """What it chooses between when it is `adapted`. `auto` tries each, so that what was tried is what is released."""
    types_key: str | None = None
    """The key that sets how many types it releases."""
    is_built_to_conceal: bool = False
    """`auto` may fall back on it where a trial proves nothing."""
    only_for_own_rows: bool = False
    """It is never proposed unless the policy asks for rows of people's own."""
    hides_no_more_than: str | None = None
    """`auto` does not try it once that technique has not hidden the group."""
    needs_torch: bool = False
    """To be fitted. It is then loaded first, since a thread that imports holds up all the others."""

    def fitter_class(self) -> Any:
        return resolve_name(f"evenhand_curator.techniques.{self.fitter}")

    def settings_class(self) -> Any:
        return resolve_name(f"evenhand_curator.techniques.{self.fitter.partition(':')[0]}:{self.settings}")


_BALANCED = Traits(uses_group=True, uses_chance=True, matchable=False, conceals_by_construction=True)

TECHNIQUES = {
    "none": Entry("none:Unchanged", Traits(uses_group=True, discloses_group=True), None),
    "drop": Entry("drop:Drop", Traits(), 1),
    "swap": Entry("swap:Swap", Traits(uses_group=True), None),
    "reweigh": Entry("reweigh:Reweigh", Traits(), 2, hides_no_more_than="drop"),
    "erase": Entry("erase:Erase", Traits(), 3),
    "di": Entry("di:DisparateImpactRepair", Traits(uses_group=True, uses_chance=True), 4, "DiSettings"),
    "lfr": Entry(
        "lfr:FairRepresentation",
        Traits(matchable=False, conceals_by_construction=True, infers_group=True),
        5,
        "LfrSettings",
        adapted={"balance": "auto"},
        variants=({"balance": "blind"}, {"balance": "group"}),
        types_key="prototypes",
        needs_torch=True,
        is_built_to_conceal=True,
    ),
    "optimized": Entry(
        "optimized:Optimized", _BALANCED, 6, "OptimizedSettings", types_key="cells", is_built_to_conceal=True
    ),
    "transport": Entry(
        "transport.technique:Transport",
        Traits(uses_group=True, uses_chance=True),
        7,
        "TransportSettings",
        is_built_to_conceal=True,
        only_for_own_rows=True,
        needs_torch=True,
    ),
}
