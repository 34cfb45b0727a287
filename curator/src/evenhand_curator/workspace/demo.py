"""The whole hand-over on a synthetic register: first unmitigated, then with the same vendor on a sanitised bundle."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import evenhand_vendor
from evenhand_curator.air.synthetic import synthetic_register
from evenhand_curator.choices import LanguageCode
from evenhand_curator.language import Language
from evenhand_curator.proposing.proposal import propose_settings
from evenhand_curator.release.figures import ReleaseFigures
from evenhand_curator.report.spreadsheet import spreadsheet
from evenhand_curator.settings import About, Source
from evenhand_curator.settings_file import read_settings
from evenhand_curator.vault.vault import Vault
from evenhand_curator.workspace.audits import Audited, verify
from evenhand_curator.workspace.folder import Written
from evenhand_curator.workspace.releases import prepare
from evenhand_curator.workspace.setup import set_up
from evenhand_shared.bundle import unpack
from evenhand_shared.errors import BadInput
from evenhand_shared.files import write_file, write_files
from evenhand_shared.predictions import predictions_csv
from evenhand_shared.progress import step

UNMITIGATED_FOLDER = "unmitigated"
_REGISTER_FILE = "register.csv"
_ORGANISATION = "Evenhand demo"
_A_DEMO = re.compile(rf"{_ORGANISATION}( \d+)?")
_OUTPUTS = [
    ".curator", "curator.*", "register.csv", "loans.csv", "screenings.csv", "bundle.parquet",
    "report.*", "audit.*", "predictions.csv", "model", UNMITIGATED_FOLDER,
]  # fmt: skip


@dataclass(frozen=True)
class Round:
    release: Written[ReleaseFigures]
    audited: Audited


def demo(folder: Path, rows: int, *, raw: bool = False, language: LanguageCode = "en") -> tuple[Round, Round]:
    require_demo_room(folder)
    with step("Making a synthetic register"):
        synthetic = synthetic_register(rows)
    set_up_demo(folder, synthetic.register, language)
    if raw:
        tables = {"loans.csv": synthetic.loans, "screenings.csv": _with_words(synthetic.screenings, Language(language))}
        write_files(folder, {name: spreadsheet(table, ".csv") for name, table in tables.items()})
    return hand_over(folder, "none", folder / UNMITIGATED_FOLDER), hand_over(folder, "lfr", folder, is_first=False)


def set_up_demo(folder: Path, synthetic: pd.DataFrame, language: LanguageCode, number: int | None = None) -> None:
    """`number` tells one of several municipalities from the others."""
    _ = Language(language)
    register = _with_words(synthetic, _)
    about = About(
        organisation=_ORGANISATION if number is None else f"{_ORGANISATION} {number:02}",
        purpose=_("To offer training to elderly citizens who are at risk of falling."),
        source=_("A synthetic register with the published shape of the AIR data. No row is a real person."),
    )
    roles: dict[str, Any] = {
        "outcome": "Fall",
        "positive": 1,
        "protected": "Gender",
        "reference": _("Men"),
        "person": "CitizenId",
    }
    settings = propose_settings(register, **roles).overridden(language=language)
    set_up(
        folder,
        settings.model_copy(update={"source": Source(path=_REGISTER_FILE), "about": about}),
        replace=True,
    )
    write_file(folder / _REGISTER_FILE, spreadsheet(register, ".csv"))


def _with_words(table: pd.DataFrame, _: Language) -> pd.DataFrame:
    return table.assign(Gender=table["Gender"].map({0: _("Women"), 1: _("Men")}))


def hand_over(folder: Path, technique: str, out: Path, *, is_first: bool = True) -> Round:
    # The demo's vendor lives in this process, so it holds no earlier demo's bundle and pins no key.
    release = prepare(folder, out=out, technique=technique, supersede=is_first)
    bundle = unpack(release.files[0].read_bytes(), Vault(folder).keyring, str(release.files[0]))
    trained = evenhand_vendor.train(bundle)
    trained.save(out / "model")
    write_file(out / "predictions.csv", predictions_csv(trained.predict(bundle)))
    return Round(release, verify(folder, out / "predictions.csv", out=out))


def require_demo_room(folder: Path) -> None:
    """The demo may overwrite an earlier demo, and nothing else."""
    taken = sorted(path.name for pattern in _OUTPUTS for path in folder.glob(pattern))
    if taken and not ("curator.toml" in taken and _A_DEMO.fullmatch(read_settings(folder).about.organisation)):
        raise BadInput(f"{folder.resolve()} already holds {taken[0]}. Run the demo elsewhere: curator demo --out demo")
