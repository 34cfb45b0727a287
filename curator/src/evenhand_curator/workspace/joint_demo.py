"""Several municipalities with one vendor, on synthetic registers: each alone, and then together."""

from pathlib import Path

import numpy as np

from evenhand_curator.air.synthetic import synthetic_register
from evenhand_curator.choices import LanguageCode
from evenhand_curator.combining.figures import CombinedFigures
from evenhand_curator.workspace.demo import hand_over, require_demo_room, set_up_demo
from evenhand_curator.workspace.folder import Written
from evenhand_curator.workspace.joint_audits import COMBINED_FILES, combine
from evenhand_curator.workspace.outputs import require_room
from evenhand_shared.keys import PUBLIC_KEY_FILE
from evenhand_shared.progress import track


def joint_demo(folder: Path, municipalities: int, rows: int, language: LanguageCode = "en") -> Written[CombinedFigures]:
    """Each has a folder, a key and a register of `rows` of its own."""
    folders = {number: folder / f"municipality-{number:02}" for number in range(1, municipalities + 1)}
    require_room(folder, COMBINED_FILES)
    for own in folders.values():
        require_demo_room(own)
    for number, own in track(list(folders.items()), "Handing over in each municipality"):
        register = synthetic_register(2 * rows, seed=number).register
        # They differ in their mix of women and men, and in how many fall.
        random = np.random.default_rng(number)
        chances = np.exp(register[["Gender", "Fall"]].to_numpy() @ random.uniform(-0.6, 0.6, 2))
        kept = random.choice(len(register), rows, replace=False, p=chances / chances.sum())
        set_up_demo(own, register.iloc[np.sort(kept)], language, number)
        hand_over(own, "optimized", own)
    audits, keys = ([own / name for own in folders.values()] for name in ("audit.json", PUBLIC_KEY_FILE))
    return combine(folder, audits, keys, language=language)
