"""Names that users choose from. Nothing heavy loads here, so `--help` stays quick."""

from typing import Literal

TECHNIQUES = {
    "none": "evenhand_curator.techniques.none:Unchanged",
    "drop": "evenhand_curator.techniques.drop:Drop",
    "swap": "evenhand_curator.techniques.swap:Swap",
    "reweigh": "evenhand_curator.techniques.reweigh:Reweigh",
    "erase": "evenhand_curator.techniques.erase:Erase",
    "di": "evenhand_curator.techniques.di:DisparateImpactRepair",
    "lfr": "evenhand_curator.techniques.lfr:FairRepresentation",
    "optimized": "evenhand_curator.techniques.optimized:Optimized",
}
"""A new technique is one file in `techniques/` and one line here."""
AUTO = "auto"

Criterion = Literal["error-rates", "parity"]
Goal = Literal["equalised-odds", "equal-opportunity"]
LanguageCode = Literal["en", "da"]
DateOrder = Literal["day-first", "month-first"]
DecimalMark = Literal["point", "comma"]
