"""What a preset changes in a study. Its models' settings are in `evenhand_vendor.presets`."""

from dataclasses import dataclass

from evenhand_curator.techniques.lfr import LfrSettings
from evenhand_vendor.catalogue import Preset


@dataclass(frozen=True)
class StudyPreset:
    techniques: tuple[str, ...] | None = None
    """Those that are compared unless others are named. None is all."""
    lfr: LfrSettings | None = None


STUDY_PRESETS: dict[Preset, StudyPreset] = {
    "default": StudyPreset(),
    "air": StudyPreset(
        techniques=("none", "drop", "swap", "di", "lfr"),
        lfr=LfrSettings(
            prototypes=5, reconstruction=0.01, prediction=1, fairness=50, release="soft", columns="numeric"
        ),
    ),
}
