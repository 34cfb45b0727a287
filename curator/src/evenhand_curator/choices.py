"""Names that users choose from. Nothing heavy loads here, so `--help` stays quick."""

from typing import Literal

CriterionName = Literal["error-rates", "equal-opportunity", "parity"]
Goal = Literal["equalised-odds", "equal-opportunity"]
LanguageCode = Literal["en", "da"]
DateOrder = Literal["day-first", "month-first"]
DecimalMark = Literal["point", "comma"]

SETTINGS_FILE = "curator.toml"
